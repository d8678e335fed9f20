# SPDX-License-Identifier: GPL-2.0
# make fuzz [FUZZ_SECONDS=600] [FUZZERS=reader]: libFuzzer, under ASan and UBSan,
# on each tests/fuzz/NAME.c in turn. NAME_seeds.py, if there is one, writes its first
# inputs. The corpus and anything found stay in BUILD/fuzz.

FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CC ?= clang
FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_CFLAGS = $(USER_CFLAGS) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# A target includes the source that it tests, unless that is listed here.
FUZZ_SOURCES_reader = $(wildcard user/common/*.c user/read/*/*.c)
# Small limits, so that small inputs pass them.
FUZZ_CFLAGS += -DSPOOL_MEMORY=2048 -DBATCH_RUNS=8
$(FUZZ_BUILD)/tests/fuzz/filter.o: FUZZ_CFLAGS += $(FILTER_CFLAGS)

fuzz_objects = $(patsubst %.c,$(FUZZ_BUILD)/%.o,tests/fuzz/$(1).c $(FUZZ_SOURCES_$(1)))

.PHONY: fuzz fuzz-tools
fuzz: $(addprefix fuzz-run-,$(FUZZERS))

# The benchmark's packages include clang.
fuzz-tools:
	@tests/tools/deps build bench

fuzz-run-%: $(FUZZ_BUILD)/%-fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@$(if $(wildcard tests/fuzz/$*_seeds.py),\
		PYTHONPATH=tests/host python3 -B tests/fuzz/$*_seeds.py $(FUZZ_BUILD)/corpus/$*)
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=20 -malloc_limit_mb=256 \
		-close_fd_mask=3 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$*

$(FUZZ_BUILD)/%.o: %.c | fuzz-tools $(BUILD)/user/syscall_names.h
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

define fuzz_target
$(FUZZ_BUILD)/$(1)-fuzzer: $(call fuzz_objects,$(1))
	$$(FUZZ_CC) $$(FUZZ_CFLAGS) -fsanitize=fuzzer -o $$@ $$^ $$(TEST_LIBS)
-include $(patsubst %.o,%.d,$(call fuzz_objects,$(1)))
endef
$(foreach name,$(FUZZERS),$(eval $(call fuzz_target,$(name))))
