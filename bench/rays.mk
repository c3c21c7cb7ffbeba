# Rays against a scanned mesh, beside Mitsuba. docs/meshes.md describes it.

RAYS_MESH ?= ../shared/data/bunny.obj
.PHONY: bench-rays

COMPARISONS += bench-rays
bench-rays: $(PEERS)
	@$(WITH_PEERS) $(BENCH_PYTHON) bench/rays.py $(RAYS_MESH) $(ROWS)/rays.jsonl $(RAYS_ARGS)
