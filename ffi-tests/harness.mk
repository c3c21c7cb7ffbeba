# The C harness, in each configuration. CASES narrows a run to the cases whose names contain it.

HARNESS := $(TARGET)/tool/harness
# Suites put the SPIR-V that they emit here.
MODULES := $(BUILD)/spirv
.PHONY: harness test-c test-c-cpu test-c-debian test-c-conda test-c-validation test-c-fallbacks \
	test-c-no-driver test-spirv test-memcheck memcheck properties

harness: $(LIBRARY)
	$(CARGO) build --quiet --locked --profile tool --package tuff-ffi-tests

test-c: test-c-cpu test-c-debian test-c-conda test-c-validation test-c-fallbacks test-c-no-driver

test-c-cpu: harness
	$(HARNESS) --heavy cpu $(CASES)

test-c-debian: harness $(DEBIAN_DRIVER)
	$(WITH_DEBIAN_DRIVER) $(HARNESS) vulkan $(CASES)

test-c-conda: harness $(TOOLS)/loader/libvulkan.so.1
	$(WITH_CONDA_DRIVER) $(HARNESS) vulkan $(CASES)

# The harness fails a case that prints, so any message from the layer does. This one runs the code
# that a GPU gets.
test-c-validation: harness $(TOOLS)/loader/libvulkan.so.1 $(VALIDATION_LAYER)
	$(WITH_CONDA_DRIVER) $(WITH_VALIDATION) TUFF_VULKAN_AS_HARDWARE=1 $(HARNESS) vulkan $(CASES)

# The paths of a discrete GPU with few features and the least limits, in the code for large launches.
# They matter to the topics that move data or scatter. The topic switches/ tries each switch alone.
MEMORY_TOPICS := values/ faults/ fusion/ control/ transformations/ callbacks/ errors/ reset/ exchange/ long_runs/ \
	threads/ processes/ devices/
test-c-fallbacks: harness $(TOOLS)/loader/libvulkan.so.1 $(VALIDATION_LAYER)
	$(WITH_CONDA_DRIVER) $(WITH_VALIDATION) TUFF_VULKAN_STAGING=1 TUFF_VULKAN_NO_FLOAT_ATOMICS=1 \
		TUFF_VULKAN_NO_SUBGROUPS=1 TUFF_VULKAN_NO_SMALL_STORAGE=1 TUFF_VULKAN_MINIMUM_LIMITS=1 \
		$(WITH_BOUND_BUFFERS) $(HARNESS) vulkan $(or $(CASES),$(MEMORY_TOPICS))
	$(if $(CASES),,$(WITH_CONDA_DRIVER) $(WITH_VALIDATION) $(HARNESS) --heavy vulkan switches/with switches/each)

# `make test` leaves these topics, but for the first, to the two other runs on that driver.
suite-c-conda: export CASES ?= $(addprefix -,$(filter-out values/,$(MEMORY_TOPICS)))

test-c-no-driver: harness
	$(call with-driver,$(BUILD)/no-such-driver.json,$(BUILD)) $(HARNESS) auto devices/

# Any bad access or lost block fails its case. Undefined values do not, since kernels compute with
# whatever lies in the spare lanes of a vector.
memcheck-with = TUFF_TEST_SEEDS=$(or $(SEEDS),10) $(VALGRIND) --quiet --error-exitcode=1 --fair-sched=yes \
	--show-leak-kinds=definite --errors-for-leak-kinds=definite --suppressions=ffi-tests/valgrind.supp \
	--undef-value-errors=no --leak-check=$(1) $(HARNESS) cpu

# The child of a fork has lost what its parent's other threads held.
memcheck: harness $(VALGRIND)
	$(call memcheck-with,full) -_fork -/fork $(CASES)
	$(if $(CASES),,$(call memcheck-with,no) _fork /fork)

test-memcheck: harness $(VALGRIND)
	$(call memcheck-with,full) with_the_folder sequences/ in_one_context its_graph_goes

# The seeded cases at length, from seed SEED on.
properties: harness
	$(WITH_ANY_DRIVER) TUFF_VULKAN_NO_CACHE=1 TUFF_TEST_SEED=$(SEED) TUFF_TEST_SEEDS=$(or $(SEEDS),100000) \
		$(HARNESS) --verbose $(or $(DEVICE),cpu) $(or $(CASES),properties/ sequences/)

test-spirv: $(SPIRV_VAL)
	find $(MODULES) -name '*.spv' | grep -c .
	$(SPIRV_VAL) --target-env vulkan1.2 $(MODULES)
