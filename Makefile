# SPDX-License-Identifier: GPL-2.0

VERSION := 0.1.0

BUILD ?= build
override BUILD := $(abspath $(BUILD))

# A machine without headers for its own kernel builds for the test guests' kernel.
KDIR ?= $(or $(wildcard /lib/modules/$(shell uname -r)/build),$(shell tests/tools/kernel --kdir 6.12))

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
else
KBUILD_CC := CC='$(CC)'
endif
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config
CFLAGS ?= -O2 -g

LIBRARIES := liburing libtracefs libtraceevent libdeflate libdw
USER_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DPBTRACE_VERSION='"$(VERSION)"' -pthread \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Iuapi -Iuser -I$(BUILD)/user \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
USER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard user/*.c user/*/*.c user/*/*/*.c)))

.PHONY: all modules tool clean
all: modules tool
tool: $(BUILD)/pbtrace

# Before 6.13 kbuild writes beside the sources, so it gets a tree of links to them.
modules:
	@mkdir -p $(BUILD)/module/tests
	@find $(BUILD)/module -xtype l -delete
	@cp -rsf $(addprefix $(CURDIR)/,Kbuild kmod uapi) $(BUILD)/module
	@$(if $(and $(TEST_MODULES),$(wildcard tests/kmod)),cp -rsf $(CURDIR)/tests/kmod $(BUILD)/module/tests)
	$(MAKE) -C $(KDIR) M=$(BUILD)/module PBTRACE_VERSION=$(VERSION) $(KBUILD_CC) \
		$(KBUILD_ARGS) modules
	@find $(BUILD)/module -name '*.ko' -exec cp -pu -t $(BUILD) {} +

$(BUILD)/pbtrace: $(USER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed \
		$(shell $(PKG_CONFIG) --libs $(LIBRARIES))

$(BUILD)/user/%.o: user/%.c | $(BUILD)/user/syscall_names.h
	@mkdir -p $(@D)
	$(CC) $(USER_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# One SYSCALL(name) line for each system call of the target.
$(BUILD)/user/syscall_names.h:
	@mkdir -p $(@D)
	$(CC) -E -dM -include asm/unistd.h -x c /dev/null | \
		sed -n '/__NR_syscalls /d; s/^#define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' | \
		sort >$@

clean:
	rm -rf $(BUILD)

-include $(USER_OBJECTS:.o=.d)
-include user/install/install.mk
-include tests/tests.mk
-include tests/fuzz/fuzz.mk
