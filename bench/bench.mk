# The benchmarks, the soak and the bundle for a GPU. docs/performance.md describes them.

DEVICES ?= cpu,vulkan
SOAK_DEVICE ?= cpu
SOAK_BITS ?= 32
BENCH_PYTHON ?= $(TOOLS)/bench-venv/bin/python
DRJIT_LIBLLVM_PATH ?= $(firstword $(wildcard /usr/lib/*/libLLVM-19.so) \
	$(TOOLS)/llvm/libraries/libLLVM-19.so)

BENCHMARKS := depth users buffers order loop frozen
BENCH_BUILD := $(BUILD)/bench
BENCH_PROGRAMS := $(BENCHMARKS:%=$(BENCH_BUILD)/%)
SOAK := $(BENCH_BUILD)/soak
RECORDER := $(BENCH_BUILD)/record
FUSED := $(BENCH_BUILD)/fused.so
.PHONY: bench bench-peers bench-summary bench-page bench-axes bench-growth bench-matmul bench-scaling \
	bench-convolutions bench-gradbench bench-transformations bench-operations $(BENCHMARKS:%=bench-%) soak gpu-check test-bench test-soak

# The targets that leave a file of rows in $(ROWS), as bench/compare/report.py describes.
COMPARISONS += bench-peers
ROWS := $(BENCH_BUILD)/rows
PEERS := $(LIBRARY) $(BENCH_PYTHON) $(DRJIT_LIBLLVM_PATH)
# Prefixes for a command.
WITH_TUFF := PYTHONPATH=bench:bindings/python:examples:examples/texture_recovery \
	PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=$(TOOLS)/bytecode
WITH_PEERS = $(WITH_TUFF) DRJIT_LIBLLVM_PATH=$(DRJIT_LIBLLVM_PATH) \
	LD_LIBRARY_PATH=$(TOOLS)/llvm/libraries$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}

$(BENCH_PROGRAMS): bench/measure.c bench/measure.h ffi-tests/c/programs.c ffi-tests/c/programs.h
$(BENCH_PROGRAMS) $(SOAK) $(RECORDER): $(BENCH_BUILD)/%: bench/%.c ffi-tests/c/check.c \
		ffi-tests/c/check.h include/tuff.h | $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) -std=c99 -O1 -D_GNU_SOURCE $(WARNINGS) -Iinclude -Iffi-tests/c $(filter %.c,$^) \
		-L$(dir $(LIBRARY)) -Wl,-rpath,$(dir $(LIBRARY)) -ltuff -lm -pthread -o $@

# Linking without -ffast-math keeps the library from flushing subnormals in the whole process.
$(FUSED): bench/axes/fused.cpp
	@mkdir -p $(@D)
	@$(CXX) -std=c++17 -O3 -march=native -ffast-math -fopenmp -fPIC $(WARNINGS) -c $< -o $@.o
	@$(CXX) -shared -fopenmp $@.o -o $@

$(TOOLS)/bench-venv/requirements.txt: bench/requirements.txt
	$(venv)

$(TOOLS)/llvm/libraries/libLLVM-19.so:
	tools/unpack-debian $(TOOLS)/llvm libllvm19

# One at a time, whatever -j says. With ONLY, just those rows of bench-peers.
bench:
	@rm -rf $(ROWS)
	@$(MAKE) -j1 --keep-going \
		$(if $(ONLY),bench-peers,$(addprefix bench-,matmul network fields linalg scaling growth axes convolutions gradbench transformations operations julia $(BENCHMARKS)) $(COMPARISONS)) \
		bench-summary

bench-peers: $(PEERS) $(RECORDER)
	@$(WITH_PEERS) $(BENCH_PYTHON) -m compare $(ROWS) --recorder $(RECORDER) --devices $(DEVICES) \
		--only '$(ONLY)' $(ARGS)

# bench-page also puts the last run's tables and chart into the manual.
bench-summary bench-page: $(BENCH_PYTHON)
	@$(WITH_TUFF) $(BENCH_PYTHON) -m compare.summary $(ROWS) $(BENCH_BUILD) \
		$(if $(filter bench-page,$@),--page docs/performance.md)

bench-axes: $(LIBRARY) $(BENCH_PYTHON) $(FUSED)
	@echo
	@$(WITH_TUFF) $(BENCH_PYTHON) -m axes --fused $(FUSED) --only '$(ONLY)' $(AXES_ARGS)

bench-convolutions bench-gradbench bench-transformations: bench-%: $(LIBRARY) $(BENCH_PYTHON)
	@echo
	@$(WITH_TUFF) $(BENCH_PYTHON) -m $* --only '$(ONLY)' $(GRADBENCH_ARGS)

bench-operations: $(PEERS)
	@echo
	@$(WITH_PEERS) $(BENCH_PYTHON) bench/operations.py

bench-growth: $(LIBRARY) $(PYTHON) $(TOOLS)/loader/libvulkan.so.1
	@echo
	@$(WITH_FAST_DRIVER) $(WITH_TUFF) $(PYTHON) bench/growth.py --devices $(DEVICES) --only '$(ONLY)'

.PHONY: bench-fields
bench-fields: $(PEERS) $(TOOLS)/loader/libvulkan.so.1
	@echo
	@$(WITH_FAST_DRIVER) $(WITH_PEERS) $(BENCH_PYTHON) -m fields --only '$(ONLY)' $(FIELDS_ARGS)

.PHONY: bench-network bench-linalg
bench-network bench-linalg: bench-%: $(LIBRARY) $(BENCH_PYTHON)
	@echo
	@$(WITH_TUFF) $(BENCH_PYTHON) bench/$*.py

bench-matmul bench-scaling: bench-%: $(LIBRARY) $(PYTHON)
	@echo
	@$(WITH_TUFF) $(PYTHON) bench/$*.py

$(BENCHMARKS:%=bench-%): bench-%: $(BENCH_BUILD)/% $(TOOLS)/loader/libvulkan.so.1
	@echo
	@$(WITH_FAST_DRIVER) $< $(DEVICES) $(SIZES)

soak: $(SOAK)
	$< $(SOAK_DEVICE) $(SOAK_BITS)

test-soak: $(SOAK)
	$< cpu 23

# Each benchmark checks its own results; the times mean nothing here.
test-bench: $(BENCH_PROGRAMS) $(RECORDER) $(FUSED) $(PYTHON)
	$(foreach program,$(BENCH_PROGRAMS),$(program) cpu 8 &&) true
	$(WITH_TUFF) $(PYTHON) bench/scaling.py --rounds 1 --scale 0.05
	$(WITH_TUFF) $(PYTHON) bench/growth.py --devices cpu --scale 0.01
	$(WITH_TUFF) $(PYTHON) bench/operations.py --seconds 0
	$(WITH_TUFF) $(PYTHON) -m axes --fused $(FUSED) --peers C++,NumPy --quick --scale 0.01
	$(WITH_TUFF) $(PYTHON) -m gradbench --alone --quick
	$(WITH_TUFF) $(PYTHON) -m transformations --alone --quick
	$(WITH_TUFF) $(PYTHON) -m fields --alone --quick
	$(WITH_TUFF) $(PYTHON) -m compare $(BENCH_BUILD)/smoke --recorder $(RECORDER) --peers '' \
		--rounds 1 --seconds 0 --scale 0.002

# The version of Python on the machine with the GPU, for the wheels.
GPU_PYTHON ?= 3.12
# The modules of the examples that benchmarks import.
BUNDLED_PYTHON += examples/texture_recovery/square_scene.py examples/radiance_field.py
BUNDLE := $(BUILD)/gpu-check
LOADERS := $(TOOLS)/loaders/libraries

# NVIDIA's Vulkan driver opens GL's dispatch libraries, which a server may lack as well.
$(LOADERS)/libvulkan.so.1:
	tools/unpack-debian $(TOOLS)/loaders libvulkan1 libglvnd0 libegl1 libopengl0 libgl1 libglx0 libgles2

gpu-check: harness $(DEMO) $(BENCH_PROGRAMS) $(RECORDER) $(BENCH_PYTHON) $(LOADERS)/libvulkan.so.1
	rm -rf $(BUNDLE)
	install -D -s -t $(BUNDLE)/bin $(HARNESS) $(DEMO) $(BENCH_PROGRAMS) $(RECORDER) \
		$(PATH_TRACER_BENCH) $(GLSL_BENCH) $(HOST_RENDERER)
	install -D -s $(LIBRARY) $(BUNDLE)/lib/$(SONAME)
	install -D -t $(BUNDLE)/loaders $(LOADERS)/libvulkan.so.1 \
		$(patsubst %,$(LOADERS)/lib%,GLdispatch.so.0 EGL.so.1 OpenGL.so.0 GL.so.1 GLX.so.0 GLESv2.so.2)
	install -D -m 644 -t $(BUNDLE)/python $(BUNDLED_PYTHON)
	cd bench && find . -name '*.py' -exec cp --parents -t $(BUNDLE)/python {} +
	cd bindings/python && find tuff -name '*.py' -exec cp --parents -t $(BUNDLE)/python {} +
	$(BENCH_PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
		--python-version $(GPU_PYTHON) --target $(BUNDLE)/python --constraint bench/requirements.txt \
		drjit numpy
	install bench/run-on-gpu $(BUNDLE)/run
	tar --create --gzip --file $(BUNDLE).tar.gz --directory $(BUILD) gpu-check
	@test $$(stat --format %s $(BUNDLE).tar.gz) -lt 40000000 || { echo 'the bundle is over 40 MB'; exit 1; }
	@echo 'Copy $(BUNDLE).tar.gz, and there: tar xf gpu-check.tar.gz && gpu-check/run'
