// SPDX-License-Identifier: GPL-2.0
/* Chooses the messages that an event becomes, and describes them. */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/slab.h>
#include <pbtrace/source.h>
#include <pbtrace/messages.h>

#include "events/format/layout.h"
#include "events/format/schema.h"
#include "events/format/text.h"
#include "events/format/value.h"

/* The payload's own tag and size, and those of "more". */
#define PAYLOAD_OVERHEAD (5 + PBT_TEXT_OVERHEAD)

static const struct pbt_schema *const schemas[] = {
#define PF_EVENT(group, name, number, use, fields) &pbt_schema_##name,
#include <pbtrace/perfetto_events.h>
#undef PF_EVENT
};

/* A number keeps its meaning for as long as a file may hold it. Under pbt_config_lock. */
struct taken_number {
	struct hlist_node node;
	u32 number;
	u64 identity;
};

static DEFINE_HASHTABLE(taken_numbers, 8);

static struct taken_number *find_taken(u32 number)
{
	struct taken_number *taken;

	hash_for_each_possible(taken_numbers, taken, node, number)
		if (taken->number == number)
			return taken;
	return NULL;
}

/* Hashing gives an event the same number in other files too, so they can be joined. */
static int number_for(const void *description, size_t size)
{
	u64 identity = pbtrace_hash(description, size);
	u32 hash = jhash(description, size, 0);

	for (u32 i = 0; i < PF_DESCRIBED_COUNT; i++) {
		u32 number = PF_DESCRIBED_FIRST + (hash + i) % (PF_DESCRIBED_COUNT - 1);
		struct taken_number *taken = find_taken(number);

		if (!taken) {
			taken = kmalloc(sizeof(*taken), GFP_KERNEL);
			if (!taken)
				return -ENOMEM;
			*taken = (struct taken_number){ .number = number, .identity = identity };
			hash_add(taken_numbers, &taken->node, number);
		}
		if (taken->identity == identity)
			return number;
	}
	return -ENOSPC;
}

void pbt_layouts_exit(void)
{
	struct taken_number *taken;
	struct hlist_node *next;
	int bucket;

	hash_for_each_safe(taken_numbers, bucket, next, taken, node)
		kfree(taken);
}

const struct pbt_field *pbt_format_field(const struct pbt_format *format, const char *name)
{
	for (unsigned int i = 0; i < format->nr_fields; i++)
		if (!strcmp(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}

static struct pbt_layout *layout_alloc(const struct pbt_format *format)
{
	struct pbt_layout *layout;

	layout = kzalloc(struct_size(layout, columns, format->nr_fields), GFP_KERNEL);
	if (layout)
		layout->fixed_max = PAYLOAD_OVERHEAD;
	return layout;
}

void pbt_layout_free(struct pbt_layout *layout)
{
	if (layout)
		kfree(layout->descriptor);
	kfree(layout);
}

static void set_number(struct pbt_layout *layout, u32 number)
{
	layout->tag_size = pb_put_tag(layout->tag, number, PB_BYTES) - layout->tag;
}

static void add_column(struct pbt_layout *layout, const struct pbt_field *field, u8 number, u8 type)
{
	layout->columns[layout->nr_columns] = (struct pbt_column){ *field, number, type };
	pbt_text_prepare(&layout->columns[layout->nr_columns].field);
	pbt_column_find_shortcut(&layout->columns[layout->nr_columns++]);
	if (type != PF_TYPE_STRING)
		layout->fixed_max += PBT_NUMBER_MAX;
	else if (field->place == PBT_INLINE)
		layout->fixed_max += pbt_text_max(field, NULL);
	else if (!layout->nr_varying++)
		layout->first_varying = layout->nr_columns - 1;
	if (type == PF_TYPE_STRING)
		layout->fixed_max += number ? PBT_TEXT_OVERHEAD : strlen(field->name) + 2;
}

static void describe_message(struct pb_buffer *b, const struct pbt_layout *layout,
			     const char *name)
{
	u8 *message = pb_begin(b, PF_DESCRIPTOR_MESSAGE);

	pb_add_string(b, PF_MESSAGE_NAME, name);
	for (unsigned int i = 0; i < layout->nr_columns; i++) {
		const struct pbt_column *column = &layout->columns[i];

		if (!column->number) {
			pf_describe_field(b, "more", PF_DESCRIBED_FIELDS_MAX, PF_TYPE_STRING, NULL);
			break;
		}
		pf_describe_field(b, column->field.name, column->number, column->type,
				  column->field.kind == PBT_DEV ? "dev_t" : NULL);
	}
	pb_end(b, message);
}

static int describe(struct pbt_layout *layout, const char *group, const char *name)
{
	struct pb_buffer b = pb_buffer(kmalloc(SZ_4K, GFP_KERNEL), SZ_4K);
	u8 *packet, *bundle, *descriptor;
	int number;

	if (!b.start)
		return -ENOMEM;
	packet = pb_begin(&b, PF_TRACE_PACKET);
	bundle = pb_begin(&b, PF_PACKET_FTRACE_EVENTS);
	pb_add_uint(&b, PF_BUNDLE_CPU, 0);
	descriptor = pb_begin(&b, PF_BUNDLE_DESCRIPTOR);
	pb_add_string(&b, PF_DESCRIPTOR_GROUP, group);
	describe_message(&b, layout, name);
	number = number_for(descriptor, b.pos - descriptor);
	pb_add_uint(&b, PF_DESCRIPTOR_EVENT_ID, number);
	pb_end(&b, descriptor);
	pb_end(&b, bundle);
	pb_end(&b, packet);

	set_number(layout, max(number, 0));
	layout->descriptor_size = pb_buffer_size(&b);
	layout->descriptor = kmemdup(b.start, layout->descriptor_size, GFP_KERNEL);
	kfree(b.start);
	return b.overflow ? -E2BIG : !layout->descriptor ? -ENOMEM : min(number, 0);
}

static unsigned int count_unkept(const struct pbt_format *format, const struct pbt_schema *schema)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < format->nr_fields; i++)
		count += !schema || !pbt_schema_keeps(schema, &format->fields[i]);
	return count;
}

