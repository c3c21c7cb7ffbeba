PYTHON_EXAMPLES := $(wildcard examples/*.py examples/*/*.py)
.PHONY: python-abi test-python lint-python

# Regenerates the ctypes layer from the C headers.
python-abi:
	python3 bindings/python/tools/generate_abi.py > bindings/python/tuff/_abi.py

test-python: $(LIBRARY)
	$(PYTHON) -m pytest --quiet -p no:cacheprovider

lint-python:
	$(PYTHON) -m ruff check bindings/python $(PYTHON_EXAMPLES)
	$(PYTHON) -m ruff format --check bindings/python $(PYTHON_EXAMPLES)
	$(PYTHON) -m mypy bindings/python/tuff bindings/python/tools $(PYTHON_EXAMPLES)
