# The path tracer, its tests and its comparison with Mitsuba. docs/path-tracer.md describes them.

TRACER_BUILD := $(CXX_BUILD)/path_tracer
TRACER_OBJECTS := $(patsubst %,$(TRACER_BUILD)/%.o,tracer geometry scene scenes shape obj)
PATH_TRACER := $(TRACER_BUILD)/render $(TRACER_BUILD)/recover
PATH_TRACER_BENCH := $(BENCH_BUILD)/path_tracer
SHADOWS_BENCH := $(BENCH_BUILD)/shadows
.PHONY: path-tracer path-tracer-picture test-path-tracer bench-path-tracer bench-shadows \
	mitsuba-table lint-path-tracer

vpath %.cpp examples/path_tracer bench/path_tracer

# These only record, and Tuff compiles what runs. So they are built for a short wait.
$(TRACER_BUILD)/%.o: CXXFLAGS = -O0
$(TRACER_BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(COMPILE_CXX) -isystem $(dir $(TINYOBJLOADER)) -c $< -o $@

$(TRACER_BUILD)/obj.o: | $(TINYOBJLOADER)

$(PATH_TRACER): %: %.o $(PICTURES)
$(PATH_TRACER_BENCH): $(TRACER_BUILD)/tuff_side.o
$(SHADOWS_BENCH): $(TRACER_BUILD)/shadows_side.o
$(PATH_TRACER) $(PATH_TRACER_BENCH) $(SHADOWS_BENCH): $(TRACER_OBJECTS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $^ $(LINK_TUFF) -o $@

path-tracer examples: $(PATH_TRACER)
gpu-check: $(PATH_TRACER_BENCH)

path-tracer-picture: $(TRACER_BUILD)/render $(PYTHON)
	$< --scene still-life --width 768 --height 384 --samples 128 --out $(TRACER_BUILD)
	$(PYTHON) -c 'import sys, PIL.Image; PIL.Image.open(sys.argv[1]).save(sys.argv[2], quality=90)' \
		$(TRACER_BUILD)/render.png docs/images/path-tracer.jpg

test-path-tracer: $(PATH_TRACER) $(PATH_TRACER_BENCH) $(SHADOWS_BENCH) $(PYTHON)
	PYTHONPATH=bench TRACER_BUILD=$(TRACER_BUILD) TRACER_BENCH=$(PATH_TRACER_BENCH) LONG=$(LONG) \
		SHADOWS_BENCH=$(SHADOWS_BENCH) \
		$(PYTHON) -m pytest --quiet -p no:cacheprovider examples/path_tracer/tests -k '$(CASES)'

# The suites share objects. The newer driver compiles these kernels three times as fast.
suite-path-tracer: | suite-cxx
suite-path-tracer: private WITH_ANY_DRIVER = $(WITH_CONDA_DRIVER)
needs-path-tracer = $(PYTHON) $(TINYOBJLOADER) $(CONDA_DRIVER)

lint: lint-path-tracer
lint-path-tracer: $(PYTHON)
	$(PYTHON) -m ruff check examples/path_tracer
	$(PYTHON) -m ruff format --check examples/path_tracer

COMPARISONS += bench-path-tracer
bench-path-tracer: $(PATH_TRACER_BENCH) $(PEERS)
	@$(WITH_PEERS) $(BENCH_PYTHON) -m path_tracer $< $(ROWS)/path-tracer.jsonl $(TRACER_ARGS)

COMPARISONS += bench-shadows
bench-shadows: $(SHADOWS_BENCH) $(PEERS)
	@$(WITH_PEERS) $(BENCH_PYTHON) -m path_tracer.shadows $< $(ROWS)/shadows.jsonl $(SHADOWS_ARGS)

mitsuba-table: $(PEERS)
	$(WITH_PEERS) $(BENCH_PYTHON) -m path_tracer.mitsuba_side

-include $(wildcard $(TRACER_BUILD)/*.d)
