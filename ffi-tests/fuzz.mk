# Coverage-guided fuzzing of the targets in src/capi/fuzz, under AddressSanitizer.

FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
# Naming the target keeps the sanitizer out of build scripts.
HOST = $(shell rustc --print host-tuple)
.PHONY: fuzz fuzz-import fuzz-cache

FUZZ_FLAGS := -Zsanitizer=address -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,inline-8bit-counters pc-table trace-compares)

# `cargo fuzz` would need the crate to be a Rust library, so this does its two steps. The stable
# toolchain has the sanitizer, behind an unstable flag.
$(FUZZ)/fuzzer: $(shell find src -name '*.rs')
	@mkdir -p $(@D)
	RUSTC_BOOTSTRAP=1 RUSTFLAGS='$(FUZZ_FLAGS)' $(CARGO) rustc --locked --package tuff-ad --profile fuzz \
		--features fuzz --crate-type staticlib --target $(HOST)
	$(CXX) -o $@ -Wl,--whole-archive $$(rustc --print target-libdir)/librustc-*_rt.asan.a \
		-Wl,--no-whole-archive $(TARGET)/$(HOST)/fuzz/libtuff.a -rdynamic -lpthread -ldl -lm

# The first inputs are random programs and functions, ray queries, optimisers and loops over arrays.
$(FUZZ)/import: | harness
	mkdir -p $@
	TUFF_TEST_CORPUS=$@ $(HARNESS) cpu _survive_export
	cp bindings/python/tests/stored/function.tuff bindings/python/tests/stored/solvers.tuff $@

$(FUZZ)/cache:
	mkdir -p $@

# What fails is saved in the folder; give the file in FUZZ_ARGS to run it again.
fuzz-import fuzz-cache: fuzz-%: $(FUZZ)/fuzzer | $(FUZZ)/%
	TUFF_FUZZ_TARGET=$* $< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -max_len=8192 \
		-artifact_prefix=$(FUZZ)/$*- -print_final_stats=1 $(or $(FUZZ_ARGS),$(FUZZ)/$*)

fuzz: fuzz-import fuzz-cache
