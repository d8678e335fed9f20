// SPDX-License-Identifier: GPL-2.0
#include <pbtrace/perfetto_stacks.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/base/pool.h"
#include "read/base/spell.h"
#include "read/trace/profile.h"

/* Past this, further frames stay undefined. */
#define PROFILES_MAX		(96 << 20)
/* Far more than one chunk can define. */
#define RECENT_STACKS_MAX	(1 << 16)
#define STACK_DEPTH_MAX		1024
#define FRAME_TEXT_MAX		(POOL_NAME_MAX + SPELLED_NUMBER_MAX)

struct profile {
	uint64_t stack_key;	/* keeps its stacks apart from those of any other */
	const char *name;
	struct pool pool;
	struct map functions;
	struct map path_parts;
	struct map mappings;
	struct map frames;
};

struct frame {
	const char *function;	/* either may be NULL */
	const char *path;
	uint64_t address;
};

static size_t profile_size(const struct profile *profile)
{
	return 2 * sizeof(*profile) + profile->pool.size;
}

static void profile_free(void *data)
{
	struct profile *profile = data;

	map_clear(&profile->functions, NULL);
	map_clear(&profile->path_parts, NULL);
	map_clear(&profile->mappings, NULL);
	map_clear(&profile->frames, NULL);
	pool_free(&profile->pool);
	free(profile);
}

void profile_clear(struct profiles *profiles, uint32_t sequence)
{
	struct profile *profile = map_take(&profiles->by_sequence, sequence);

	if (!profile)
		return;
	profiles->size -= profile_size(profile);
	profile_free(profile);
}

/* NULL if there is no room for it to grow. */
static struct profile *growing_profile(struct profiles *profiles, uint32_t sequence)
{
	struct profile *profile;

	if (profiles->size > PROFILES_MAX)
		return NULL;
	profile = map_get(&profiles->by_sequence, sequence);
	if (!profile) {
		profile = must(calloc(1, sizeof(*profile)));
		profile->stack_key = profiles->nr_made++ * 0xd1342543de82ef95ULL;
		map_put(&profiles->by_sequence, sequence, profile);
		profiles->size += profile_size(profile);
	}
	return profile;
}

void profile_set_defaults(struct profiles *profiles, uint32_t sequence, struct pb_span defaults)
{
	struct pb_span sample = pb_find_field(defaults, PF_DEFAULTS_PERF_SAMPLE).bytes;
	struct pb_span timebase = pb_find_field(sample, PF_SAMPLE_DEFAULTS_TIMEBASE).bytes;
	struct text name = message_text(timebase, PF_TIMEBASE_NAME);
	struct profile *profile = name.size ? growing_profile(profiles, sequence) : NULL;

	if (!profile)
		return;
	profiles->size -= profile_size(profile);
	profile->name = pool_name(&profile->pool, name);
	profiles->size += profile_size(profile);
}

const char *profile_name(const struct profiles *profiles, uint32_t sequence)
{
	const struct profile *profile = map_get(&profiles->by_sequence, sequence);

	return profile && profile->name ? profile->name : "sample";
}

/* A semicolon is to mean only that another frame follows. */
static char *keep_name(struct profile *profile, struct pb_span entry)
{
	char *name = pool_name(&profile->pool, message_text(entry, PF_ENTRY_TEXT));

	for (char *c = name; (c = strchr(c, ';'));)
		*c = ':';
	return name;
}

static char *keep_path(struct profile *profile, struct pb_span mapping)
{
	char path[POOL_NAME_MAX + 1] = "";
	struct pb_field field;
	size_t size = 0;

	for_each_pb_field(field, mapping)
		if (field.number == PF_MAPPING_PATH && size < sizeof(path))
			size += snprintf(path + size, sizeof(path) - size, "/%s",
					 (char *)map_get(&profile->path_parts, field.value) ?: "");
	return pool_name(&profile->pool, text_of(path));
}

static struct frame *keep_frame(struct profile *profile, struct pb_span entry)
{
	struct pb_field function = pb_find_field(entry, PF_FRAME_FUNCTION);
	struct frame *frame = pool_alloc(&profile->pool, sizeof(*frame));

	frame->function = function.number ? map_get(&profile->functions, function.value) : NULL;
	frame->path = map_get(&profile->mappings, message_number(entry, PF_FRAME_MAPPING));
	frame->address = message_number(entry, PF_FRAME_ADDRESS);
	return frame;
}

