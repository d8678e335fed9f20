/* SPDX-License-Identifier: GPL-2.0 */
/* The inline encoder of the sched group. */
#include "events/route/inline.h"
#include "events/write/sched.h"

static __always_inline bool pbt_find_row_keys(struct pbt_class class, struct pbt_field *keys,
					      const char *const *names)
{
	return pbt_find_key(class, names[PBT_KEY_NAME], &keys[PBT_KEY_NAME]) &&
	       pbt_find_key(class, names[PBT_KEY_PID], &keys[PBT_KEY_PID]) &&
	       pbt_find_key(class, names[PBT_KEY_PRIO], &keys[PBT_KEY_PRIO]) &&
	       pbt_find_key(class, names[PBT_KEY_DETAIL], &keys[PBT_KEY_DETAIL]) &&
	       pbt_sched_keys_fit(keys);
}

static __always_inline bool pbt_is_row(struct pbt_probe probe)
{
	return (pbt_same(probe.name, "sched_switch") || pbt_same(probe.name, "sched_waking")) &&
	       !probe.dynamic;
}

static __always_inline enum pbt_compact_kind pbt_row_kind(struct pbt_probe probe)
{
	return pbt_same(probe.name, "sched_switch") ? PBT_SWITCHES : PBT_WAKINGS;
}

/* False if this kernel's event has other fields than CompactSched takes. */
static __always_inline bool pbt_make_row(struct pbt_probe probe, const void *record,
					 struct pbt_compact_row *row)
{
	static const char *const names[PBT_COMPACT_KINDS][PBT_KEYS_MAX] = {
		[PBT_SWITCHES] = { PBT_SWITCH_KEYS }, [PBT_WAKINGS] = { PBT_WAKING_KEYS },
	};
	struct pbt_field keys[PBT_KEY_DETAIL + 1] = {};

	if (!pbt_plan(probe.class, probe.group, probe.schema).native ||
	    !pbt_find_row_keys(probe.class, keys, names[pbt_row_kind(probe)]))
		return false;
	*row = pbt_sched_row(pbt_row_kind(probe), keys, record);
	return true;
}

static __always_inline void pbt_finish_row(struct pbt_probe probe, struct pbt_hold hold,
					   const struct pbt_compact_row *row)
{
	pbt_compact_finish(&pbt_bundle(hold.writer)->compact, pbt_row_kind(probe), hold.row, row);
	pbt_writer_count(hold.writer);
	pbt_writer_release(hold.writer);
}

static __always_inline bool pbt_begin(const struct pbt_route *route, struct pbt_probe probe,
				      struct pbt_hold *hold, const void *preview)
{
	struct pbt_compact_row row;

	if (pbt_is_row(probe))
		return pbt_make_row(probe, preview, &row) &&
		       pbt_sched_begin_row(hold->writer, pbt_row_kind(probe), &row, NULL,
					   &hold->row);
	/* These are about another thread, which may have to be named first. */
	return !pbt_starts(probe.name, "sched_wak") && !pbt_same(probe.name, "sched_switch") &&
	       pbt_begin_ordinary(route, probe, hold, preview);
}

static __always_inline bool pbt_finish(const struct pbt_route *route, struct pbt_probe probe,
				       struct pbt_hold hold, const void *record)
{
	struct pbt_compact_row row = {};

	if (!pbt_is_row(probe))
		return pbt_finish_ordinary(route, probe, hold, record);
	pbt_make_row(probe, record, &row);
	pbt_finish_row(probe, hold, &row);
	preempt_enable_notrace();
	return true;
}

/*
 * A row is no bytes to copy, so each of several subscribers gets it added. Returns
 * the first that needs the table-driven path, or NULL if all are served.
 */
static __always_inline const struct pbt_branch *
pbt_share_row(const struct pbt_route *route, struct pbt_probe probe, const void *record)
{
	const struct pbt_branch *to = route->to, *end = to + route->nr_plain;
	struct pbt_compact_row row;
	u64 now;

	/* A coarse clock is made distinct by each writer for itself. */
	if (!pbt_make_row(probe, record, &row) || !pbt_try_now(&now))
		return to;
	do {
		struct pbt_hold hold = { this_cpu_read(*to->writers) };

		if (!pbt_writer_claim(hold.writer))
			return to;
		if (!pbt_sched_begin_row(hold.writer, pbt_row_kind(probe), &row, &now, &hold.row)) {
			pbt_writer_release(hold.writer);
			return to;
		}
		pbt_finish_row(probe, hold, &row);
	} while (++to < end);
	return NULL;
}

#define PBT_OWN_ENCODER
#define PBT_SHARES_ROWS
