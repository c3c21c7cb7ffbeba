# Other processors and systems, from an x86-64 Linux machine. It is no part of `make test`.

CROSS := $(TOOLS)/cross
CROSS_TARGET := $(TARGET)/platforms
ARM := aarch64-unknown-linux-gnu
ARM_CC := aarch64-conda-linux-gnu-gcc
ARM_BUILD := $(CROSS_TARGET)/$(ARM)/tool
.PHONY: test-platforms test-aarch64 test-macos test-windows

# This Rust is one release older than the crate's, which made `if let` guards stable. blake3 is told
# to use Rust alone, or it would need each system's C compiler and assembler.
cross-cargo = PATH=$(CROSS)/bin:$$PATH CARGO_FEATURE_PURE=1 CARGO_INCREMENTAL=0 \
	RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zcrate-attr=feature(if_let_guard) -Dwarnings' \
	CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$(CC) \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$(ARM_CC) CC_$(subst -,_,$(ARM))=$(ARM_CC) \
	cargo $(1) --quiet --locked --ignore-rust-version --profile tool --target-dir $(CROSS_TARGET) --target

test-platforms: test-aarch64 test-macos test-windows

# Unoptimised code under emulation is slow, so these are the topics in which processors could differ.
ARM_CASES := values/ library_arithmetic/ library_reductions/ derivatives/ meshes/ threads/ wrapping/ \
	-reported_values/

test-aarch64: $(CROSS)/bin/cargo
	$(call cross-cargo,build) $(ARM)
	TUFF_LIBRARY=$(ARM_BUILD)/libtuff.so $(call cross-cargo,build) $(ARM) --package tuff-ffi-tests
	$(CROSS)/bin/qemu-execve-aarch64 -L $(CROSS)/aarch64-conda-linux-gnu/sysroot \
		-E LD_LIBRARY_PATH=$$(dirname $$($(CROSS)/bin/$(ARM_CC) -print-file-name=libgcc_s.so.1)) \
		$(ARM_BUILD)/harness cpu $(or $(CASES),$(ARM_CASES))

test-macos: $(CROSS)/bin/cargo
	$(call cross-cargo,check) aarch64-apple-darwin

test-windows: $(CROSS)/bin/cargo
	$(call cross-cargo,check) x86_64-pc-windows-msvc
	$(CROSS)/bin/x86_64-w64-mingw32-g++ -std=c++17 $(WARNINGS) -fsyntax-only -include windows.h -x c++ include/tuff.hpp
