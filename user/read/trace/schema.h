/* SPDX-License-Identifier: GPL-2.0 */
/* The types of a trace's events, and its kernel symbols. */
#ifndef PBTRACE_READ_SCHEMA_H
#define PBTRACE_READ_SCHEMA_H

#include "common/map.h"
#include "read/base/pool.h"
#include "read/trace/wire.h"

/* Numbers from here up are the reader's own, for what the file does not hold as an FtraceEvent. */
#define SYNTHETIC_FIRST (1U << 24)

struct schema {
	struct pool pool;
	struct event_type **types;	/* by id */
	uint32_t nr_types;
	struct map by_number;
	struct map symbols;
};

struct event_type *schema_add(struct schema *schema, uint32_t number);

/* The type of @number, which has no fields until something defines it. */
static inline struct event_type *schema_type(struct schema *schema, uint32_t number)
{
	return map_get(&schema->by_number, number) ?: schema_add(schema, number);
}

/* One of <pbtrace/perfetto_events.h>. */
struct event_type *schema_builtin(struct schema *schema, const char *name);

/* As in Perfetto, the first definition of a type or a symbol stays. */
void schema_describe(struct schema *schema, struct pb_span descriptor);
void schema_add_symbol(struct schema *schema, struct pb_span entry);

/* Whether any event of the trace has @role. */
bool schema_has(const struct schema *schema, enum event_role role);

void schema_free(struct schema *schema);

/* The number of the field called @name, or 0. */
unsigned int type_field(const struct event_type *type, const char *name);

#endif
