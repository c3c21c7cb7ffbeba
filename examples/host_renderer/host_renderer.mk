# The renderer that lends Tuff its device, and the tests of tuff_vulkan.h.

HOST_BUILD := $(BUILD)/host
HOST_RENDERER := $(HOST_BUILD)/host_renderer
HOST_TESTS := $(patsubst ffi-tests/vulkan/%.cpp,$(HOST_BUILD)/%.o,$(wildcard ffi-tests/vulkan/*.cpp))
PLAIN_VULKAN := $(HOST_BUILD)/plain_vulkan.o
LOADER := $(TOOLS)/loader/libvulkan.so.1
.PHONY: host-renderer test-host

vpath %.cpp examples/host_renderer ffi-tests/vulkan
vpath %.vert examples/host_renderer
vpath %.frag examples/host_renderer

# SPIR-V as a list of words, for #include.
$(HOST_BUILD)/%.inc: % | $(GLSLANG)
	@mkdir -p $(@D)
	$(GLSLANG) --quiet --target-env vulkan1.2 -x -o $@ $<

# The device does the work.
$(HOST_BUILD)/%.o: CXXFLAGS = -O0
$(HOST_BUILD)/%.o: %.cpp | $(GLSLANG)
	@mkdir -p $(@D)
	$(CXX) $(COMPILE_CXX) $(VULKAN_HEADERS) -I$(HOST_BUILD) -c $< -o $@

$(HOST_BUILD)/rasteriser.o: $(HOST_BUILD)/torus.vert.inc $(HOST_BUILD)/gbuffer.frag.inc

# The validation layer needs a newer libstdc++ than the system may have, and must find none loaded.
link-with-vulkan = $(CXX) $^ -static-libstdc++ -static-libgcc $(LINK_TUFF) $(LOADER) -o $@

$(HOST_RENDERER): %: %.o $(HOST_BUILD)/rasteriser.o $(HOST_BUILD)/step.o $(PLAIN_VULKAN) \
		| $(LIBRARY) $(LOADER)
	$(link-with-vulkan)

$(HOST_BUILD)/tests: $(HOST_TESTS) $(CXX_BUILD)/check.o $(PLAIN_VULKAN) | $(LIBRARY) $(LOADER)
	$(link-with-vulkan)

gpu-check: $(HOST_RENDERER)

host-renderer: $(HOST_RENDERER)
	@$(WITH_ANY_DRIVER) $< $(ARGS)

# Any message of the layer ends the process, and so would a wait that never ends.
STRICTLY = $(WITH_CONDA_DRIVER) $(WITH_VALIDATION) \
	VK_KHRONOS_VALIDATION_DEBUG_ACTION=VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK timeout 300

# This checks each address that a kernel uses. It warns of the features that it turns on.
GPU_ASSISTED = VK_KHRONOS_VALIDATION_GPUAV_ENABLE=true \
	VK_KHRONOS_VALIDATION_REPORT_FLAGS=error
# With the code that a GPU gets, lavapipe crashes inside the layer's checks of descriptors.
AS_HARDWARE_ASSISTED = TUFF_VULKAN_AS_HARDWARE=1 VK_KHRONOS_VALIDATION_GPUAV_DESCRIPTOR_CHECKS=false

test-host: $(HOST_RENDERER) $(HOST_BUILD)/tests $(VALIDATION_LAYER)
	HEADER=include/tuff_vulkan.h WRAPPERS=include/tuff_vulkan.hpp ffi-tests/cxx/wrappers.sh $(HOST_TESTS)
	$(WITH_BOUND_BUFFERS) $(STRICTLY) $(HOST_BUILD)/tests cpu $(CASES)
	TUFF_VULKAN_AS_HARDWARE=1 TUFF_VULKAN_STAGING=1 $(STRICTLY) $(HOST_BUILD)/tests cpu $(CASES)
	$(WITH_BOUND_BUFFERS) $(STRICTLY) $(HOST_RENDERER) --frames 60 --side 96
	$(STRICTLY) env $(GPU_ASSISTED) $(HOST_RENDERER) --frames 40 --side 48
	$(STRICTLY) env $(GPU_ASSISTED) $(AS_HARDWARE_ASSISTED) $(HOST_RENDERER) --frames 40 --side 48
	$(WITH_CONDA_DRIVER) $(WITH_VALIDATION) env $(GPU_ASSISTED) $(HOST_BUILD)/tests cpu stray_address \
		| grep --count 'Out of bounds access'

-include $(wildcard $(HOST_BUILD)/*.d)
