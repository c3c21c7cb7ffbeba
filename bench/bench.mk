# The benchmarks, the soak and the bundle for a GPU. docs/performance.md describes them.

DEVICES ?= cpu,vulkan
SOAK_DEVICE ?= cpu
SOAK_BITS ?= 32
BENCH_PYTHON ?= $(TOOLS)/bench-venv/bin/python
DRJIT_LIBLLVM_PATH ?= $(firstword $(wildcard /usr/lib/*/libLLVM-19.so) \
	$(TOOLS)/llvm/libraries/libLLVM-19.so)

BENCHMARKS := depth users buffers order loop
BENCH_BUILD := $(BUILD)/bench
BENCH_PROGRAMS := $(BENCHMARKS:%=$(BENCH_BUILD)/%)
SOAK := $(BENCH_BUILD)/soak
.PHONY: bench bench-texture bench-matmul $(BENCHMARKS:%=bench-%) soak gpu-check test-bench test-soak

$(BENCH_PROGRAMS): bench/measure.c bench/measure.h ffi-tests/c/programs.c ffi-tests/c/programs.h
$(BENCH_PROGRAMS) $(SOAK): $(BENCH_BUILD)/%: bench/%.c ffi-tests/c/check.c ffi-tests/c/check.h \
		include/tuff.h | $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) -std=c99 -O1 -D_GNU_SOURCE $(WARNINGS) -Iinclude -Iffi-tests/c $(filter %.c,$^) \
		-L$(dir $(LIBRARY)) -Wl,-rpath,$(dir $(LIBRARY)) -ltuff -lm -pthread -o $@

$(TOOLS)/bench-venv/requirements.txt: bench/requirements.txt
	$(venv)

$(TOOLS)/llvm/libraries/libLLVM-19.so:
	tools/unpack-debian $(TOOLS)/llvm libllvm19

# One at a time, whatever -j says.
bench:
	@$(MAKE) -j1 --keep-going bench-texture bench-matmul $(BENCHMARKS:%=bench-%)

bench-texture: $(DEMO) $(BENCH_PYTHON) $(DRJIT_LIBLLVM_PATH)
	@DRJIT_LIBLLVM_PATH=$(DRJIT_LIBLLVM_PATH) \
		LD_LIBRARY_PATH=$(TOOLS)/llvm/libraries$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH} \
		$(BENCH_PYTHON) bench/texture_step.py $(DEMO) --devices $(DEVICES) $(ARGS)

bench-matmul: $(LIBRARY) $(PYTHON)
	@echo
	@PYTHONPATH=bindings/python $(PYTHON) bench/matmul.py

$(BENCHMARKS:%=bench-%): bench-%: $(BENCH_BUILD)/%
	@echo
	@$< $(DEVICES) $(SIZES)

soak: $(SOAK)
	$< $(SOAK_DEVICE) $(SOAK_BITS)

test-soak: $(SOAK)
	$< cpu 23

# Each benchmark checks its own results; the times mean nothing here.
test-bench: $(BENCH_PROGRAMS)
	$(foreach program,$^,$(program) cpu 8 &&) true

# The version of Python on the machine with the GPU, for Dr.Jit's wheel.
GPU_PYTHON ?= 3.12
BUNDLE := $(BUILD)/gpu-check
LOADERS := $(TOOLS)/loaders/libraries

# NVIDIA's Vulkan driver opens GL's dispatch libraries, which a server may lack as well.
$(LOADERS)/libvulkan.so.1:
	tools/unpack-debian $(TOOLS)/loaders libvulkan1 libglvnd0 libegl1 libopengl0 libgl1 libglx0 libgles2

gpu-check: harness $(DEMO) $(BENCH_PROGRAMS) $(BENCH_PYTHON) $(LOADERS)/libvulkan.so.1
	rm -rf $(BUNDLE)
	install -D -s -t $(BUNDLE)/bin $(HARNESS) $(DEMO) $(BENCH_PROGRAMS)
	install -D $(LIBRARY) $(BUNDLE)/lib/$(SONAME)
	install -D -t $(BUNDLE)/loaders $(LOADERS)/libvulkan.so.1 \
		$(patsubst %,$(LOADERS)/lib%,GLdispatch.so.0 EGL.so.1 OpenGL.so.0 GL.so.1 GLX.so.0 GLESv2.so.2)
	install -D -m 644 -t $(BUNDLE)/python bench/texture_step.py bench/drjit_step.py
	$(BENCH_PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
		--python-version $(GPU_PYTHON) --target $(BUNDLE)/python --requirement bench/requirements.txt
	install bench/run-on-gpu $(BUNDLE)/run
	tar --create --gzip --file $(BUNDLE).tar.gz --directory $(BUILD) gpu-check
	@test $$(stat --format %s $(BUNDLE).tar.gz) -lt 40000000 || { echo 'the bundle is over 40 MB'; exit 1; }
	@echo 'Copy $(BUNDLE).tar.gz, and there: tar xf gpu-check.tar.gz && gpu-check/run'
