// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/threads.h>

#include "events/write/compact.h"

#define SIZE_WIDTH	3
#define JOIN_OVERHEAD	((1 + PBT_COMPACT_KINDS * PBT_COLUMNS) * (1 + SIZE_WIDTH))
#define NAME_MAX_SIZE	(2 + sizeof(union pbt_name))
/* A grant takes the slow path, which must stay rare. */
#define GRANT_MIN	32

static const u8 field_numbers[PBT_COMPACT_KINDS][PBT_COLUMNS] = {
	[PBT_SWITCHES] = {
		PF_COMPACT_SWITCH_TIMESTAMP, PF_COMPACT_SWITCH_NEXT_PID,
		PF_COMPACT_SWITCH_NEXT_PRIO, PF_COMPACT_SWITCH_NEXT_COMM,
		PF_COMPACT_SWITCH_PREV_STATE,
	},
	[PBT_WAKINGS] = {
		PF_COMPACT_WAKING_TIMESTAMP, PF_COMPACT_WAKING_PID, PF_COMPACT_WAKING_PRIO,
		PF_COMPACT_WAKING_COMM, PF_COMPACT_WAKING_TARGET_CPU, PF_COMPACT_WAKING_FLAGS,
	},
};

#define for_each_column(kind, column) \
	for (int column = 0; column < PBT_COLUMNS && field_numbers[kind][column]; column++)

static u8 *column_start(const struct pbt_compact *c, int kind, int column)
{
	/* The extra line is slack, and keeps the columns in different cache sets. */
	return c->stage + (kind * PBT_COLUMNS + column) * (c->column_size + SMP_CACHE_BYTES);
}

static size_t column_used(const struct pbt_compact *c, int kind, int column)
{
	return c->rows[kind].bias[column] + c->rows[kind].count - column_start(c, kind, column);
}

static void compact_reset(struct pbt_compact *c, unsigned int nr_names)
{
	for (int kind = 0; kind < PBT_COMPACT_KINDS; kind++) {
		c->rows[kind] = (struct pbt_compact_rows){ .last_ns = S64_MAX };
		for_each_column(kind, column)
			c->rows[kind].bias[column] = column_start(c, kind, column);
	}
	/* No name lacks its NUL, so stale hints match nothing. */
	memset(c->names, 0xff, nr_names * sizeof(*c->names));
	c->nr_names = 0;
	c->seeded = false;
}

int pbt_compact_create(struct pbt_compact *c, size_t chunk_size, int node)
{
	c->column_size = chunk_size / 4;
	c->stage = kvmalloc_node(PBT_COMPACT_KINDS * PBT_COLUMNS *
				 (c->column_size + SMP_CACHE_BYTES), GFP_KERNEL, node);
	if (!c->stage)
		return -ENOMEM;
	compact_reset(c, PBT_COMPACT_NAMES);
	return 0;
}

void pbt_compact_destroy(struct pbt_compact *c)
{
	kvfree(c->stage);
}

struct pbt_compact_thread pbt_compact_thread(pid_t pid)
{
	struct pbt_compact_thread thread = {};

	static_assert(!(PID_MAX_LIMIT >> 7 * sizeof(thread.pid_varint)));
	thread.pid_extra = pb_put_varint(thread.pid_varint, (u32)pid % PID_MAX_LIMIT) -
			   thread.pid_varint - 1;
	return thread;
}

/* The name's index, or -ENOSPC. A new name needs pbt_compact_settle() to pay for it. */
int pbt_compact_intern(struct pbt_compact *c, const union pbt_name *name)
{
	for (unsigned int i = 0; i < c->nr_names; i++)
		if (pbt_compact_has_name(c, i * sizeof(*name), name))
			return i;
	if (c->nr_names == PBT_COMPACT_NAMES)
		return -ENOSPC;
	c->names[c->nr_names] = *name;
	return c->nr_names++;
}

/* Withdraws the grants, and returns the room that the join would take now. */
size_t pbt_compact_settle(struct pbt_compact *c)
{
	size_t size = JOIN_OVERHEAD + c->nr_names * NAME_MAX_SIZE;

	if (!c->nr_names)
		return 0;
	for (int kind = 0; kind < PBT_COMPACT_KINDS; kind++) {
		c->rows[kind].limit = c->rows[kind].count;
		for_each_column(kind, column)
			size += column_used(c, kind, column);
	}
	return size;
}

/*
 * Lets more rows of both kinds be added unchecked, at their largest size. That
 * leaves a quarter of @room to ordinary events. Returns the room that it takes;
 * 0 if that or a column is nearly used up.
 */
size_t pbt_compact_grant(struct pbt_compact *c, size_t room)
{
	size_t fullest = 0, rows;

	for (int kind = 0; kind < PBT_COMPACT_KINDS; kind++)
		for_each_column(kind, column)
			fullest = max(fullest, column_used(c, kind, column));
	rows = min(room * 3 / 4 / (PBT_COMPACT_KINDS * PBT_COMPACT_ROW_MAX),
		   (c->column_size - fullest) / PB_VARINT_MAX);
	if (rows < GRANT_MIN)
		return 0;
	for (int kind = 0; kind < PBT_COMPACT_KINDS; kind++)
		c->rows[kind].limit = c->rows[kind].count + rows;
	return rows * PBT_COMPACT_KINDS * PBT_COMPACT_ROW_MAX;
}

/* Of the last switch, of which there must be one. */
pid_t pbt_compact_last_pid(const struct pbt_compact *c)
{
	const u8 *start = column_start(c, PBT_SWITCHES, PBT_COLUMN_PID);
	const u8 *p = start + column_used(c, PBT_SWITCHES, PBT_COLUMN_PID);
	pid_t pid = *--p;

	while (p > start && p[-1] & 0x80)
		pid = pid << 7 | (*--p & 0x7f);
	return pid;
}

u8 *pbt_compact_join(struct pbt_compact *c, u8 *p)
{
	if (c->rows[PBT_SWITCHES].count || c->rows[PBT_WAKINGS].count) {
		u8 *body = pb_open(p, PF_BUNDLE_COMPACT_SCHED, SIZE_WIDTH);

		p = body;
		for (unsigned int i = 0; i < c->nr_names; i++)
			p = pb_put_bytes(p, PF_COMPACT_INTERN_TABLE, c->names[i].text,
					 strnlen(c->names[i].text, sizeof(c->names[i].text)));
		for (int kind = 0; kind < PBT_COMPACT_KINDS; kind++)
			for_each_column(kind, column)
				p = pb_put_bytes(p, field_numbers[kind][column],
						 column_start(c, kind, column),
						 column_used(c, kind, column));
		pb_close(body, p, SIZE_WIDTH);
	}
	if (c->stage)
		compact_reset(c, c->nr_names);
	return p;
}
