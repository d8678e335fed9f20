/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_COMPILED_H
#define PBT_COMPILED_H

#include <linux/trace_events.h>

#include "events/route/find.h"

/* An event whose probe was built from the kernel's header. */
struct pbt_compiled {
	const char *group, *name;
	const struct trace_event_fields *fields;	/* ends with an empty one */
	void *probe;
	bool needs_slab;
	struct tracepoint *tracepoint;
	struct list_head node;
};

/* Lays out the next field as the kernel does, starting from sizeof(struct trace_entry). */
static __always_inline struct pbt_field pbt_next_field(const struct trace_event_fields *declared,
						       unsigned int *offset)
{
	unsigned int at = ALIGN(*offset, declared->align);

	*offset = at + declared->size;
	return pbt_field(declared->type, declared->name, at, declared->size, declared->align,
			 declared->is_signed);
}

/* Those that this kernel has, group by group. Fixed once the module is loaded. */
extern struct list_head pbt_compiled_events;

/* Kbuild lists the event headers in PBT_GROUPS. */
#define PBT_GROUP(header) void pbt_group_##header(void);
PBT_GROUPS
#undef PBT_GROUP

struct tracepoint *pbt_find_tracepoint(const char *name);
unsigned long pbt_probe_caller(unsigned long return_address);
void pbt_compiled_add(struct pbt_compiled *compiled);
void pbt_compiled_init(void);
struct pbt_event *pbt_compiled_create(const char *group, const char *name);

#endif
