// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/ctf/class.h"
#include "read/ctf/stream.h"
#include "read/trace/label.h"

#define CLASSES_MAX	(32 << 20)

/* Besides the id of a named call. */
enum { CALL_UNKNOWN = SYSCALLS_MAX, CALL_COMPAT, CALL_NONE };

static bool matches(const char *glob, const char *name)
{
	return !fnmatch(glob, name, FNM_EXTMATCH);
}

static unsigned int call_of(const struct reader *reader, const struct event *event)
{
	uint64_t id = event_number(event, SYSCALL_ID);

	if (event->type->role != ROLE_SYS_ENTER && event->type->role != ROLE_SYS_EXIT)
		return CALL_NONE;
	if (syscall_label(reader, id))
		return id;
	return id / SYSCALL_COMPAT == 1 ? CALL_COMPAT : CALL_UNKNOWN;
}

static char *tracepoint_name(const struct event_type *type)
{
	/* The start of the kernel's name, and what LTTng has there. The first match holds. */
	static const struct {
		const char *group;
		const char *from;
		const char *to;
	} prefixes[] = {
		{ "irq", "softirq_", "irq_softirq_" },
		{ "irq_vectors", "", "x86_irq_vectors_" },
		{ "timer", "hrtimer_", "timer_hrtimer_" },
		{ "timer", "itimer_", "timer_itimer_" },
		{ "kmem", "kmem_", "kmem_" },
		{ "kmem", "", "kmem_" },
		{ "compaction", "mm_", "" },
		{ "vmscan", "mm_shrink_", "mm_vmscan_shrink_" },
		{ "net", "netif_", "net_if_" },
		{ "net", "napi_", "net_napi_" },
		{ "skb", "kfree_skb", "skb_kfree" },
		{ "skb", "consume_skb", "skb_consume" },
		{ "power", "power_", "power_" },
		{ "power", "", "power_" },
		{ "preemptirq", "", "preemptirq_" },
		{ "printk", "", "printk_" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = strlen(prefixes[i].from);

		if (!strcmp(type->group, prefixes[i].group) &&
		    !strncmp(type->name, prefixes[i].from, length))
			return format_text("%s%s", prefixes[i].to, type->name + length);
	}
	/* Analyses would take some of the switches for all of them. */
	if (!strcmp(type->name, "sched_switch") && type->role != ROLE_SWITCH)
		return format_text("sched_switch_filtered");
	return format_text("%s", *type->name ? type->name : "unnamed");
}

static char *class_name(const struct reader *reader, const struct event_type *type,
			unsigned int call)
{
	if (call != CALL_NONE)
		return format_text("%ssyscall_%s_%s", call == CALL_COMPAT ? "compat_" : "",
				   type->role == ROLE_SYS_ENTER ? "entry" : "exit",
				   syscall_label(reader, call) ?: "unknown");
	if (type->role == ROLE_THREAD)
		return format_text("lttng_statedump_process_state");
	if (type->role == ROLE_TRACK)
		return format_text("track_%s", type->name);
	if (type->role == ROLE_SAMPLE)
		return format_text("profile_%s", type->name);
	return tracepoint_name(type);
}

static enum column_encoding encoding_of(const struct event_type *type,
					const struct event_field *field)
{
	if (field->type == PF_TYPE_STRING)
		return !strcmp(type->group, "block") && !strcmp(field->name, "rwbs") ?
		       COLUMN_RWBS : COLUMN_STRING;
	if (field->type == PF_TYPE_BYTES)
		return COLUMN_HEX_STRING;
	if (field_is_real(field))
		return field->type == PF_TYPE_FLOAT ? COLUMN_FLOAT : COLUMN_DOUBLE;
	if (field->style == STYLE_DEVICE)
		return COLUMN_DEVICE;
	if (type->role != ROLE_TRACK && !strcmp(type->group, "sched") &&
	    matches("*prio", field->name))
		return COLUMN_PRIORITY;
	return field->type == PF_TYPE_INT32 || field->type == PF_TYPE_UINT32 ? COLUMN_INT32 :
									       COLUMN_INT64;
}

static struct ctf_column make_column(struct pool *pool, const struct event_type *type,
				     unsigned int number)
{
	const struct event_field *field = &type->fields[number];
	struct ctf_column column = {
		.name = field->name,
		.field = number,
		.encoding = encoding_of(type, field),
		.is_hex = field->style == STYLE_HEX || field->style == STYLE_CODE,
	};

	column.is_signed = field_is_signed(field) || column.encoding == COLUMN_PRIORITY;
	/* What the scheduler calls a pid is a thread's id. */
	if (type->role != ROLE_TRACK && !strcmp(type->group, "sched") &&
	    matches("?(prev_|next_|parent_|child_|old_)pid", field->name)) {
		char *name = pool_name(pool, text_of(field->name));

		name[strlen(name) - strlen("pid")] = 't';
		column.name = name;
	}
	return column;
}

static struct ctf_class *make_class(struct ctf_classes *classes, const struct event *event,
				    uint32_t fields, unsigned int call)
{
	size_t columns_size = (__builtin_popcount(fields) + 1) * sizeof(struct ctf_column);
	struct ctf_class *class = pool_alloc(&classes->pool, sizeof(*class) + columns_size);
	char *name = class_name(classes->reader, event->type, call);

	if (classes->pool.size > CLASSES_MAX)
		die("%s has too many kinds of event: their classes pass the limit of %d MiB",
		    classes->reader->input.name, CLASSES_MAX >> 20);
	class->name = pool_name(&classes->pool, text_of(name));
	free(name);
	class->id = classes->count;
	class->stream_class = stream_class_of(event->cpu);
	for_each_field(number, fields) {
		class->columns[class->nr_columns++] = make_column(&classes->pool, event->type,
								  number);
		if (field_is_text(&event->type->fields[number]))
			class->text_fields |= 1U << number;
	}
	/* Trace Compass insists on a status, and takes 0 for unknown. */
	if (event->type->role == ROLE_THREAD)
		class->columns[class->nr_columns++] = (struct ctf_column){ "status" };

	classes->all = array_extend(classes->all, classes->count, sizeof(class));
	classes->all[classes->count++] = class;
	return class;
}

const struct ctf_class *class_of(struct ctf_classes *classes, const struct event *event)
{
	unsigned int call = call_of(classes->reader, event);
	uint32_t fields = event->present & ~(call < SYSCALLS_MAX ? 1U << SYSCALL_ID : 0);
	/* No field has bit 0, and the limit on definitions keeps a type's id below 2^20. */
	uint64_t key = ((uint64_t)event->type->id << 12 | call) << 32 | fields |
		       stream_class_of(event->cpu);
	struct ctf_class *class = map_get(&classes->by_key, key);

	if (!class) {
		class = make_class(classes, event, fields, call);
		map_put(&classes->by_key, key, class);
	}
	return class;
}

void classes_free(struct ctf_classes *classes)
{
	map_clear(&classes->by_key, NULL);
	pool_free(&classes->pool);
	free(classes->all);
}
