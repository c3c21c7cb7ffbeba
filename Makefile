# make             builds the library
# make quick       builds a library for tests, quickly, in target/quick
# make check       makes that library, and runs the quick suites on it
# make test        installs what the tests need into build/, and runs them all
# make test-platforms  runs the C harness on aarch64, and type-checks for macOS and Windows
# make lint        checks formatting, lints and types
# make header      regenerates include/tuff.h and include/tuff_vulkan.h
# make install     installs under PREFIX
# make wheel       builds a manylinux wheel in build/wheel
# make demo        recovers textures from pictures; takes ARGS
# make host-renderer  runs Tuff inside a Vulkan renderer; takes ARGS
# make bench       runs the benchmarks
# make soak        optimises until 2^32 handles have been issued
# make properties  tries 100,000 random programs; make fuzz and make memcheck are like it
# make gpu-check   packs the harness, the demo and the benchmarks for a machine without Rust
#
# LIBRARY=/path/to/libtuff.so takes a library that is already built.

.DEFAULT_GOAL := library
.DELETE_ON_ERROR:
.PHONY: library quick header lint lint-rust lint-tools check test test-rust test-layer test-header \
	test-quick-python test-quick-rust test-quick-cpu test-quick-vulkan clean FORCE
MAKEFLAGS += --no-print-directory

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SONAME := libtuff.so.$(firstword $(subst ., ,$(VERSION)))

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
TARGET := $(abspath $(CARGO_TARGET_DIR))
override BUILD := $(abspath $(or $(BUILD),build))
PREBUILT := $(LIBRARY)
override LIBRARY := $(abspath $(or $(LIBRARY),$(TARGET)/release/libtuff.so))
WARNINGS := -Wall -Wextra -Werror -pedantic
JOBS ?= 2

export TUFF_LIBRARY := $(LIBRARY)

# Tests and random programs verify every listing and plan. Benchmarks do not.
test-%: export TUFF_VERIFY = 1
properties memcheck: export TUFF_VERIFY = 1

library: $(LIBRARY)

ifeq ($(PREBUILT),)
$(LIBRARY): FORCE
	$(CARGO) build --release --locked
endif

quick:
	$(CARGO) build --profile quick --locked

HEADERS := $(BUILD)/tuff.h $(BUILD)/tuff_vulkan.h
SECTIONS := types errors handle context array ranges wrap elementwise operators arithmetic \
	elementary floats shape padding diagonals convolution \
	indexing rows reduction products statistics sampled ordering linalg \
	random derivative control program custom frozen texture encoding \
	mesh optimizer minimize solvers exchange inspect log signals
$(BUILD)/tuff.h: HEADER_SOURCES := cbindgen.toml $(SECTIONS:%=src/capi/%.rs)
$(BUILD)/tuff_vulkan.h: HEADER_SOURCES := cbindgen-vulkan.toml \
	$(patsubst %,src/capi/%.rs,vulkan vulkan_images vulkan_prepared)
$(HEADERS): FORCE
	@mkdir -p $(@D)
	$(CARGO) run --quiet --locked --profile tool --package tuff-header $(HEADER_SOURCES) > $@

header: $(HEADERS)
	cp $^ include

clean:
	rm -rf $(BUILD) $(TARGET)

include tools/setup.mk
include ffi-tests/harness.mk
include ffi-tests/fuzz.mk
include ffi-tests/platforms.mk
include bindings/python/python.mk
include bindings/julia/julia.mk
include ffi-tests/released/released.mk
include examples/examples.mk
include examples/host_renderer/host_renderer.mk
include packaging/install.mk
include packaging/wheel.mk
include bench/glsl/glsl.mk
include bench/bench.mk
include examples/path_tracer/path_tracer.mk
include bench/rays.mk
include tools/drivers/drivers.mk

# --release shares the build scripts and macros that the library's build compiles.
lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings

lint-tools: $(PYTHON)
	$(PYTHON) -m ruff check bench tools ffi-tests/released
	$(PYTHON) -m ruff format --check bench tools ffi-tests/released
	MYPYPATH=examples:examples/texture_recovery $(PYTHON) -m mypy bench tools ffi-tests/released

lint: lint-rust lint-tools lint-cxx lint-python lint-julia

test-rust:
	$(CARGO) test --release --locked

# Shows that the layer, as the suites set it up, reports a missing barrier.
test-layer: $(TOOLS)/loader/libvulkan.so.1 $(VALIDATION_LAYER)
	$(WITH_CONDA_DRIVER) $(WITH_VALIDATION) \
		VK_KHRONOS_VALIDATION_DEBUG_ACTION=VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK \
		$(CARGO) test --release --locked validation_is_fatal -- --ignored

