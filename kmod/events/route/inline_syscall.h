/* SPDX-License-Identifier: GPL-2.0 */
/* The inline encoder of the raw_syscalls group. */
#include "events/route/inline.h"
#include "events/write/syscall.h"

static __always_inline bool pbt_is_enter(struct pbt_probe probe)
{
	return pbt_same(probe.name, "sys_enter");
}

static __always_inline size_t pbt_call_max(struct pbt_probe probe)
{
	return pbt_is_enter(probe) ? PBT_SYS_ENTER_MAX : PBT_SYS_EXIT_MAX;
}

static __always_inline bool pbt_find_call_keys(struct pbt_probe probe, struct pbt_field *keys)
{
	static const char *const both[][2] = { { PBT_SYS_EXIT_KEYS }, { PBT_SYS_ENTER_KEYS } };
	const char *const *names = both[pbt_is_enter(probe)];

	return probe.class.nr_fields == 2 &&
	       pbt_find_key(probe.class, names[PBT_KEY_ID], &keys[PBT_KEY_ID]) &&
	       pbt_find_key(probe.class, names[PBT_KEY_VALUES], &keys[PBT_KEY_VALUES]) &&
	       pbt_syscall_keys_fit(keys, pbt_is_enter(probe));
}

static __always_inline bool pbt_begin(const struct pbt_route *route, struct pbt_probe probe,
				      struct pbt_hold *hold, const void *preview)
{
	/* Either recorder will do while one takes over from another. */
	return likely(!pbt_in_32bit_call() && current->tgid != data_race(*route->recorder)) &&
	       pbt_event_try_open(hold->writer, pbt_call_max(probe), &hold->event);
}

static __always_inline bool pbt_finish(const struct pbt_route *route, struct pbt_probe probe,
				       struct pbt_hold hold, const void *record)
{
	struct pbt_field keys[PBT_KEY_VALUES + 1] = {};
	u64 id = pbt_find_call_keys(probe, keys) ? pbt_value(&keys[PBT_KEY_ID], record) : U64_MAX;
	/* Above the most arguments, it takes a path. */
	unsigned int count = likely(id < PBT_SYSCALLS) ? pbt_syscalls[id] : U8_MAX;

	if (IS_ENABLED(CONFIG_ARM64) && !pbt_is_enter(probe) && pbt_may_end_exec(id))
		return false;
	if (unlikely(count > PBT_SYSCALL_ARGS) &&
	    (pbt_is_enter(probe) || count == U8_MAX || pbt_may_end_exec(id) ||
	     READ_ONCE(*pbt_unread_path())))
		return false;
	return pbt_commit(route, hold, pbt_call_max(probe),
			  pbt_put_syscall(hold.event.payload, pbt_is_enter(probe), id,
					  record + keys[PBT_KEY_VALUES].offset,
					  pbt_is_enter(probe) ? count : 1));
}

#define PBT_OWN_ENCODER
