// SPDX-License-Identifier: GPL-2.0
/* The kernel's events as a data source. */
#include "core/registry.h"
#include "core/ring.h"
#include "events/format/tracefs.h"
#include "events/marker.h"
#include "events/route/compiled.h"
#include "events/route/general.h"
#include "events/route/route.h"
#include "events/source.h"
#include "events/write/sched.h"
#include "events/write/scratch.h"
#include "events/write/syscall.h"

static int events_setup(struct pbtrace_instance *instance)
{
	return pbt_bundle_define(instance) ?: pbt_scratch_start();
}

static void events_stop(struct pbtrace_instance *instance)
{
	pbt_pause_note(instance->context);
}

static void events_destroy(struct pbtrace_instance *instance)
{
	pbt_scratch_stop();
}

/* A switch is never nested in another event, and a nested waking can be ordinary. */
static int events_create_state(struct pbtrace_writer *w)
{
	if (w->level)
		return 0;
	return pbt_compact_create(&pbt_bundle(w)->compact, w->ring->chunk_size,
				  cpu_to_node(w->cpu));
}

static void events_delete_state(struct pbtrace_writer *w)
{
	pbt_compact_destroy(&pbt_bundle(w)->compact);
}

static void events_begin_chunk(struct pbtrace_writer *w)
{
	pbt_bundle_begin_chunk(w);
	pbt_sched_close_gap(w);
}

static void events_end_chunk(struct pbtrace_writer *w)
{
	pbt_bundle_end_chunk(w);
	pbt_sched_notice_offline(w);
}

struct pbtrace_source pbt_events_source = {
	.enabled		= STATIC_KEY_FALSE_INIT,
	.name			= "events",
	.state_size		= sizeof(struct pbt_bundle),
	.intern_slots		= 1,
	.setup			= events_setup,
	.stop			= events_stop,
	.destroy		= events_destroy,
	.create_state		= events_create_state,
	.delete_state		= events_delete_state,
	.create_incremental	= events_begin_chunk,
	.delete_incremental	= events_end_chunk,
};

int __init pbt_events_init(void)
{
	int err;

	pbt_source_init(&pbt_events_source);
	pbt_routes_init();
	pbt_compiled_init();
	err = pbt_bundles_init();
	if (err)
		goto layouts;
	err = pbt_syscalls_init();
	if (err)
		goto bundles;
	err = pbt_general_init();
	if (err)
		goto syscalls;
	err = pbt_marker_init();
	if (!err)
		return 0;

	pbt_general_exit();
syscalls:
	pbt_syscalls_exit();
bundles:
	pbt_bundles_exit();
layouts:
	pbt_layouts_exit();
	return err;
}

void pbt_events_exit(void)
{
	pbt_marker_exit();
	pbt_general_exit();
	pbt_syscalls_exit();
	pbt_bundles_exit();
	pbt_layouts_exit();
	pbt_tracefs_exit();
}