test-header: $(HEADERS) | $(GLSLANG)
	@for header in $(^F); do diff -u include/$$header $(BUILD)/$$header \
		|| { echo "include/$$header is out of date;" 'run `make header`'; exit 1; }; done
	$(CC) -std=c99 $(WARNINGS) -fsyntax-only -x c include/tuff.h
	$(CXX) -std=c++17 $(WARNINGS) -fsyntax-only -x c++ include/tuff.h
	$(CC) -std=c99 $(WARNINGS) $(VULKAN_HEADERS) -fsyntax-only -x c include/tuff_vulkan.h

lint-python test-python: $(PYTHON)
lint-julia test-julia: $(JULIA)

# `make test-NAME` runs one suite. The longest come first, so that no core idles at the end.
SUITES := python rust julia cxx frameworks c-cpu c-debian c-conda c-validation c-fallbacks c-no-driver \
	cxx-mpi path-tracer host memcheck layer header released install wheel soak bench

# A suite is skipped if what it needs could not be installed.
needs-julia = $(JULIA)
needs-python = $(PYTHON)
needs-frameworks = $(FRAMEWORKS)
needs-memcheck = $(VALGRIND)
needs-spirv = $(SPIRV_VAL)
needs-drivers = $(PYTHON) $(GLSLANG) $(INTEL_SHIM)
needs-install = $(CMAKE)
needs-wheel = $(PYTHON) $(PATCHELF)
needs-c-debian = $(DEBIAN_DRIVER)
needs-c-conda = $(CONDA_DRIVER)
needs-c-validation = $(CONDA_DRIVER) $(VALIDATION_LAYER)
needs-c-fallbacks = $(needs-c-validation)
needs-host = $(needs-c-validation) $(GLSLANG)
needs-layer = $(needs-c-validation)

RESULTS := $(BUILD)/results

suite-%: FORCE
	@$(WITH_ANY_DRIVER) TUFF_VULKAN_DUMP=$(MODULES) TUFF_CACHE_DIR=$(BUILD)/cache \
		tools/suite run $(RESULTS) $* '$(needs-$*)' $(MAKE) test-$*

# Lavapipe compiles twice as fast without LLVM's passes. The other suites keep them.
suite-python suite-frameworks suite-julia suite-cxx suite-c-validation suite-c-fallbacks: export GALLIVM_PERF = nopt

# The newer lavapipe compiles Python's many large kernels several times faster.
suite-python suite-frameworks: DEBIAN_DRIVER := $(if $(wildcard $(CONDA_DRIVER)),,$(DEBIAN_DRIVER))

# They share objects.
suite-cxx-mpi suite-host: suite-cxx

# Downloads overlap the build, and a failed one shows later, as a skip.
test:
	@rm -rf $(RESULTS) $(MODULES)
	@$(MAKE) -j2 library setup
	@$(MAKE) -j$(JOBS) LIBRARY=$(LIBRARY) $(SUITES:%=suite-%)
	@$(MAKE) -j$(JOBS) LIBRARY=$(LIBRARY) suite-spirv suite-drivers
	@tools/suite report $(RESULTS)

# The quick suites test the compiler: thoroughly on the CPU, and on Vulkan by the topics that reach
# each kind of kernel. They leave out the other bindings, the examples, packaging and the heavy cases.
QUICK_SUITES := quick-python quick-rust quick-vulkan quick-cpu
QUICK_LIBRARY := $(TARGET)/quick/libtuff.so
SLOW_PYTHON_TESTS := examples interrupts packaging
QUICK_VULKAN_TOPICS := control/ derivatives/ faults/ frozen/ fusion/ library_arrays/ \
	library_reductions/ properties/

needs-quick-python = $(PYTHON)
needs-quick-vulkan = $(CONDA_DRIVER)

test-quick-python:
	TUFF_TEST_DEVICES=cpu $(PYTHON) -m pytest --quiet -p no:cacheprovider \
		$(SLOW_PYTHON_TESTS:%=--ignore=bindings/python/tests/test_%.py)

test-quick-rust:
	$(CARGO) test --quiet --profile quick --locked --package tuff-ad

test-quick-cpu: harness
	$(HARNESS) cpu

test-quick-vulkan: harness $(TOOLS)/loader/libvulkan.so.1
	$(WITH_CONDA_DRIVER) GALLIVM_PERF=nopt $(HARNESS) vulkan $(QUICK_VULKAN_TOPICS)

check: quick
	@rm -rf $(RESULTS) $(MODULES)
	-@$(MAKE) --keep-going --silent $(PYTHON) $(TOOLS)/loader/libvulkan.so.1
	@$(MAKE) -j$(JOBS) LIBRARY=$(QUICK_LIBRARY) $(QUICK_SUITES:%=suite-%)
	@tools/suite report $(RESULTS)
