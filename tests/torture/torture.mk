# SPDX-License-Identifier: GPL-2.0
# The tests that are too slow for make test. See Documentation/testing.md.

TORTURE_MINUTES ?= 30
KCSAN_MINUTES ?= 2

# torture_run(KERNEL, FILES)
torture_run = set -f; tests/run -b $(BUILD) -k $(1) --no-limit --files 'torture/$(2).py'

.PHONY: torture torture-cases torture-faults torture-stress torture-races
torture-cases torture-faults torture-stress torture-races: test-deps

torture:
	@$(MAKE) -j1 -k --no-print-directory torture-cases torture-faults torture-stress torture-races

torture-cases:
	@$(call torture_run,$(KERNEL),test_*) $(TESTS)

torture-faults:
	@$(call torture_run,debug,failed_allocations) -v

torture-stress:
	@export TORTURE_MINUTES=$(TORTURE_MINUTES); $(call torture_run,debug,stress_run) -v

torture-races:
	@export TORTURE_MINUTES=$(KCSAN_MINUTES); $(call torture_run,kcsan,stress_run) -v