/* Perfetto shows no group, so a function's two probes need names of their own. */
static const char *name_suffix(const struct pbt_format *format, bool extra)
{
	return extra ? "_extra" : !strcmp(format->group, "kretprobe") ? "_return" : "";
}

/* Of the fields that @beside does not keep; of all, if that is NULL. */
static struct pbt_layout *layout_described(const struct pbt_format *format,
					   const struct pbt_schema *beside)
{
	char *name = kasprintf(GFP_KERNEL, "%s%s", format->name, name_suffix(format, beside));
	bool crowded = count_unkept(format, beside) > PF_DESCRIBED_FIELDS_MAX;
	struct pbt_layout *layout = layout_alloc(format);
	int err = -ENOMEM;

	for (unsigned int i = 0; layout && i < format->nr_fields; i++) {
		const struct pbt_field *field = &format->fields[i];
		unsigned int number = layout->nr_columns + 1;

		if (beside && pbt_schema_keeps(beside, field))
			continue;
		if (crowded && number >= PF_DESCRIBED_FIELDS_MAX)
			add_column(layout, field, 0, PF_TYPE_STRING);
		else
			add_column(layout, field, number, pbt_described_type(field));
	}
	if (layout && name)
		err = describe(layout, format->group, name);
	kfree(name);
	if (err)
		pbt_layout_free(layout);
	return err ? ERR_PTR(err) : layout;
}

struct pbt_layout *pbt_layout_described(const struct pbt_format *format)
{
	return layout_described(format, NULL);
}

static struct pbt_layout *layout_native(const struct pbt_format *format,
					const struct pbt_schema *schema)
{
	struct pbt_layout *layout = layout_alloc(format);

	if (!layout)
		return ERR_PTR(-ENOMEM);
	set_number(layout, schema->number);
	for (unsigned int i = 0; i < format->nr_fields; i++) {
		const struct pbt_schema_field *place = pbt_schema_place(schema, &format->fields[i]);

		if (place)
			add_column(layout, &format->fields[i], place->number, place->type);
	}
	return layout;
}

static const struct pbt_schema *schema_for(const struct pbt_format *format)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(schemas); i++)
		if (!strcmp(schemas[i]->name, format->name))
			return pbt_schema_usable(schemas[i], format->group) ? schemas[i] : NULL;
	return NULL;
}

/* @extra is for the fields that Perfetto's message lacks, where a track needs that message. */
int pbt_layouts_create(const struct pbt_format *format, struct pbt_layout **main,
		       struct pbt_layout **extra)
{
	const struct pbt_schema *schema = schema_for(format);
	bool lossy = count_unkept(format, schema);
	bool native = schema && pbt_schema_preferred(schema, !lossy);
	struct pbt_layout *first, *second = NULL;

	first = native ? layout_native(format, schema) : layout_described(format, NULL);
	if (IS_ERR(first))
		return PTR_ERR(first);
	if (native && lossy)
		second = layout_described(format, schema);
	if (IS_ERR(second)) {
		pbt_layout_free(first);
		return PTR_ERR(second);
	}
	*main = first;
	*extra = second;
	return 0;
}

int pbt_layout_define(const struct pbt_layout *layout, struct pbtrace_instance *instance)
{
	if (!layout || !layout->descriptor_size)
		return 0;
	return pbtrace_define(instance, layout->descriptor, layout->descriptor_size);
}
