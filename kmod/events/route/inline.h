/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The encoder that a compiled probe has inline. Every argument but the route
 * and the record is constant, so the loops over fields fold into straight code.
 */
#ifndef PBT_INLINE_H
#define PBT_INLINE_H

#include "events/format/schema.h"
#include "events/route/compiled.h"
#include "events/route/route.h"
#include "events/write/bundle.h"

/* Larger records go to scratch memory and the table-driven encoder. */
#define PBT_STACK_RECORD_MAX	160
#define PBT_STACK_DATA_MAX	48

struct pbt_class {
	const struct trace_event_fields *fields;
	unsigned int nr_fields;
};

#define pbt_for_each_field(class, i, offset)						\
	pbt_unrolled									\
	for (unsigned int i = 0, offset = sizeof(struct trace_entry);			\
	     i < (class).nr_fields; i++)

struct pbt_plan {
	bool possible;
	bool native;
	size_t max;
};

/* The choice that pbt_layouts_create() makes, for the events that need no help. */
static __always_inline struct pbt_plan pbt_plan(struct pbt_class class, const char *group,
						const struct pbt_schema *schema)
{
	bool usable = pbt_schema_usable(schema, group), dynamic = false;
	struct pbt_plan plan = { class.nr_fields <= PF_DESCRIBED_FIELDS_MAX, usable, 5 };

	if (!plan.possible)
		return plan;
	pbt_for_each_field(class, i, offset) {
		struct pbt_field field = pbt_next_field(&class.fields[i], &offset);

		plan.possible &= field.kind <= PBT_TEXT;
		plan.native = plan.native && pbt_schema_keeps(schema, &field);
		dynamic |= field.place != PBT_INLINE;
		plan.max += field.kind == PBT_TEXT ? PBT_TEXT_OVERHEAD + field.size :
			    field.size <= 4 && !field.is_signed ? 7 : PBT_NUMBER_MAX - (i < 15);
	}
	plan.max += dynamic ? PBT_STACK_DATA_MAX : 0;
	plan.possible &= plan.native || !usable || !schema->draws_tracks;
	return plan;
}

static __always_inline u8 *pbt_put_fields(u8 *p, struct pbt_class class,
					  const struct pbt_schema *native, const void *record)
{
	pbt_for_each_field(class, i, offset) {
		struct pbt_field field = pbt_next_field(&class.fields[i], &offset);
		const struct pbt_schema_field *place = native ? pbt_schema_place(native, &field) : NULL;
		u32 number = place ? place->number : i + 1;

		if (field.kind == PBT_TEXT) {
			u8 *text = pb_open(p, number, pbt_width(field.size));

			/* The record's dynamic part is zeroed, and ends with a spare word. */
			p = pbt_copy_text(text, pbt_contents(&field, record),
					  field.place != PBT_INLINE);
			pb_close(text, p, pbt_width(field.size));
		} else {
			p = pbt_put_number(p, number, place ? place->type : pbt_described_type(&field),
					   &field, record);
		}
	}
	return p;
}

/* Ends an event in the first plain subscriber's writer, and serves the others. */
static __always_inline void pbt_commit(const struct pbt_route *route, struct pbtrace_writer *w,
				       size_t max, struct pbt_open_event event, u8 *end)
{
	pbt_event_close(w, max, event, end);
	pbt_writer_count(w);
	if (pbt_route_shared(route))
		pbt_route_share(route, event.payload, end - event.payload);
	pbt_writer_release(w);
}

/* Returns how many plain subscribers it served. The table-driven path does the rest. */
static __always_inline unsigned int
pbt_write_ordinary(const struct pbt_route *route, struct pbt_class class, const char *group,
		   const struct pbt_schema *schema, const void *record)
{
	const struct pbt_plan plan = pbt_plan(class, group, schema);
	const unsigned int width = pbt_width(plan.max);
	struct pbt_open_event event;
	struct pbtrace_writer *w;
	pid_t pid = current->pid;
	u8 *payload, *end;

	w = plan.possible ? pbt_bundle_try(route->writers, plan.max, pid) : NULL;
	if (!w)
		return 0;
	event = pbt_event_open(w, plan.max, pbt_bundle_now(w), pid);
	if (plan.native)
		payload = pb_open(event.payload, schema->number, width);
	else
		payload = pb_put_raw(event.payload, &route->payload_tag, 4) - 1 + width;
	end = pbt_put_fields(payload, class, plan.native ? schema : NULL, record);
	pb_close(payload, end, width);
	pbt_commit(route, w, plan.max, event, end);
	return PBT_ALL_SERVED;
}

/* Fills @key with the field called @name, if there is one. */
static __always_inline bool pbt_find_key(struct pbt_class class, const char *name,
					 struct pbt_field *key)
{
	bool found = false;

	pbt_for_each_field(class, i, offset) {
		struct pbt_field field = pbt_next_field(&class.fields[i], &offset);

		if (pbt_same(field.name, name)) {
			*key = field;
			found = true;
		}
	}
	return found;
}

#endif
