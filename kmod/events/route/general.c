// SPDX-License-Identifier: GPL-2.0
/*
 * The general route: any event of tracefs, through a perf counter on each CPU
 * whose overflow handler gets the raw record.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "compat.h"
#include "core/session.h"
#include "events/format/tracefs.h"
#include "events/route/audit.h"
#include "events/route/general.h"
#include "events/route/kprobe.h"
#include "events/route/route.h"

/*
 * perf waits out a grace period for each event that it lets go: a tick, even if
 * expedited. What is left after this long lingers, switched off, for a worker.
 */
#define PROMPT_RELEASE_NS	(NSEC_PER_SEC / 4)
/* perf waits with event_mutex held, so the worker stands aside while events are being added. */
#define RELEASE_PAUSE		(HZ / 10)

struct general_cpu {
	struct perf_event *counter;
	bool stale;		/* the CPU has been down, which ended the counter */
};

struct general_event {
	struct pbt_event event;
	struct trace_event_file *file;
	struct pbt_audit audit;
	struct general_cpu __percpu *cpus;
	char *group, *name, *field_names;
	char *kprobe;		/* its name in tracefs, if we made it */
	struct list_head node;	/* in attached, or once freed in lingering */
};

/* The hotplug callback walks @attached, so changing it also takes cpus_read_lock(). */
static LIST_HEAD(attached);
static LIST_HEAD(lingering);
static u64 prompt_ns;	/* spent on releases since @lingering was last found empty */
static enum cpuhp_state hotplug_state;

static struct general_event *general_of(struct pbt_event *event)
{
	return container_of(event, struct general_event, event);
}

/* perf calls this with preemption disabled. */
static void handle_record(struct perf_event *counter, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct general_event *self = counter->overflow_handler_context;

	pbt_audit_note_delivery(&self->audit);
	pbt_route_deliver_all(&self->event, data->raw->frag.data);
}

static DEFINE_PER_CPU(struct pt_regs *, kprobe_regs);

static void handle_kprobe(struct perf_event *counter, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct pt_regs *interrupted = this_cpu_xchg(kprobe_regs, regs);

	handle_record(counter, data, regs);
	this_cpu_write(kprobe_regs, interrupted);
}

/* While a record of @event is being delivered: where it hit, if it is a kprobe; or NULL. */
struct pt_regs *pbt_kprobe_regs(const struct pbt_event *event)
{
	return event->is_kprobe ? this_cpu_read(kprobe_regs) : NULL;
}

static int open_counter(struct general_event *self, unsigned int cpu)
{
	struct general_cpu *state = per_cpu_ptr(self->cpus, cpu);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = self->file->event_call->event.type,
		/* With the period in the sample, an event that counts for many comes once. */
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
		.sample_period = 1,
		.pinned = true,
	};
	perf_overflow_handler_t handle = self->event.is_kprobe ? handle_kprobe : handle_record;
	struct perf_event *counter;

	if (state->counter && !READ_ONCE(state->stale))
		return 0;
	WRITE_ONCE(state->stale, false);
	if (state->counter)
		perf_event_disable(state->counter);
	counter = perf_event_create_kernel_counter(&attr, cpu, NULL, handle, self);
	if (IS_ERR(counter))
		return PTR_ERR(counter) == -ENODEV ? 0 : PTR_ERR(counter);
	swap(state->counter, counter);
	if (counter)
		perf_event_release_kernel(counter);
	return 0;
}

/* Without the hotplug lock, which perf takes. A CPU that goes meanwhile gives ENODEV. */
static int open_counters(struct general_event *self)
{
	unsigned int cpu;
	int err = 0;

	for_each_online_cpu(cpu)
		err = err ?: open_counter(self, cpu);
	return err;
}

static void stop_counters(struct general_event *self)
{
	unsigned int cpu;

	cpus_read_lock();
	list_del_init(&self->node);
	cpus_read_unlock();
	for_each_possible_cpu(cpu) {
		struct general_cpu *state = per_cpu_ptr(self->cpus, cpu);

		if (state->counter)
			perf_event_disable(state->counter);
		/* We no longer hear of hotplug. */
		state->stale = true;
	}
}

static int general_attach(struct pbt_event *event)
{
	struct general_event *self = general_of(event);
	int err;

	pbt_audit_reset(&self->audit);
	cpus_read_lock();
	list_add(&self->node, &attached);
	cpus_read_unlock();
	err = open_counters(self) ?: pbt_audit_start(&self->audit);
	if (err)
		stop_counters(self);
	return err;
}

static void general_detach(struct pbt_event *event)
{
	struct general_event *self = general_of(event);

	pbt_audit_stop(&self->audit);
	stop_counters(self);
}

static void release(struct general_event *self)
{
	unsigned int cpu;

	pbt_expedite_grace_periods(true);
	for_each_possible_cpu(cpu)
		if (self->cpus && per_cpu_ptr(self->cpus, cpu)->counter)
			perf_event_release_kernel(per_cpu_ptr(self->cpus, cpu)->counter);
	if (self->file)
		trace_put_event_file(self->file);
	pbt_kprobe_delete(self->kprobe);
	pbt_expedite_grace_periods(false);
	pbt_audit_destroy(&self->audit);
	free_percpu(self->cpus);
	kfree(self->event.format.fields);
	kfree(self->field_names);
	kfree(self->group);
	kfree(self->name);
	kfree(self);
}

