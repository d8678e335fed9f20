/* SPDX-License-Identifier: GPL-2.0 */
/* Whether Perfetto's own message for an event can hold the event's fields. */
#ifndef PBT_SCHEMA_H
#define PBT_SCHEMA_H

#include <pbtrace/perfetto.h>

#include "events/format/field.h"

/* Only a loop that is unrolled can fold. */
#define pbt_unrolled _Pragma("GCC unroll 32")
#define pbt_for_unrolled(i, count) pbt_unrolled for (unsigned int i = 0; i < (count); i++)

struct pbt_schema_field {
	const char *name;
	u8 number, type;
};

/* All zero for an event that Perfetto does not know. */
struct pbt_schema {
	const char *group, *name;
	u16 number;
	bool draws_tracks;
	u8 nr_fields;
	const struct pbt_schema_field *fields;
};

#define PF_TYPE_DEV	PF_TYPE_UINT64
#define PBT_USE_TRACK	true
#define PBT_USE_LIST	false
#define PF(name, number, type) { #name, number, PF_TYPE_##type },
#define PF_EVENT(group, name, number, use, fields)					\
	static const struct pbt_schema_field pbt_schema_fields_##name[] = { fields };	\
	static const struct pbt_schema pbt_schema_##name __maybe_unused = {		\
		#group, #name, number, PBT_USE_##use,					\
		sizeof(pbt_schema_fields_##name) / sizeof(struct pbt_schema_field),	\
		pbt_schema_fields_##name,						\
	};
#include <pbtrace/perfetto_events.h>
#undef PF_EVENT
#undef PF

/* Perfetto pairs block_io_start and block_io_done as a stack, which overlaps break. */
static __always_inline bool pbt_schema_usable(const struct pbt_schema *schema, const char *group)
{
	return schema->number && pbt_same(schema->group, group) &&
	       !pbt_starts(schema->name, "block_io_");
}

/* Where the field goes in Perfetto's message, whole or not; or NULL. */
static __always_inline const struct pbt_schema_field *
pbt_schema_place(const struct pbt_schema *schema, const struct pbt_field *field)
{
	const struct pbt_schema_field *found = NULL;

	pbt_for_unrolled(i, schema->nr_fields)
		if (pbt_same(schema->fields[i].name, field->name))
			found = &schema->fields[i];
	if (!found || found->type == PF_TYPE_BYTES)
		return NULL;
	if (found->type == PF_TYPE_STRING)
		return pbt_is_text(field) ? found : NULL;
	/* It takes an IPv4 address as one integer. */
	return field->place == PBT_INLINE && pbt_is_word_size(field->size) ? found : NULL;
}

static __always_inline bool pbt_schema_keeps(const struct pbt_schema *schema,
					     const struct pbt_field *field)
{
	const struct pbt_schema_field *place = pbt_schema_place(schema, field);

	if (!place || place->type == PF_TYPE_STRING)
		return place;
	return pbt_is_number(field) &&
	       (field->size <= 4 || place->type == PF_TYPE_INT64 || place->type == PF_TYPE_UINT64);
}

/* A track needs Perfetto's message, even if some fields must then go into an extra one. */
static __always_inline bool pbt_schema_preferred(const struct pbt_schema *schema, bool keeps_all)
{
	return keeps_all || schema->draws_tracks;
}

#endif
