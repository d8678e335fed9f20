/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CompactSched: switches and wakings as columns of varints. Each column may
 * appear only once in a bundle, so they are staged and joined as the chunk ends.
 */
#ifndef PBT_COMPACT_H
#define PBT_COMPACT_H

#include <pbtrace/source.h>

/* An index then takes one byte. */
#define PBT_COMPACT_NAMES	128
#define PBT_COMPACT_ROW_MAX	32

enum pbt_compact_kind { PBT_SWITCHES, PBT_WAKINGS, PBT_COMPACT_KINDS };

enum pbt_compact_column {
	PBT_COLUMN_TIME,
	PBT_COLUMN_PID,
	PBT_COLUMN_PRIO,
	PBT_COLUMN_NAME,
	PBT_COLUMN_DETAIL,	/* a switch's prev_state, a waking's target_cpu */
	PBT_COLUMN_FLAGS,	/* wakings only */
	PBT_COLUMNS
};

union pbt_name {
	char text[16];
	u64 words[2];
};

struct pbt_compact_row {
	union pbt_name name;
	u32 pid, prio, detail, flags;
};

struct pbt_compact_rows {
	unsigned long count;
	unsigned long limit;	/* the chunk has room set aside up to this count */
	u64 last_ns;
	/* A column's end, less @count: most values take one byte and leave it alone. */
	u8 *bias[PBT_COLUMNS];
};

struct pbt_compact {
	struct pbt_compact_rows rows[PBT_COMPACT_KINDS];
	pid_t running_pid;	/* whom a reader takes to be running */
	/* A row says only who comes next, so rows must follow an ordinary switch. */
	bool seeded;
	unsigned int nr_names;
	size_t column_size;
	u8 *stage;
	union pbt_name names[PBT_COMPACT_NAMES];
};

static __always_inline bool pbt_compact_has_name(const struct pbt_compact *c, u32 index,
						 const union pbt_name *name)
{
	return c->names[index].words[0] == name->words[0] &&
	       c->names[index].words[1] == name->words[1];
}

static __always_inline void pbt_compact_put(struct pbt_compact_rows *rows, unsigned long row,
					    enum pbt_compact_column column, u64 value)
{
	u8 *p = rows->bias[column] + row;

	if (value < 0x80)
		*p = value;
	else if (unlikely(value >> 56))
		rows->bias[column] = pb_put_varint_long(p, value) - row - 1;
	else
		rows->bias[column] = pb_put_varint56(p, value) - row - 1;
}

static __always_inline void pbt_compact_add(struct pbt_compact *c, enum pbt_compact_kind kind,
					    const struct pbt_compact_row *row, u32 name, u64 ns)
{
	struct pbt_compact_rows *rows = &c->rows[kind];
	unsigned long index = rows->count;
	u64 delta = ns - rows->last_ns;

	rows->count = index + 1;
	rows->last_ns = ns;
	rows->bias[PBT_COLUMN_NAME][index] = name;
	pbt_compact_put(rows, index, PBT_COLUMN_TIME, delta);
	pbt_compact_put(rows, index, PBT_COLUMN_PID, row->pid);
	pbt_compact_put(rows, index, PBT_COLUMN_PRIO, row->prio);
	pbt_compact_put(rows, index, PBT_COLUMN_DETAIL, row->detail);
	if (kind == PBT_WAKINGS)
		rows->bias[PBT_COLUMN_FLAGS][index] = row->flags;
	else
		c->running_pid = row->pid;
}

int pbt_compact_create(struct pbt_compact *c, size_t chunk_size, int node);
void pbt_compact_destroy(struct pbt_compact *c);
int pbt_compact_intern(struct pbt_compact *c, const union pbt_name *name);
size_t pbt_compact_settle(struct pbt_compact *c);
size_t pbt_compact_grant(struct pbt_compact *c, enum pbt_compact_kind kind, size_t room);
u8 *pbt_compact_join(struct pbt_compact *c, u8 *p);

#endif
