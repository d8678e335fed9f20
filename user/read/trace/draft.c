// SPDX-License-Identifier: GPL-2.0
/* Rewrites what is no FtraceEvent as one, in the spool, with a type made to measure. */
#include "read/trace/scan.h"

void draft_start(struct draft *draft, enum event_role role, struct text group, struct text name)
{
	draft->role = role;
	draft->group = group;
	draft->name = name;
	draft->source = text_of("");
	draft->cpu = NO_CPU;
	draft->pid = NO_PID;
	draft->nr_fields = 0;
}

static void draft_add(struct draft *draft, struct draft_field field)
{
	if (draft->nr_fields < PF_DESCRIBED_FIELDS_MAX)
		draft->fields[draft->nr_fields++] = field;
}

void draft_number(struct draft *draft, struct text name, enum pf_type type, uint64_t value)
{
	draft_add(draft, (struct draft_field){ name, type, { value } });
}

void draft_text(struct draft *draft, struct text name, struct text value)
{
	draft_add(draft, (struct draft_field){ name, PF_TYPE_STRING, { value.size, value.data } });
}

/* A collision would misname fields, and no worse: the merge checks each against its type. */
static uint64_t signature(const struct draft *draft)
{
	uint64_t hash = text_hash(text_hash(draft->role, draft->group), draft->name);

	if (draft->source.data != draft->group.data)
		hash = text_hash(hash, draft->source);
	for (unsigned int i = 0; i < draft->nr_fields; i++)
		hash = text_hash(hash, draft->fields[i].name) + draft->fields[i].type;
	return hash;
}

static struct event_type *make_type(struct schema *schema, const struct draft *draft)
{
	struct event_type *type = schema_add(schema, SYNTHETIC_FIRST + schema->nr_types);

	type->group = pool_name(&schema->pool, draft->group);
	type->name = pool_name(&schema->pool, draft->name);
	type->source = pool_name(&schema->pool, draft->source);
	type->role = draft->role;
	type->defined = true;
	type->occurs = true;
	for (unsigned int i = 0; i < draft->nr_fields; i++) {
		const struct draft_field *field = &draft->fields[i];

		type->fields[i + 1] = (struct event_field){
			pool_name(&schema->pool, field->name), field->type,
			field->type == PF_TYPE_FIXED64 ? STYLE_HEX : STYLE_PLAIN
		};
	}
	return type;
}

static const struct event_type *type_of(struct scan *scan, const struct draft *draft)
{
	uint64_t key = signature(draft);
	struct event_type *type = map_get(&scan->synthetic_types, key);

	if (!type && scan_has_room(scan)) {
		type = make_type(scan->schema, draft);
		map_put(&scan->synthetic_types, key, type);
	}
	return type;
}

static size_t encoded_size_max(const struct draft *draft)
{
	size_t size = (4 + draft->nr_fields) * PB_FIELD_MAX;

	for (unsigned int i = 0; i < draft->nr_fields; i++)
		if (draft->fields[i].value.text)
			size += draft->fields[i].value.number;
	return size;
}

static uint8_t *encode(uint8_t *p, const struct draft *draft, uint32_t number)
{
	uint8_t *event = pb_open(p, PF_BUNDLE_EVENT, PB_SIZE_MAX), *payload;

	p = pb_put_uint(event, PF_EVENT_TIMESTAMP, draft->time);
	if (draft->pid != NO_PID)
		p = pb_put_uint(p, PF_EVENT_PID, draft->pid);
	payload = pb_open(p, number, PB_SIZE_MAX);
	p = payload;
	for (unsigned int i = 0; i < draft->nr_fields; i++) {
		const struct field_value *value = &draft->fields[i].value;

		p = value->text ? pb_put_bytes(p, i + 1, value->text, value->number) :
				  pb_put_uint(p, i + 1, value->number);
	}
	pb_close(payload, p, PB_SIZE_MAX);
	pb_close(event, p, PB_SIZE_MAX);
	return p;
}

void draft_submit(struct scan *scan, const struct draft *draft)
{
	const struct event_type *type = type_of(scan, draft);
	struct run_index *index = scan->index;
	size_t size = encoded_size_max(draft);
	struct run piece = {
		.time = draft->time,
		.offset = spool_size(&index->spool),
		.origin = scan->packet_offset,
		.cpu = draft->cpu,
		.spooled = true,
	};

	if (!type)
		return;
	if (size > EVENT_MAX)
		return scan_stop(scan, scan->packet, "has an event over the limit of 4 MiB");
	spool_commit(&index->spool,
		     encode(spool_reserve(&index->spool, size), draft, type->number));
	piece.size = spool_size(&index->spool) - piece.offset;
	index_add(index, &piece);
}
