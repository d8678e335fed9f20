/* SPDX-License-Identifier: GPL-2.0 */
/* The inline encoder of the sched group. */
#include "events/route/inline.h"
#include "events/write/sched.h"

/* A session that cannot take the row as it is gets the record. */
static __always_inline unsigned int pbt_write_row(const struct pbt_route *route,
						  enum pbt_compact_kind kind,
						  struct pbt_class class, const void *record,
						  const char *name, const char *pid,
						  const char *prio, const char *detail, ...)
{
	struct pbt_field keys[PBT_KEY_DETAIL + 1] = {};
	struct pbt_compact_row row;

	if (!pbt_find_key(class, name, &keys[PBT_KEY_NAME]) ||
	    !pbt_find_key(class, pid, &keys[PBT_KEY_PID]) ||
	    !pbt_find_key(class, prio, &keys[PBT_KEY_PRIO]) ||
	    !pbt_find_key(class, detail, &keys[PBT_KEY_DETAIL]) || !pbt_sched_keys_fit(keys))
		return 0;
	row = pbt_sched_row(kind, keys, record);
	if (!pbt_sched_try(route->writers, kind, &row))
		return 0;
	if (!pbt_route_shared(route))
		return PBT_ALL_SERVED;
	return pbt_sched_share(route, kind, row.name.words[0], row.name.words[1],
			       (u64)row.prio << 32 | row.pid, (u64)row.flags << 32 | row.detail);
}

static __always_inline unsigned int pbt_write(const struct pbt_route *route, struct pbt_class class,
					      const char *group, const char *name,
					      const struct pbt_schema *schema, const void *record)
{
	if (pbt_same(name, "sched_switch"))
		return pbt_write_row(route, PBT_SWITCHES, class, record, PBT_SWITCH_KEYS);
	if (pbt_same(name, "sched_waking"))
		return pbt_write_row(route, PBT_WAKINGS, class, record, PBT_WAKING_KEYS);
	/* The thread that is woken may have to be named first. */
	if (pbt_starts(name, "sched_wak"))
		return 0;
	return pbt_write_ordinary(route, class, group, schema, record);
}

#define pbt_write pbt_write
