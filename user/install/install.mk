# SPDX-License-Identifier: GPL-2.0
# Installing and packaging. See Documentation/install.md.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
# The pair that DKMS signs with, so that one enrolled key serves both.
SIGN_KEY ?= $(if $(DESTDIR),,$(wildcard /var/lib/dkms/mok.key))
SIGN_CERT ?= /var/lib/dkms/mok.pub

# Without this, KDIR's last resort would install a module for the test guests' kernel.
ifneq ($(filter install install-modules,$(MAKECMDGOALS)),)
ifeq ($(origin KDIR)$(wildcard /lib/modules/$(shell uname -r)/build),file)
$(error this kernel's headers are missing; install linux-headers-$(shell uname -r), or set KDIR)
endif
endif

prefix_dir = $(DESTDIR)$(PREFIX)
kernel_release = $(or $(shell cut -s -d'"' -f2 $(KDIR)/include/generated/utsrelease.h), \
	$(error $(KDIR) holds no configured kernel; set KDIR to a kernel's headers))
module_dir = $(DESTDIR)/lib/modules/$(kernel_release)/extra/pbtrace
dkms_dir = $(DESTDIR)/usr/src/pbtrace-$(VERSION)
# A staged tree is indexed by whoever unpacks it. su leaves sbin out of PATH.
depmod = $(if $(DESTDIR),:,PATH="$$PATH:/usr/sbin:/sbin" depmod)

# install_text(FILE, TARGET): with @PREFIX@ and @VERSION@ filled in.
install_text = sed 's|@PREFIX@|$(PREFIX)|g; s|@VERSION@|$(VERSION)|g' $(1) | \
	install -D -m 644 /dev/stdin '$(strip $(2))'

.PHONY: install install-tool install-headers install-modules install-dkms uninstall deb
install: install-tool install-headers install-modules

install-tool: tool
	install -D $(BUILD)/pbtrace '$(prefix_dir)/bin/pbtrace'
	$(call install_text,Documentation/pbtrace.1,$(prefix_dir)/share/man/man1/pbtrace.1)
	install -D -m 644 user/install/completion.bash \
		'$(prefix_dir)/share/bash-completion/completions/pbtrace'
	$(call install_text,user/install/pbtrace-flight.service, \
		$(DESTDIR)$(UNITDIR)/pbtrace-flight.service)
	install -D -m 644 -t '$(prefix_dir)/share/doc/pbtrace' $(wildcard README.md Documentation/*.md)
	install -D -m 644 -t '$(prefix_dir)/share/doc/pbtrace/ABI' Documentation/ABI/*

install-headers:
	install -D -m 644 -t '$(prefix_dir)/include/pbtrace' kmod/include/pbtrace/*.h uapi/pbtrace/*.h
	$(call install_text,user/install/source.mk,$(prefix_dir)/share/pbtrace/source.mk)

install-modules: modules
	install -D -m 644 -t '$(module_dir)' $(BUILD)/module/Module.symvers
	set -e; for name in pbtrace.ko pbtrace_example.ko; do \
		$(CROSS_COMPILE)strip --strip-debug -o '$(module_dir)'/$$name $(BUILD)/$$name; \
		chmod 644 '$(module_dir)'/$$name; \
		$(if $(SIGN_KEY),$(KDIR)/scripts/sign-file sha256 $(SIGN_KEY) $(SIGN_CERT) \
			'$(module_dir)'/$$name;) \
	done
	$(depmod) $(kernel_release)

install-dkms:
	find dkms.conf Kbuild Makefile kmod uapi -type f | while read -r file; do \
		install -D -m $$([ -x $$file ] && echo 755 || echo 644) $$file '$(dkms_dir)'/$$file || exit; \
	done

# Takes the module from every kernel, since the one that had it may no longer be running.
uninstall:
	rm -rf $(foreach path,bin/pbtrace include/pbtrace share/pbtrace share/doc/pbtrace \
		share/man/man1/pbtrace.1 share/bash-completion/completions/pbtrace,'$(prefix_dir)/$(path)') \
		'$(DESTDIR)$(UNITDIR)/pbtrace-flight.service'
	set -e; for kernel in '$(DESTDIR)'/lib/modules/*; do \
		[ -d "$$kernel/extra/pbtrace" ] || continue; \
		rm -r "$$kernel/extra/pbtrace"; \
		rmdir --ignore-fail-on-non-empty "$$kernel/extra"; \
		[ ! -e "$$kernel/modules.order" ] || $(depmod) "$${kernel##*/}"; \
	done

# dpkg writes into the source tree and its parent, so it gets a copy.
deb:
	@tests/tools/deps build deb
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/pbtrace
	cp -r $(wildcard README.md CHANGELOG.md) COPYING Documentation Kbuild Makefile debian dkms.conf \
		kmod uapi user $(BUILD)/deb/pbtrace
	cd $(BUILD)/deb/pbtrace && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u DESTDIR \
		dpkg-buildpackage --build=binary --no-sign
	cp $(BUILD)/deb/pbtrace_*.deb $(BUILD)/deb/pbtrace-dkms_*.deb $(BUILD)
	@echo 'To install: sudo apt install $(BUILD)/pbtrace*_$(VERSION)_*.deb'