static void define_entry(struct profiles *profiles, uint32_t sequence, const struct pb_field *entry)
{
	struct profile *profile = growing_profile(profiles, sequence);
	uint64_t iid = message_number(entry->bytes, PF_ENTRY_IID);

	if (!profile)
		return;
	profiles->size -= profile_size(profile);
	if (entry->number == PF_INTERNED_FUNCTION_NAMES)
		map_put(&profile->functions, iid, keep_name(profile, entry->bytes));
	else if (entry->number == PF_INTERNED_MAPPING_PATHS)
		map_put(&profile->path_parts, iid, keep_name(profile, entry->bytes));
	else if (entry->number == PF_INTERNED_MAPPINGS)
		map_put(&profile->mappings, iid, keep_path(profile, entry->bytes));
	else
		map_put(&profile->frames, iid, keep_frame(profile, entry->bytes));
	profiles->size += profile_size(profile);
}

static char *spell_frame(char *to, const struct frame *frame)
{
	if (!frame)
		return spell_literal(to, UNDEFINED_NAME);
	if (frame->function && *frame->function)
		return stpcpy(to, frame->function);
	if (frame->path && *frame->path)
		to = spell_literal(stpcpy(to, frame->path), "+");
	return spell_hex(to, frame->address);
}

static struct stack_place *spell_stack(struct spool *spool, const struct profile *profile,
				       struct pb_span stack)
{
	struct stack_place *place = must(malloc(sizeof(*place)));
	unsigned int depth = 0;
	struct pb_field field;

	place->offset = spool_size(spool);
	for_each_pb_field(field, stack) {
		char *p;

		if (field.number != PF_CALLSTACK_FRAME || field.wire != PB_VARINT ||
		    depth == STACK_DEPTH_MAX)
			continue;
		p = (char *)spool_reserve(spool, FRAME_TEXT_MAX);
		if (depth++)
			*p++ = ';';
		p = spell_frame(p, map_get(&profile->frames, field.value));
		spool_commit(spool, (uint8_t *)p);
	}
	place->size = spool_size(spool) - place->offset;
	return place;
}

/* Forgetting all at once would take the stacks of the chunk at hand too. */
static void remember_stack(struct profiles *profiles, uint64_t key, struct stack_place *place)
{
	if (profiles->recent_stacks.count == RECENT_STACKS_MAX) {
		map_clear(&profiles->older_stacks, free);
		profiles->older_stacks = profiles->recent_stacks;
		profiles->recent_stacks = (struct map){};
	}
	map_put(&profiles->recent_stacks, key, place);
}

static const struct stack_place *recall_stack(struct profiles *profiles, uint64_t key)
{
	struct stack_place *place = map_get(&profiles->recent_stacks, key);

	if (place)
		return place;
	place = map_take(&profiles->older_stacks, key);
	if (place)
		remember_stack(profiles, key, place);
	return place;
}

static void define_stack(struct profiles *profiles, uint32_t sequence, struct pb_span stack)
{
	const struct profile *profile = map_get(&profiles->by_sequence, sequence);
	uint64_t key;

	if (!profile)
		return;
	key = profile->stack_key ^ message_number(stack, PF_ENTRY_IID);
	if (!recall_stack(profiles, key))
		remember_stack(profiles, key, spell_stack(profiles->stack_spool, profile, stack));
}

const struct stack_place *profile_stack(struct profiles *profiles, uint32_t sequence, uint64_t iid)
{
	const struct profile *profile = map_get(&profiles->by_sequence, sequence);

	return profile ? recall_stack(profiles, profile->stack_key ^ iid) : NULL;
}

void profile_define(struct profiles *profiles, uint32_t sequence, struct pb_span interned)
{
	/* Each refers only to those before it, whatever their order in the packet. */
	static const uint32_t tables[] = {
		PF_INTERNED_FUNCTION_NAMES, PF_INTERNED_MAPPING_PATHS, PF_INTERNED_MAPPINGS,
		PF_INTERNED_FRAMES,
	};
	struct pb_field entry;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for_each_pb_field(entry, interned)
			if (entry.number == tables[i])
				define_entry(profiles, sequence, &entry);
	for_each_pb_field(entry, interned)
		if (entry.number == PF_INTERNED_CALLSTACKS)
			define_stack(profiles, sequence, entry.bytes);
}

void profiles_free(struct profiles *profiles)
{
	map_clear(&profiles->by_sequence, profile_free);
	map_clear(&profiles->recent_stacks, free);
	map_clear(&profiles->older_stacks, free);
}
