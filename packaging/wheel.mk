# A wheel for any x86-64 Linux with glibc 2.17 or later.
#
# Which glibc a library needs is settled when it is linked. So the static library, which the same
# build has made, is linked again against an old one, and nothing is compiled twice.

WHEEL := $(BUILD)/wheel
PATCHELF := $(TOOLS)/manylinux/bin/patchelf
OLD_SYSROOT := $(TOOLS)/manylinux/x86_64-conda-linux-gnu/sysroot
.PHONY: wheel test-wheel

$(WHEEL)/library/libtuff.so: $(LIBRARY) | $(PATCHELF)
	@mkdir -p $(@D)
	@echo '{ global: tuff_*; local: *; };' > $(@D)/exports
	$(CC) -shared -o $@ --sysroot=$(OLD_SYSROOT) -B$(OLD_SYSROOT)/usr/lib64 \
		-Wl,-soname,$(SONAME),-z,nodelete,-z,noexecstack,-z,relro,-z,now,--no-undefined,--strip-all \
		-Wl,--gc-sections,--version-script=$(@D)/exports \
		-Wl,--whole-archive $(<:.so=.a) -Wl,--no-whole-archive -shared-libgcc -lm -ldl -lpthread -lrt

wheel: $(WHEEL)/library/libtuff.so $(PYTHON)
	@rm -rf $(WHEEL)/*.whl $(WHEEL)/plain
	TUFF_LIBRARY=$< $(PYTHON) -m hatchling build --target wheel --directory $(WHEEL)/plain
	PATH=$(dir $(PATCHELF)):$$PATH $(PYTHON) -m auditwheel repair --plat manylinux_2_17_x86_64 \
		--only-plat --wheel-dir $(WHEEL) $(WHEEL)/plain/*.whl

# REBUILD=1 makes the installation from git compile the crate, which takes minutes.
test-wheel: wheel
	packaging/test-wheel $(PYTHON) $(WHEEL)/*.whl $(TARGET) $(if $(REBUILD),rebuild)
