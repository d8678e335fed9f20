// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <pbtrace/perfetto_stacks.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/trace/schema.h"

/* A dev_t has no type of its own in protobuf. */
#define PF_TYPE_DEV 0

struct builtin_field {
	const char *name;
	uint8_t number;
	uint8_t type;
};

static const struct builtin {
	const char *group;
	const char *name;
	uint32_t number;
	const struct builtin_field *fields;
} builtins[] = {
#define PF(name, number, type) { #name, number, PF_TYPE_##type },
#define PF_EVENT(group, name, number, use, fields) \
	{ #group, #name, number, (const struct builtin_field[]){ fields {} } },
#include <pbtrace/perfetto_events.h>
	/* No mainline kernel has this one; the blocked source writes it. */
	PF_EVENT(sched, sched_blocked_reason, PF_EVENT_BLOCKED_REASON, 0,
		 PF(pid, PF_BLOCKED_PID, INT32) PF(caller, PF_BLOCKED_CALLER, UINT64)
		 PF(io_wait, PF_BLOCKED_IO_WAIT, UINT32))
};

static enum event_role role_of(const char *name)
{
	static const struct {
		const char *name;
		enum event_role role;
	} roles[] = {
		{ "sched_switch", ROLE_SWITCH }, { "sched_waking", ROLE_WAKING },
		{ "sched_wakeup", ROLE_WAKEUP }, { "sched_wakeup_new", ROLE_WAKEUP },
		{ "task_newtask", ROLE_BIRTH }, { "task_rename", ROLE_RENAME },
		{ "sched_process_free", ROLE_DEATH },
		{ "sys_enter", ROLE_SYS_ENTER }, { "sys_exit", ROLE_SYS_EXIT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (!strcmp(name, roles[i].name))
			return roles[i].role;
	return ROLE_NONE;
}

/* Perfetto's schema has only integers, so their meaning comes from their names. */
static enum field_style style_of(const char *event, const char *field)
{
	static const struct {
		const char *event;
		const char *field;
		enum field_style style;
	} styles[] = {
		{ "sched_switch", "prev_state", STYLE_TASK_STATE },
		{ "sys_@(enter|exit|path)", "id", STYLE_SYSCALL },
		{ "softirq_*", "vec", STYLE_SOFTIRQ },
		{ "*", "@(func|function|call_site|caller|ip|location|shrink)", STYLE_CODE },
		{ "*", "@(ptr|page|work|timer|hrtimer|shr|sk*addr|*flags|arg[0-5])", STYLE_HEX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++)
		if (!fnmatch(styles[i].event, event, FNM_EXTMATCH) &&
		    !fnmatch(styles[i].field, field, FNM_EXTMATCH))
			return styles[i].style;
	return STYLE_PLAIN;
}

static void define_field(struct event_type *type, unsigned int number, const char *name,
			 unsigned int wire_type)
{
	struct event_field *field = &type->fields[number];

	*field = (struct event_field){ name, wire_type, STYLE_PLAIN };
	if (wire_type == PF_TYPE_DEV)
		*field = (struct event_field){ name, PF_TYPE_UINT64, STYLE_DEVICE };
	else if (wire_type == PF_TYPE_FIXED64)
		field->style = STYLE_CODE;
	else if (!field_is_text(field) && !field_is_real(field))
		field->style = style_of(type->name, name);
}

static void define_builtin(struct event_type *type, const struct builtin *builtin)
{
	static const char * const args[] = { "arg0", "arg1", "arg2", "arg3", "arg4", "arg5" };

	type->group = builtin->group;
	type->name = builtin->name;
	type->role = role_of(builtin->name);
	type->defined = true;
	for (const struct builtin_field *field = builtin->fields; field->name; field++)
		define_field(type, field->number, field->name, field->type);
	for (size_t i = 0; type->role == ROLE_SYS_ENTER && i < ARRAY_SIZE(args); i++)
		define_field(type, SYSCALL_FIRST_ARG + i, args[i], PF_TYPE_UINT64);
}

struct event_type *schema_add(struct schema *schema, uint32_t number)
{
	struct event_type *type = pool_alloc(&schema->pool, sizeof(*type));
	char name[32];

	snprintf(name, sizeof(name), "unknown_%u", number);
	type->group = "";
	type->source = "";
	type->name = pool_name(&schema->pool, text_of(name));
	type->number = number;
	type->id = schema->nr_types;
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (builtins[i].number == number)
			define_builtin(type, &builtins[i]);

	schema->types = array_extend(schema->types, schema->nr_types, sizeof(type));
	schema->types[schema->nr_types++] = type;
	map_put(&schema->by_number, number, type);
	return type;
}

struct event_type *schema_builtin(struct schema *schema, const char *name)
{
	const struct builtin *builtin = builtins;

	while (strcmp(builtin->name, name))
		builtin++;
	return schema_type(schema, builtin->number);
}

/* Folds protobuf's other integer types into those that decode alike. */
static unsigned int described_type(struct pb_span field)
{
	uint64_t type = message_number(field, PF_FIELD_TYPE);

	switch (type) {
	case PF_TYPE_DOUBLE ... PF_TYPE_INT64:
	case PF_TYPE_INT32:
	case PF_TYPE_FIXED64:
	case PF_TYPE_STRING:
	case PF_TYPE_BYTES:
	case PF_TYPE_UINT32:
		return type;
	case PF_TYPE_SFIXED32:
		return PF_TYPE_INT32;
	case PF_TYPE_SFIXED64:
		return PF_TYPE_INT64;
	case PF_TYPE_SINT32:
	case PF_TYPE_SINT64:
		return PF_TYPE_SINT64;
	}
	if (text_is(message_text(field, PF_FIELD_TYPE_NAME), "dev_t"))
		return PF_TYPE_DEV;
	return PF_TYPE_UINT64;
}

static void describe_field(struct schema *schema, struct event_type *type, struct pb_span field)
{
	uint64_t number = message_number(field, PF_FIELD_NUMBER);

	if (number && number < FIELD_SLOTS && !type->fields[number].name)
		define_field(type, number,
			     pool_name(&schema->pool, message_text(field, PF_FIELD_NAME)),
			     described_type(field));
}

void schema_describe(struct schema *schema, struct pb_span descriptor)
{
	struct pb_span message = pb_find_field(descriptor, PF_DESCRIPTOR_MESSAGE).bytes;
	uint64_t number = message_number(descriptor, PF_DESCRIPTOR_EVENT_ID);
	struct event_type *type;
	struct pb_field field;

	if (number < PF_DESCRIBED_FIRST || number >= SYNTHETIC_FIRST)
		return;
	type = schema_type(schema, number);
	if (type->defined)
		return;
	type->defined = true;
	type->group = pool_name(&schema->pool, message_text(descriptor, PF_DESCRIPTOR_GROUP));
	type->name = pool_name(&schema->pool, message_text(message, PF_MESSAGE_NAME));
	for_each_pb_field(field, message)
		if (field.number == PF_MESSAGE_FIELD)
			describe_field(schema, type, field.bytes);
}

void schema_add_symbol(struct schema *schema, struct pb_span entry)
{
	uint64_t id = message_number(entry, PF_ENTRY_IID);

	if (!map_get(&schema->symbols, id))
		map_put(&schema->symbols, id,
			pool_name(&schema->pool, message_text(entry, PF_ENTRY_TEXT)));
}

bool schema_has(const struct schema *schema, enum event_role role)
{
	for (uint32_t id = 0; id < schema->nr_types; id++)
		if (schema->types[id]->role == role && schema->types[id]->occurs)
			return true;
	return false;
}

void schema_free(struct schema *schema)
{
	map_clear(&schema->by_number, NULL);
	map_clear(&schema->symbols, NULL);
	pool_free(&schema->pool);
	free(schema->types);
}

unsigned int type_field(const struct event_type *type, const char *name)
{
	for (unsigned int number = 1; number < FIELD_SLOTS; number++)
		if (type->fields[number].name && !strcmp(type->fields[number].name, name))
			return number;
	return 0;
}
