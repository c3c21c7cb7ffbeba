PYTHON_EXAMPLES := $(wildcard examples/*.py examples/*/*.py)
.PHONY: python-abi array-properties test-python test-frameworks lint-python

# Regenerates the ctypes layer from the C headers.
python-abi:
	python3 bindings/python/tools/generate_abi.py > bindings/python/tuff/_abi.py

test-python: $(LIBRARY)
	$(PYTHON) -m pytest --quiet -p no:cacheprovider

test-frameworks: $(LIBRARY) $(FRAMEWORKS)
	$(FRAMEWORKS) -m pytest --quiet -p no:cacheprovider bindings/python/tests/frameworks $(ARGS)

# The random programs of shaped arrays at length, from seed SEED on.
properties: $(if $(CASES),,array-properties)
array-properties: $(LIBRARY) $(PYTHON)
	$(WITH_ANY_DRIVER) TUFF_VULKAN_NO_CACHE=1 TUFF_TEST_DEVICES=$(or $(DEVICE),cpu) TUFF_TEST_SEED=$(SEED) \
		TUFF_TEST_SEEDS=$(or $(SEEDS),10000) $(PYTHON) -m pytest --quiet -p no:cacheprovider --capture=no \
		bindings/python/tests/test_random_arrays.py

lint-python:
	$(PYTHON) -m ruff check bindings/python $(PYTHON_EXAMPLES)
	$(PYTHON) -m ruff format --check bindings/python $(PYTHON_EXAMPLES)
	$(PYTHON) -m mypy bindings/python/tuff bindings/python/tools $(PYTHON_EXAMPLES)
