// SPDX-License-Identifier: GPL-2.0
/* CPU sampling: a timer on each CPU writes the stack of whatever it interrupts. */
#include <linux/cpuhotplug.h>
#include <linux/ctype.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <asm/irq_regs.h>

#include "compat.h"
#include "core/clock.h"
#include "core/stream.h"
#include "sources/sources.h"
#include "sources/user_stack.h"

/* Not a round number, which would keep step with periodic work. */
#define DEFAULT_HZ	997
#define HZ_MAX		50000
/* However slow a sample is, the interrupted thread gets this long before the next. */
#define PAUSE_MIN_NS	(10 * NSEC_PER_USEC)

struct sampler_cpu {
	struct hrtimer timer;
	struct sampler *sampler;
};

struct sampler {
	struct pbt_profile profile;
	struct pbt_file_scout scout;
	struct sampler_cpu __percpu *cpus;
	u64 period_ns;
	struct hlist_node hotplug;
	struct cpumask wanted;		/* the session's CPUs when the timers were started */
};

static enum cpuhp_state hotplug_state;

static void take_sample(struct sampler *sampler, struct pt_regs *regs)
{
	const struct pbt_selection *selection = sampler->profile.selection;
	struct pbt_instance *instance = pbt_recording(&pbt_sample_source, selection);
	struct pbtrace_writer *w;
	struct pbt_stack *stack;
	u64 now = pbt_now();

	/* Soft interrupts borrow the idle task, and are real work. */
	if (!instance || (is_idle_task(current) && !in_serving_softirq()) ||
	    !pbt_wants_thread(selection, current->pid))
		return;
	w = pbt_stream_enter(instance);
	if (!w)
		return;
	stack = pbtrace_state(w);
	pbt_stack_take_interrupted(stack, regs);
	pbt_stack_add_user(stack, &sampler->scout);
	pbt_stack_write(w, &sampler->profile, stack,
			user_mode(regs) ? PF_MODE_USER : PF_MODE_KERNEL, now);
	pbt_stream_leave(w);
}

static enum hrtimer_restart on_tick(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler_cpu, timer)->sampler;
	struct pt_regs *regs = get_irq_regs();

	if (regs)
		take_sample(sampler, regs);
	hrtimer_forward(timer, ktime_get() + PAUSE_MIN_NS, sampler->period_ns);
	return HRTIMER_RESTART;
}

/* Both run on @cpu. */
static int start_timer(unsigned int cpu, struct hlist_node *node)
{
	struct sampler *sampler = container_of(node, struct sampler, hotplug);

	if (cpumask_test_cpu(cpu, &sampler->wanted))
		hrtimer_start(&per_cpu_ptr(sampler->cpus, cpu)->timer, sampler->period_ns,
			      HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int stop_timer(unsigned int cpu, struct hlist_node *node)
{
	hrtimer_cancel(&per_cpu_ptr(container_of(node, struct sampler, hotplug)->cpus, cpu)->timer);
	return 0;
}

static const struct cpumask *wanted_cpus(const struct sampler *sampler)
{
	const struct pbt_scope *scope = &sampler->profile.selection->scope;

	return scope->some_cpus ? &scope->cpus : cpu_possible_mask;
}

static void sample_start(struct pbtrace_instance *instance)
{
	struct sampler *sampler = instance->context;

	cpumask_copy(&sampler->wanted, wanted_cpus(sampler));
	/* It fails only if start_timer() does. */
	cpuhp_state_add_instance(hotplug_state, &sampler->hotplug);
}

static void sample_stop(struct pbtrace_instance *instance)
{
	struct sampler *sampler = instance->context;

	cpuhp_state_remove_instance(hotplug_state, &sampler->hotplug);
}

/* A CPU that the session leaves out, such as an isolated one, is not even interrupted. */
void pbt_sample_follow(struct pbt_selection *selection)
{
	struct pbt_instance *instance = pbt_instance_find(selection->session, &pbt_sample_source);
	struct sampler *sampler = instance && instance->running ? instance->public.context : NULL;

	if (sampler && !cpumask_equal(&sampler->wanted, wanted_cpus(sampler))) {
		sample_stop(&instance->public);
		sample_start(&instance->public);
	}
}

/* "997", "997Hz" or "4 kHz". Returns 0 for anything else. */
static unsigned int parse_rate(const char *text)
{
	unsigned int hz = 0;

	if (!*text)
		return DEFAULT_HZ;
	for (; isdigit(*text) && hz <= HZ_MAX; text++)
		hz = 10 * hz + *text - '0';
	text = skip_spaces(text);
	if (tolower(*text) == 'k') {
		hz *= 1000;
		text++;
	}
	return hz <= HZ_MAX && (!*text || !strcasecmp(text, "hz")) ? hz : 0;
}

static void sampler_free(struct sampler *sampler)
{
	free_percpu(sampler->cpus);
	kfree(sampler);
}

static int start_profile(struct sampler *sampler, struct pbtrace_instance *instance,
			 unsigned int hz)
{
	int err = pbt_profile_init(&sampler->profile, instance, hz);

	if (err)
		return err;
	err = pbt_file_scout_start(&sampler->scout, &sampler->profile);
	if (err)
		pbt_profile_destroy(&sampler->profile);
	return err;
}

static int sample_setup(struct pbtrace_instance *instance)
{
	unsigned int hz = parse_rate(skip_spaces(instance->config)), cpu;
	struct sampler *sampler;
	int err;

	if (!hz)
		return pbtrace_refuse(instance, -EINVAL, "'%.32s' is not a rate from 1 to %u Hz",
				      instance->config, HZ_MAX);
	sampler = kzalloc(sizeof(*sampler), GFP_KERNEL);
	if (!sampler)
		return -ENOMEM;
	sampler->period_ns = NSEC_PER_SEC / hz;
	sampler->cpus = alloc_percpu(struct sampler_cpu);
	err = sampler->cpus ? start_profile(sampler, instance, hz) : -ENOMEM;
	if (err) {
		sampler_free(sampler);
		return err;
	}
	for_each_possible_cpu(cpu) {
		struct sampler_cpu *state = per_cpu_ptr(sampler->cpus, cpu);

		state->sampler = sampler;
		pbt_hrtimer_setup(&state->timer, on_tick, HRTIMER_MODE_REL_PINNED_HARD);
	}
	instance->context = sampler;
	return 0;
}

static void sample_destroy(struct pbtrace_instance *instance)
{
	struct sampler *sampler = instance->context;

	pbt_file_scout_stop(&sampler->scout);
	pbt_profile_destroy(&sampler->profile);
	sampler_free(sampler);
}

struct pbtrace_source pbt_sample_source = {
	.enabled	= STATIC_KEY_FALSE_INIT,
	.name		= "sample",
	.description	= "Kernel and user stacks of whatever runs; sample=HZ sets the rate ("
			  __stringify(DEFAULT_HZ) ")",
	.state_size	= sizeof(struct pbt_stack),
	.intern_slots	= PBT_STACK_INTERN_SLOTS,
	.setup		= sample_setup,
	.start		= sample_start,
	.stop		= sample_stop,
	.destroy	= sample_destroy,
	.create_state	= pbt_stack_create_state,
};

int pbt_sample_init(void)
{
	hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "pbtrace:sample", start_timer,
						stop_timer);
	return min_t(int, hotplug_state, 0);
}

void pbt_sample_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
