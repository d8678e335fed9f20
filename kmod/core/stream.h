/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_STREAM_H
#define PBT_STREAM_H

#include "core/writer.h"

void pbt_stream_finish(struct pbtrace_writer *w);

/* Begins an event on one instance, or counts it as lost. With preemption disabled. */
static __always_inline struct pbtrace_writer *pbt_stream_enter(struct pbt_instance *instance)
{
	struct pbtrace_writer *w = pbt_writer_get(instance);

	if (likely(w)) {
		if (pbt_writer_fits(w, w->wanted) || pbt_writer_refill(w)) {
			w->event_start = w->pos;
			w->origin = (unsigned long)w->pos;
			return w;
		}
	}
	/* Before the release, so that a session which has stopped has its final counts. */
	pbt_writer_lose(instance);
	if (w)
		pbt_writer_release(w);
	return NULL;
}

static __always_inline void pbt_stream_leave(struct pbtrace_writer *w)
{
	if (unlikely(w->unfinished))
		pbt_stream_finish(w);
	else if (w->pos != w->event_start)
		pbt_writer_count(w);
	pbt_writer_release(w);
}

#endif
