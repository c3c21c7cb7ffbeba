# AMD's and Intel's compilers, on stub devices. docs/vulkan-backend.md describes DRIVERS_ARGS.

MESA := $(TOOLS)/drivers
INTEL_SHIM := $(MESA)/libraries/libintel_noop_drm_shim.so
STATISTICS := $(BUILD)/statistics
.PHONY: test-drivers

$(MESA)/source.tar.xz:
	BACKPORTS=1 SOURCE=mesa tools/unpack-debian $(MESA) mesa-vulkan-drivers mesa-drm-shim libdrm-dev \
		libvulkan1 python3-mako python3-markupsafe

$(INTEL_SHIM): | $(MESA)/source.tar.xz
	tools/drivers/build-intel-shim $(MESA) $@

$(STATISTICS): tools/drivers/statistics.c | $(GLSLANG) $(INTEL_SHIM)
	$(CC) -std=c99 $(WARNINGS) $(VULKAN_HEADERS) $< $(MESA)/libraries/libvulkan.so.1 -o $@

# `make test` fills the folder. Without it, a few of the harness's topics do.
$(MODULES):
	$(MAKE) harness $(TOOLS)/loader/libvulkan.so.1
	$(WITH_CONDA_DRIVER) GALLIVM_PERF=nopt TUFF_VULKAN_AS_HARDWARE=1 TUFF_VULKAN_DUMP=$@ \
		$(HARNESS) vulkan control/ faults/ fusion/

test-drivers: $(LIBRARY) $(STATISTICS) $(PYTHON) | $(MODULES)
	$(subst PYTHONPATH=,PYTHONPATH=tools:,$(WITH_TUFF)) \
		$(PYTHON) -m drivers $(MESA) $(STATISTICS) $(MODULES) $(DRIVERS_ARGS)
