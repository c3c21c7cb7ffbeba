# Tuff beside hand-written GLSL.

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

COMPARISONS += bench-glsl
bench-glsl: $(GLSL_BENCH)
	@mkdir -p $(ROWS)
	@$(if $(findstring vulkan,$(DEVICES)),,exit 0;) echo; \
		$(WITH_FAST_DRIVER) $< --rows $(ROWS)/glsl.jsonl $(GLSL_ARGS)

gpu-check: $(GLSL_BENCH)
