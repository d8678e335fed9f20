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

/* Possible for an event of plain fields that all go into one message. */
static __always_inline struct pbt_plan pbt_plan(struct pbt_class class, const char *group,
						const struct pbt_schema *schema)
{
	bool usable = pbt_schema_usable(schema, group), keeps_all = usable, dynamic = false;
	struct pbt_plan plan = { class.nr_fields <= PF_DESCRIBED_FIELDS_MAX, false, 5 };

	if (!plan.possible)
		return plan;
	pbt_for_each_field(class, i, offset) {
		struct pbt_field field = pbt_next_field(&class.fields[i], &offset);

		plan.possible &= field.kind <= PBT_TEXT;
		keeps_all = keeps_all && pbt_schema_keeps(schema, &field);
		dynamic |= field.place != PBT_INLINE;
		plan.max += field.kind == PBT_TEXT ? PBT_TEXT_OVERHEAD + field.size :
			    field.size <= 4 && !field.is_signed ? 7 : PBT_NUMBER_MAX - (i < 15);
	}
	plan.max += dynamic ? PBT_STACK_DATA_MAX : 0;
	plan.native = usable && pbt_schema_preferred(schema, keeps_all);
	plan.possible &= !plan.native || keeps_all;
	return plan;
}

static __always_inline u8 *pbt_put_fields(u8 *p, struct pbt_class class,
					  const struct pbt_schema *native, const void *record)
{
	pbt_for_each_field(class, i, offset) {
		struct pbt_field field = pbt_next_field(&class.fields[i], &offset);
		const struct pbt_schema_field *place =
			native ? pbt_schema_place(native, &field) : NULL;
		enum pf_type type = place ? place->type : pbt_described_type(&field);
		u32 number = place ? place->number : i + 1;

		if (field.kind == PBT_TEXT) {
			u8 *text = pb_open(p, number, pbt_width(field.size));

			/* The record's dynamic part is zeroed, and ends with a spare word. */
			p = pbt_copy_text(text, pbt_contents(&field, record),
					  field.place != PBT_INLINE);
			pb_close(text, p, pbt_width(field.size));
		} else {
			p = pbt_put_number(p, number, type, &field, record);
		}
	}
	return p;
}

/* What a probe knows when it is compiled. */
struct pbt_probe {
	struct pbt_class class;
	const char *group, *name;
	const struct pbt_schema *schema;
	bool dynamic;
};

/* What it carries from before the record is filled to after. */
struct pbt_hold {
	struct pbtrace_writer *writer;
	struct pbt_open_event event;
	unsigned long row;
};

/*
 * A probe claims the writer, then runs pbt_begin(), the kernel's code that fills
 * the record, and pbt_finish(), which releases the writer and enables preemption.
 * Either may fail instead, and leave the event to the table-driven path. The more
 * that begin does, the sooner the arguments for that path are dead, and the fewer
 * registers are saved. Its @preview is filled for CompactSched alone, and the
 * compiler keeps only what begin reads.
 */
static __always_inline bool pbt_begin_ordinary(const struct pbt_route *route,
					       struct pbt_probe probe, struct pbt_hold *hold,
					       const void *preview)
{
	const struct pbt_plan plan = pbt_plan(probe.class, probe.group, probe.schema);

	return plan.possible && pbt_event_try_open(hold->writer, plan.max, &hold->event);
}

/* Ends an event in the first plain subscriber's writer, and serves the others. */
static __always_inline bool pbt_commit(const struct pbt_route *route, struct pbt_hold hold,
				       size_t max, u8 *end)
{
	pbt_event_close(hold.writer, max, hold.event, end);
	pbt_writer_count(hold.writer);
	if (pbt_route_shared(route)) {
		pbt_route_share(route, hold.writer, hold.event.payload);
		return true;
	}
	pbt_writer_release(hold.writer);
	preempt_enable_notrace();
	return true;
}

static __always_inline bool pbt_finish_ordinary(const struct pbt_route *route,
						struct pbt_probe probe, struct pbt_hold hold,
						const void *record)
{
	const struct pbt_plan plan = pbt_plan(probe.class, probe.group, probe.schema);
	const unsigned int width = pbt_width(plan.max);
	u8 *payload, *end;

	if (plan.native)
		payload = pb_open(hold.event.payload, probe.schema->number, width);
	else
		payload = pb_put_raw(hold.event.payload, &route->payload_tag, 4) - 1 + width;
	end = pbt_put_fields(payload, probe.class, plan.native ? probe.schema : NULL, record);
	pb_close(payload, end, width);
	return pbt_commit(route, hold, plan.max, end);
}

/* A memset() of this size would become "rep stos", which takes 30 cycles to start. */
static __always_inline void pbt_zero(u64 *words, size_t size)
{
	pbt_for_unrolled(i, size / sizeof(*words))
		words[i] = 0;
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
