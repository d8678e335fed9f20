/* SPDX-License-Identifier: GPL-2.0 */
/* The inline encoder of the raw_syscalls group. */
#include "events/route/inline.h"
#include "events/write/syscall.h"

static __always_inline unsigned int pbt_write_call(const struct pbt_route *route, bool enter,
						   struct pbt_class class, const void *record,
						   const char *id_name, const char *values_name)
{
	const size_t max = enter ? PBT_SYS_ENTER_MAX : PBT_SYS_EXIT_MAX;
	struct pbt_field keys[PBT_KEY_VALUES + 1] = {};
	struct pbt_open_event event;
	struct pbtrace_writer *w;
	pid_t pid = current->pid;
	u64 id;

	if (class.nr_fields != 2 || !pbt_find_key(class, id_name, &keys[PBT_KEY_ID]) ||
	    !pbt_find_key(class, values_name, &keys[PBT_KEY_VALUES]) ||
	    !pbt_syscall_keys_fit(keys, enter))
		return 0;
	id = pbt_value(&keys[PBT_KEY_ID], record);
	if (!pbt_syscall_plain(id) || unlikely(current->tgid == READ_ONCE(*route->recorder)))
		return 0;
	w = pbt_bundle_try(route->writers, max, pid);
	if (!w)
		return 0;
	event = pbt_event_open(w, max, pbt_bundle_now(w), pid);
	pbt_commit(route, w, max, event,
		   pbt_put_syscall(event.payload, enter, id, record + keys[PBT_KEY_VALUES].offset,
				   enter ? pbt_syscalls[id] : 1));
	return PBT_ALL_SERVED;
}

static __always_inline unsigned int pbt_write(const struct pbt_route *route, struct pbt_class class,
					      const char *group, const char *name,
					      const struct pbt_schema *schema, const void *record)
{
	if (pbt_same(name, "sys_enter"))
		return pbt_write_call(route, true, class, record, PBT_SYS_ENTER_KEYS);
	if (pbt_same(name, "sys_exit"))
		return pbt_write_call(route, false, class, record, PBT_SYS_EXIT_KEYS);
	return 0;
}

#define pbt_write pbt_write
