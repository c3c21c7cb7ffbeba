.PHONY: bench-julia julia-abi lint-julia test-julia

JULIA_PACKAGE := bindings/julia
JULIA_QUICK = $(JULIA) --startup-file=no -O0 --compile=min

julia-abi: $(JULIA)
	$(JULIA_QUICK) $(JULIA_PACKAGE)/gen/generate.jl

lint-julia:
	@$(JULIA_QUICK) $(JULIA_PACKAGE)/gen/lint.jl $(JULIA_PACKAGE) examples bench

# The suite runs on the package as `Pkg.develop` installs it, with no network.
test-julia: $(LIBRARY)
	@mkdir -p $(BUILD)/julia/depot/registries/Empty
	@printf 'name = "Empty"\nuuid = "5f0c1f0e-6f0b-4a57-9d0e-3f6f0a1c2b7d"\n[packages]\n' \
		> $(BUILD)/julia/depot/registries/Empty/Registry.toml
	export JULIA_DEPOT_PATH=$(BUILD)/julia/depot: JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER= \
		JULIA_PKG_PRECOMPILE_AUTO=0 OPENBLAS_NUM_THREADS=1 && \
	$(JULIA_QUICK) $(JULIA_PACKAGE)/test/scripts/install.jl $(BUILD)/julia && \
	$(JULIA) --startup-file=no -O0 --project=$(BUILD)/julia/developed $(JULIA_PACKAGE)/test/runtests.jl $(ARGS)

bench-julia: $(LIBRARY) $(JULIA)
	@echo
	@JULIA_DEPOT_PATH=$(BUILD)/julia/depot: $(JULIA) --startup-file=no --project=$(JULIA_PACKAGE) \
		bench/scalar_gradient.jl