/* False if none was lingering. */
static bool release_oldest(void)
{
	struct general_event *self;

	mutex_lock(&pbt_config_lock);
	self = list_first_entry_or_null(&lingering, struct general_event, node);
	if (self)
		list_del(&self->node);
	else
		prompt_ns = 0;
	mutex_unlock(&pbt_config_lock);
	if (self)
		release(self);
	return self;
}

static void release_lingering(struct work_struct *work)
{
	if (release_oldest())
		queue_delayed_work(pbt_unbound_wq, to_delayed_work(work), 0);
}

static DECLARE_DELAYED_WORK(release_work, release_lingering);

/* What pins a module or a probe goes at once, since its owner may be next to go. */
static void general_free(struct pbt_event *event)
{
	struct general_event *self = general_of(event);
	struct trace_event_call *call = self->file->event_call;
	u64 start = ktime_get_ns();

	if ((call->flags & TRACE_EVENT_FL_DYNAMIC) || call->module || prompt_ns < PROMPT_RELEASE_NS)
		release(self);
	else
		list_add_tail(&self->node, &lingering);
	prompt_ns += ktime_get_ns() - start;
	queue_delayed_work(pbt_unbound_wq, &release_work, 0);
}

static const struct pbt_event_ops general_ops = { general_attach, general_detach, general_free };

/* perf accepts an event probe, and a synthetic event, but never delivers one. */
static bool perf_delivers(const struct trace_event_call *call)
{
	return !(call->flags & TRACE_EVENT_FL_EPROBE) &&
	       (!(call->flags & TRACE_EVENT_FL_TRACEPOINT) || call->class->perf_probe);
}

static int look_up(struct general_event *self, const char *group, const char *name)
{
	struct trace_event_file *file;
	char *field_names;

	if (pbt_is_own_kprobe(group, name))
		return -ENOENT;
	if (pbt_is_kprobe_group(group)) {
		char *kprobe = pbt_kprobe_create(group, name);

		if (IS_ERR(kprobe))
			return PTR_ERR(kprobe);
		self->kprobe = kprobe;
		group = PBT_KPROBE_GROUP;
		name = kprobe;
	}
	/* This also proves the names harmless as parts of a path. */
	file = trace_get_event_file(NULL, group, name);
	if (IS_ERR(file))
		return PTR_ERR(file) == -EINVAL ? -ENOENT : PTR_ERR(file);
	self->file = file;
	self->event.is_kprobe = file->event_call->flags & TRACE_EVENT_FL_KPROBE;
	if (!perf_delivers(file->event_call))
		return -EPROTONOSUPPORT;
	field_names = pbt_tracefs_format(group, name, &self->event.format);
	if (IS_ERR(field_names))
		return PTR_ERR(field_names);
	self->field_names = field_names;
	return pbt_audit_init(&self->audit, &self->event, file->event_call);
}

struct pbt_event *pbt_general_create(const char *group, const char *name)
{
	struct general_event *self = kzalloc(sizeof(*self), GFP_KERNEL);
	int err = -ENOMEM;

	if (!self)
		return ERR_PTR(-ENOMEM);
	if (!list_empty(&lingering))
		mod_delayed_work(pbt_unbound_wq, &release_work, RELEASE_PAUSE);
	self->group = kstrdup(group, GFP_KERNEL);
	self->name = kstrdup(name, GFP_KERNEL);
	self->cpus = alloc_percpu(struct general_cpu);
	self->event.format.group = self->group;
	self->event.format.name = self->name;
	if (self->group && self->name && self->cpus)
		err = look_up(self, group, name) ?: pbt_event_init(&self->event, &general_ops);
	if (err)
		release(self);
	return err ? ERR_PTR(err) : &self->event;
}

static void reopen_counters(struct work_struct *work)
{
	struct general_event *self;

	mutex_lock(&pbt_config_lock);
	list_for_each_entry(self, &attached, node)
		if (open_counters(self))
			pr_warn_ratelimited("%s:%s is not traced on a new CPU\n", self->group,
					    self->name);
	mutex_unlock(&pbt_config_lock);
}

static DECLARE_WORK(reopen_work, reopen_counters);

static int cpu_online_again(unsigned int cpu)
{
	struct general_event *self;

	list_for_each_entry(self, &attached, node)
		WRITE_ONCE(per_cpu_ptr(self->cpus, cpu)->stale, true);
	/* perf takes locks that rank above the hotplug lock. */
	queue_work(pbt_unbound_wq, &reopen_work);
	return 0;
}

int pbt_general_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pbtrace:online",
						  cpu_online_again, NULL);
	return min_t(int, hotplug_state, 0);
}

void pbt_general_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	flush_work(&reopen_work);
	cancel_delayed_work_sync(&release_work);
	while (release_oldest())
		cond_resched();
}
