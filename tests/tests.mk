# SPDX-License-Identifier: GPL-2.0
# Guests, tests, lint and benchmarks. See Documentation/testing.md.

KERNEL ?= 6.12
KERNELS ?= 6.1 6.12 6.12-rt 7.3 6.12-arm64 clang
CPUS ?= 2
GUEST_BUILD = $(BUILD)/$(KERNEL)

BENCHES := $(addprefix bench-,encoder scaling all-events recorder sources readers)

.PHONY: vm test test-deps matrix demo lint bench $(BENCHES) guest-programs sparse-tool

# CMD is shell text for the guest, so make must not expand the dollars in it.
unexport CMD
vm: export VM_COMMAND := $(value CMD)
vm:
	@tests/tools/vm -k $(KERNEL) -b $(GUEST_BUILD) -c $(CPUS) -a '$(APPEND)' \
		-q '$(QEMU_ARGS)' -- "$$VM_COMMAND"

# These start with a Python program, which a minimal system could not run.
test matrix $(BENCHES): test-deps
test-deps:
	@tests/tools/deps test

test:
	@set -f; tests/run -k $(KERNEL) -b $(BUILD) $(TESTS)

matrix:
	@set -f; tests/tools/matrix '$(KERNELS)' -b $(BUILD) $(TESTS)

demo:
	@tests/tools/demo $(KERNEL) $(GUEST_BUILD) $(BUILD)/demo.pftrace

lint:
	@tests/tools/lint $(BUILD) $(CHECKS)

bench:
	@KERNEL=$(KERNEL) PBTRACE_BUILD=$(GUEST_BUILD) tests/bench/run $(TRACERS)
	@$(if $(TRACERS),,$(MAKE) -s -k $(BENCHES))

bench-readers:
	@KERNEL=$(KERNEL) PBTRACE_BUILD=$(GUEST_BUILD) tests/bench/readers $(BUILD)/native

bench-encoder:
	@tests/bench/encoder $(BUILD)/native/encoder

bench-all-events:
	@tests/bench/all-events

bench-recorder bench-scaling bench-sources: bench-%:
	@PBTRACE_KERNEL=$(KERNEL) PBTRACE_BUILD=$(BUILD) tests/bench/$*

sparse-tool: tool
	find user -name '*.c' | xargs -n1 cgcc -no-compile $(USER_CFLAGS)

# Test programs are found by file name.
test_binaries = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/$(1)/*.c))
test_depfile = $(BUILD)/tests/deps/$(subst /,-,$<).d
test_compile = mkdir -p $(@D) $(BUILD)/tests/deps && \
	$(CC) $(USER_CFLAGS) $(CFLAGS) -MMD -MP -MF $(test_depfile) -o $@ $<

# A test may include any source file of the tool, so it gets the same libraries.
TEST_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm
KSELFTEST = -isystem $(shell tests/tools/linux-source)/tools/testing/selftests
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FILTER_CFLAGS = -Ikmod -Itests/unit/kernel -Wno-pointer-sign -Wno-sign-compare
# The 32-bit asm/ headers are the 64-bit ones, which only gcc-multilib links up.
M32 = $(if $(CROSS_COMPILE),,-m32 -idirafter /usr/include/x86_64-linux-gnu)

guest-programs: $(call test_binaries,programs) $(call test_binaries,guest)

$(addprefix $(BUILD)/tests/programs/,hot hot32): \
	USER_CFLAGS += -fno-omit-frame-pointer -fno-optimize-sibling-calls
$(BUILD)/tests/programs/%: tests/programs/%.c
	$(test_compile) -static $(if $(filter %32,$*),$(M32))

$(BUILD)/tests/guest/%: tests/guest/%.c | $(BUILD)/user/syscall_names.h
	$(test_compile) $(KSELFTEST) $(TEST_LIBS)

$(BUILD)/tests/unit/filter: USER_CFLAGS += $(FILTER_CFLAGS)
$(BUILD)/tests/unit/%: tests/unit/%.c | $(BUILD)/user/syscall_names.h
	$(test_compile) $(KSELFTEST) $(SANITIZE) $(TEST_LIBS)

-include $(wildcard $(BUILD)/tests/deps/*.d)
include tests/torture/torture.mk
