# Tuff beside hand-written GLSL. It runs on conda-forge's driver unless the caller has chosen one.

GLSL_BENCH := $(HOST_BUILD)/glsl
.PHONY: bench-glsl

vpath %.cpp bench/glsl
vpath %.comp bench/glsl

GLSL_SHADERS := $(patsubst bench/glsl/%,$(HOST_BUILD)/%.inc,$(wildcard bench/glsl/*.comp))
$(GLSL_SHADERS): bench/glsl/common.glsl
$(GLSL_BENCH).o: $(GLSL_SHADERS)
$(GLSL_BENCH).o: CXXFLAGS = -O1

$(GLSL_BENCH): %: %.o $(HOST_BUILD)/hand_written.o $(PLAIN_VULKAN) | $(LIBRARY) $(LOADER)
	$(link-with-vulkan)

bench-glsl: $(GLSL_BENCH)
	@mkdir -p $(BUILD)/bench/rows
	@$(if $(VK_ICD_FILENAMES)$(VK_DRIVER_FILES),,$(WITH_CONDA_DRIVER)) \
		$< --rows $(BUILD)/bench/rows/glsl.jsonl $(ARGS)
