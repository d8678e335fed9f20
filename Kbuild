# SPDX-License-Identifier: GPL-2.0

# The headers under <trace/events/> that get compiled probes. Any other event,
# and any of these that does not build, takes the general route.
pbt-groups := sched task syscalls irq timer workqueue power signal cgroup kmem block net skb \
	sock tcp udp napi vmscan compaction filemap writeback ipi lock io_uring dma_fence

pbt-sources := $(wildcard $(addprefix $(src)/kmod/,*.c core/*.c select/*.c sources/*.c \
	control/*.c events/*.c events/*/*.c))
pbt-sources := $(filter-out %.mod.c,$(pbt-sources))
ifndef CONFIG_X86_64
pbt-sources := $(filter-out %/clock.c,$(pbt-sources))
endif
pbt-group-objects := $(pbt-groups:%=group_%.o)

obj-m += pbtrace.o pbtrace_example.o
pbtrace-y := $(sort $(pbt-sources:$(src)/%.c=%.o)) $(pbt-group-objects)
pbtrace_example-y := kmod/example/pbtrace_example.o
obj-m += $(patsubst $(src)/%.c,%.o,$(filter-out %.mod.c,$(wildcard $(src)/tests/kmod/*.c)))

ccflags-y += -I$(src)/kmod -I$(src)/kmod/include -I$(src)/uapi -I$(obj)
ccflags-y += -DPBTRACE_VERSION='"$(PBTRACE_VERSION)"' -D'pr_fmt(text)=KBUILD_MODNAME ": " text'
ccflags-y += -D'PBT_GROUPS=$(patsubst %,PBT_GROUP(%),$(pbt-groups))'

# The function tracer must not see a tracer, and its hook is an instruction in each probe.
ccflags-remove-y += -pg -mrecord-mcount -mnop-mcount $(filter -fpatchable%,$(CC_FLAGS_FTRACE))

# Records are zeroed by hand, and their dynamic part is measured before it is written.
pbt-hot := $(call cc-option,-ftrivial-auto-var-init=uninitialized) -fno-stack-protector \
	-D__NO_FORTIFY
$(foreach object,$(pbt-group-objects),$(eval CFLAGS_$(object) += $(pbt-hot) -g0))
CFLAGS_kmod/events/marker.o += $(call cc-option,-ftrivial-auto-var-init=uninitialized)

# A test module finds its own trace header there.
CFLAGS_tests/kmod/test_events.o += -I$(src)/tests/kmod

# Searched before the kernel's own headers.
NOSTDINC_FLAGS += -I$(src)/kmod/events/route/shadow

# Kernel features are detected by compiling, since stable kernels backport them.
pbt-feature = if printf '$(pound)include <linux/$(1)>\nvoid *pbt_feature = $(2);\n' | \
	$(CC) $(c_flags) -fsyntax-only -x c - 2>/dev/null; then \
	echo '$(pound)define PBT_HAVE_$(3)'; fi;

quiet_cmd_pbt_features = CHECK   $@
      cmd_pbt_features = { \
	$(call pbt-feature,mm.h,vm_flags_mod,VM_FLAGS_MOD) \
	$(call pbt-feature,fs.h,file_user_path,FILE_USER_PATH) \
	$(call pbt-feature,workqueue.h,&system_dfl_wq,SYSTEM_DFL_WQ) \
	$(call pbt-feature,hex.h,bin2hex,HEX_H) \
	$(call pbt-feature,hrtimer.h,hrtimer_setup,HRTIMER_SETUP) } >$@

$(obj)/features.h: $(src)/kmod/compat.h $(objtree)/Module.symvers
	$(call cmd,pbt_features)
$(pbt-sources:$(src)/%.c=$(obj)/%.o): | $(obj)/features.h

quiet_cmd_pbt_choose = CHOOSE  $@
      cmd_pbt_choose = LD='$(LD) $(KBUILD_LDFLAGS)' NM='$(NM)' OBJDUMP='$(OBJDUMP)' \
	$(CONFIG_SHELL) $< $* $@ $(objtree)/Module.symvers $(CC) $(c_flags) -g0

$(pbt-groups:%=$(obj)/group_%.c): $(obj)/group_%.c: $(src)/kmod/events/route/choose-events \
		$(addprefix $(src)/kmod/events/route/,probe.h prelude.h reread.h) \
		$(objtree)/Module.symvers
	$(call cmd,pbt_choose)

clean-files += features.h group_*.c group_*.c.log
