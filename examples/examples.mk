# The C and C++ examples, and the tests of the C++ layer. LONG=1 tests the examples at full length.

CXX_BUILD := $(BUILD)/cxx
CXXFLAGS ?= -O1
COMPILE_CXX = -std=c++17 $(WARNINGS) $(CXXFLAGS) -Iinclude -MMD -MP
LINK_TUFF = $(LDFLAGS) -L$(dir $(LIBRARY)) -Wl,-rpath,$(dir $(LIBRARY)) -ltuff -pthread -ldl
PICTURE_IO := $(TARGET)/tool/libpicture_io.a
PICTURES := $(CXX_BUILD)/picture.o $(PICTURE_IO)
DEMO := $(CXX_BUILD)/texture_recovery
MPI_DEMO := $(CXX_BUILD)/texture_recovery_mpi
EXAMPLES := $(DEMO) $(addprefix $(CXX_BUILD)/,sphere_tracer endless_run deep_graph)
USE_SHADER := $(CXX_BUILD)/use_shader
CXX_TESTS := $(patsubst ffi-tests/cxx/%.cpp,$(CXX_BUILD)/%.o,$(wildcard ffi-tests/cxx/*.cpp))
.PHONY: demo examples mpi-example test-cxx test-cxx-layer test-cxx-examples test-cxx-mpi lint-cxx

vpath %.cpp examples examples/common examples/texture_recovery ffi-tests/cxx

$(PICTURE_IO): examples/picture_io/Cargo.toml examples/picture_io/src/lib.rs
	$(CARGO) build --locked --profile tool --package picture-io
	@touch $@

$(CXX_BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(COMPILE_CXX) -c $< -o $@

$(DEMO) $(CXX_BUILD)/sphere_tracer: $(PICTURES)
$(EXAMPLES): %: %.o | $(LIBRARY)
	$(CXX) $^ $(LINK_TUFF) -o $@

$(MPI_DEMO): texture_recovery_mpi.cpp $(PICTURES) | $(LIBRARY) $(MPICXX)
	$(MPICXX) $(COMPILE_CXX) -DOMPI_SKIP_MPICXX $< $(PICTURES) $(LINK_TUFF) -o $@

$(USE_SHADER): examples/stored_shader/use_shader.c include/tuff.h | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -std=c99 $(WARNINGS) -Iinclude $< $(LINK_TUFF) -o $@

demo: $(DEMO)
	@$(DEMO) $(ARGS)

examples: $(EXAMPLES) $(USE_SHADER)
mpi-example: $(MPI_DEMO)

# The tests spend their time in the compiler.
$(CXX_TESTS): CXXFLAGS = -O0
$(CXX_BUILD)/tests: $(CXX_TESTS) | $(LIBRARY)
	$(CXX) $^ $(LINK_TUFF) -o $@

# Takes a language, and prints the manual's first block in it.
first-block = awk '/^```/ && inside { exit } inside; /^```$(1)$$/ { inside = 1 }' docs/cpp.md

$(CXX_BUILD)/first_example: docs/cpp.md | $(LIBRARY)
	@mkdir -p $(@D)
	$(call first-block,cpp) > $@.cpp
	$(CXX) $(COMPILE_CXX) -O0 $@.cpp $(LINK_TUFF) -o $@

CXX_DEVICES = $$(echo $${TUFF_TEST_DEVICES:-cpu,vulkan} | tr , ' ')

test-cxx-layer: $(CXX_BUILD)/tests $(CXX_BUILD)/first_example
	ffi-tests/cxx/wrappers.sh $(CXX_TESTS)
	ffi-tests/cxx/mistakes.sh $(CXX) -std=c++17 -Iinclude
	$(call first-block,text) > $(CXX_BUILD)/first_example.txt
	set -e; for device in $(CXX_DEVICES); do \
		$(CXX_BUILD)/tests $$device $(CASES); \
		TUFF_DEVICE=$$device $(CXX_BUILD)/first_example | diff $(CXX_BUILD)/first_example.txt -; \
	done

test-cxx-examples: $(EXAMPLES)
	LONG=$(LONG) ffi-tests/cxx/examples.sh $(CXX_BUILD) $(CXX_DEVICES)

test-cxx-mpi: $(DEMO) $(MPI_DEMO)
	ffi-tests/cxx/mpi.sh $(CXX_BUILD) $(MPIRUN)

test-cxx: test-cxx-layer test-cxx-examples
ifneq ($(shell command -v $(MPICXX)),)
test-cxx: test-cxx-mpi
else
test-cxx:
	@echo 'skipped the MPI example: could not get $(MPICXX)'; [ "$$CI" != true ]
endif

# Each header stands alone, and the layer is as good under the next standard.
lint-cxx:
	$(CXX) -std=c++17 $(WARNINGS) -fsyntax-only -x c++ include/tuff/*.hpp
	$(CXX) -std=c++20 $(WARNINGS) -Wshadow -fsyntax-only -Iinclude ffi-tests/cxx/shaders.cpp

-include $(wildcard $(CXX_BUILD)/*.d)
