// SPDX-License-Identifier: GPL-2.0
/*
 * perf says nothing when it drops a record: for recursion within one context, for
 * a BPF program's verdict, or on a CPU with no counter yet. So a probe of ours runs
 * after perf's, and checks that the record came.
 */
#include <linux/nospec.h>
#include <trace/syscall.h>

#include "events/route/audit.h"
#include "events/route/compiled.h"
#include "events/route/route.h"
#include "events/write/syscall.h"

#include <asm/syscall.h>

#define AFTER_PERF	(TRACEPOINT_DEFAULT_PRIO - 1)
/* In @delivered until a CPU's first check, since perf begins before the checks do. */
#define UNCHECKED	(INT_MIN / 2)

/* The events of the group "syscalls" have no tracepoints of their own, but share two. */
struct syscall_audits {
	struct tracepoint *shared;
	struct pbt_audit *by_number[PBT_SYSCALLS];
	unsigned int count;
};

static struct syscall_audits entries, exits;

static int unticked_records(const struct pbt_audit *audit)
{
	unsigned int cpu;
	int count = 0;

	for_each_possible_cpu(cpu)
		count += max(READ_ONCE(*per_cpu_ptr(audit->delivered, cpu)), 0);
	return count;
}

/*
 * Where probes can be preempted, the task may have moved since perf's probe ran.
 * Its record is then one that another CPU has not ticked off.
 */
static unsigned int missing_everywhere(struct pbt_audit *audit)
{
	int awaited = atomic_inc_return(&audit->elsewhere), found;

	do {
		found = unticked_records(audit);
	} while (awaited > found && !atomic_try_cmpxchg(&audit->elsewhere, &awaited, found));
	return max(awaited - found, 0);
}

static noinline void check_slowly(struct pbt_audit *audit)
{
	bool may_have_moved = preemptible();
	const struct pbt_route *route;
	unsigned int count = 0;
	int balance;

	preempt_disable_notrace();
	route = rcu_dereference_sched(audit->event->route);
	balance = this_cpu_dec_return(*audit->delivered);
	if (balance < 0)
		this_cpu_sub(*audit->delivered, balance);
	if (balance < UNCHECKED || (balance < 0 && balance > UNCHECKED / 2))
		count = may_have_moved ? missing_everywhere(audit) : 1;
	while (count--)
		pbt_route_lose(route, 0, route->nr_subs);
	preempt_enable_notrace();
}

/* It ignores the tracepoint's arguments, which the calling convention allows and kCFI does not. */
static void check_delivery(void *data)
{
	struct pbt_audit *audit = data;

	/* Unlike a decrement, this leaves nothing wrong behind if the task then moves. */
	if (unlikely(this_cpu_cmpxchg(*audit->delivered, 1, 0) != 1))
		check_slowly(audit);
}

static void check_syscall(void *data, struct pt_regs *regs, long id_or_result)
{
	unsigned int number = syscall_get_nr(current, regs);
	struct syscall_audits *audits = data;
	struct pbt_audit *audit;

	/* These events never fire for a 32-bit program. */
	if (number >= PBT_SYSCALLS || pbt_in_32bit_call())
		return;
	/* check_syscall:A, pairs with start_syscall:A. */
	audit = smp_load_acquire(&audits->by_number[array_index_nospec(number, PBT_SYSCALLS)]);
	if (audit)
		check_delivery(audit);
}

static const struct syscall_metadata *syscall_of(const struct pbt_audit *audit)
{
	const struct syscall_metadata *call = audit->call->data;

	if (!(audit->call->flags & TRACE_EVENT_FL_DYNAMIC) &&
	    !strcmp(audit->call->class->system, "syscalls") && call->syscall_nr < PBT_SYSCALLS)
		return call;
	return NULL;
}

static int set_syscall_checked(struct pbt_audit *audit, bool checked)
{
	const struct syscall_metadata *call = syscall_of(audit);
	bool enter = audit->call == call->enter_event;
	struct syscall_audits *audits = enter ? &entries : &exits;
	int err = 0;

	if (!audits->shared)
		audits->shared = pbt_find_tracepoint(enter ? "sys_enter" : "sys_exit");
	if (checked && !audits->count)
		err = tracepoint_probe_register_prio(audits->shared, check_syscall, audits,
						     AFTER_PERF);
	if (err)
		return err;
	audits->count += checked ? 1 : -1;
	if (!audits->count)
		tracepoint_probe_unregister(audits->shared, check_syscall, audits);
	/* start_syscall:A, the audit is ready before it is found. Pairs with check_syscall:A. */
	smp_store_release(&audits->by_number[call->syscall_nr], checked ? audit : NULL);
	return 0;
}

static bool has_checkable_tracepoint(const struct pbt_audit *audit)
{
	return !IS_ENABLED(CONFIG_CFI_CLANG) && !IS_ENABLED(CONFIG_CFI) &&
	       (audit->call->flags & TRACE_EVENT_FL_TRACEPOINT);
}

void pbt_audit_reset(struct pbt_audit *audit)
{
	unsigned int cpu;

	atomic_set(&audit->elsewhere, 0);
	for_each_possible_cpu(cpu)
		WRITE_ONCE(*per_cpu_ptr(audit->delivered, cpu), UNCHECKED);
}

int pbt_audit_start(struct pbt_audit *audit)
{
	if (syscall_of(audit))
		return set_syscall_checked(audit, true);
	if (!has_checkable_tracepoint(audit))
		return 0;
	return tracepoint_probe_register_prio(audit->call->tp, check_delivery, audit, AFTER_PERF);
}

void pbt_audit_stop(struct pbt_audit *audit)
{
	if (syscall_of(audit))
		set_syscall_checked(audit, false);
	else if (has_checkable_tracepoint(audit))
		tracepoint_probe_unregister(audit->call->tp, check_delivery, audit);
}

int pbt_audit_init(struct pbt_audit *audit, struct pbt_event *event, struct trace_event_call *call)
{
	audit->event = event;
	audit->call = call;
	audit->delivered = alloc_percpu(int);
	return audit->delivered ? 0 : -ENOMEM;
}

void pbt_audit_destroy(struct pbt_audit *audit)
{
	free_percpu(audit->delivered);
}
