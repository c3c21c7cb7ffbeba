# The C harness, in each configuration. CASES narrows a run to the cases whose names contain it.

HARNESS := $(TARGET)/tool/harness
# Suites put the SPIR-V that they emit here.
MODULES := $(BUILD)/spirv
.PHONY: harness test-c test-c-cpu test-c-debian test-c-conda test-c-validation test-c-fallbacks \
	test-c-no-driver test-spirv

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

# The paths that a discrete GPU without float atomics takes. They matter to the topics that move
# data or scatter.
MEMORY_TOPICS := values/ faults/ fusion/ control/ callbacks/ errors/ reset/ exchange/ long_runs/ \
	threads/ processes/ devices/
test-c-fallbacks: harness $(TOOLS)/loader/libvulkan.so.1 $(VALIDATION_LAYER)
	$(WITH_CONDA_DRIVER) $(WITH_VALIDATION) TUFF_VULKAN_STAGING=1 TUFF_VULKAN_NO_FLOAT_ATOMICS=1 \
		$(HARNESS) vulkan $(or $(CASES),$(MEMORY_TOPICS))

test-c-no-driver: harness
	$(call with-driver,$(BUILD)/no-such-driver.json,$(BUILD)) $(HARNESS) auto devices/

test-spirv: $(SPIRV_VAL)
	find $(MODULES) -name '*.spv' | grep -c .
	$(SPIRV_VAL) --target-env vulkan1.2 $(MODULES)
