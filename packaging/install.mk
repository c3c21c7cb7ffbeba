# Everything installed finds the rest by relative paths, so the prefix can be moved.

PREFIX ?= /usr/local
OBJCOPY ?= objcopy
ARCHIVE := $(BUILD)/static/libtuff.a
.PHONY: install test-install

# One object in which only tuff_* is global, so that it links beside other Rust libraries. The
# groups go because a linker would drop them as duplicates of those libraries' own.
$(ARCHIVE): $(LIBRARY)
	@mkdir -p $(@D)
	@$(LD) --relocatable --gc-sections --force-group-allocation --strip-debug -o $(@D)/tuff.o \
		$$(nm --dynamic --defined-only $< | sed -n 's/.* tuff_/--undefined=tuff_/p') $(<:.so=.a)
	$(OBJCOPY) --wildcard --keep-global-symbol='tuff_*' --remove-section='.llvm*' $(@D)/tuff.o
	$(AR) rcs $@ $(@D)/tuff.o

installed = '$(DESTDIR)$(PREFIX)/$(1)'
configure = sed 's/@VERSION@/$(VERSION)/g; s/@SONAME@/$(SONAME)/g' packaging/$(notdir $(1)).in \
	| install -D -m 644 /dev/stdin $(call installed,$(1))

install: $(LIBRARY) $(ARCHIVE)
	install -D -m 755 $(LIBRARY) $(call installed,lib/libtuff.so.$(VERSION))
	ln -sf libtuff.so.$(VERSION) $(call installed,lib/$(SONAME))
	ln -sf $(SONAME) $(call installed,lib/libtuff.so)
	install -m 644 $(ARCHIVE) $(call installed,lib)
	find include -type f -exec install -D -m 644 {} $(call installed,{}) \;
	install -D -m 644 -t $(call installed,share/licenses/tuff) LICENSE-MIT LICENSE-APACHE
	$(call configure,lib/pkgconfig/tuff.pc)
	$(call configure,lib/cmake/tuff/tuff-config.cmake)
	$(call configure,lib/cmake/tuff/tuff-config-version.cmake)

test-install: $(LIBRARY) $(CMAKE)
	CMAKE=$(CMAKE) CC='$(CC)' WARNINGS='$(WARNINGS)' packaging/test-install $(VERSION) \
		$(MAKE) LIBRARY=$(LIBRARY) install
