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

/* What is kept for each thread, so that a row need not work it out. Zero suits pid 0. */
struct pbt_compact_thread {
	u8 pid_varint[4];
	u8 pid_extra;		/* its length, less one */
	u8 name;		/* its index when last seen; only a hint */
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

/* Where values of one byte are the rule. */
static __always_inline void pbt_compact_put(u8 **bias, unsigned long row, u32 value)
{
	if (likely(value < 0x80))
		(*bias)[row] = value;
	else
		*bias += pb_store_varint56(*bias + row, value);
}

/* Begins a row, which pbt_compact_finish() must then end. Returns its index. */
static __always_inline unsigned long pbt_compact_begin(struct pbt_compact_rows *rows,
						       const struct pbt_compact_thread *thread,
						       u8 name, u64 ns)
{
	unsigned long row = rows->count;
	u64 delta = ns - rows->last_ns;
	u8 *time;

	rows->last_ns = ns;
	rows->bias[PBT_COLUMN_NAME][row] = name;
	pb_put_raw(rows->bias[PBT_COLUMN_PID] + row, thread->pid_varint, sizeof(thread->pid_varint));
	rows->bias[PBT_COLUMN_PID] += thread->pid_extra;

	/* Times are of all lengths, so this does not branch on those that are usual. */
	time = rows->bias[PBT_COLUMN_TIME] + row;
	if (likely(delta - 1 < S32_MAX))
		rows->bias[PBT_COLUMN_TIME] += pb_store_varint56(time, delta);
	else
		rows->bias[PBT_COLUMN_TIME] += pb_put_varint(time, delta) - time - 1;
	return row;
}

static __always_inline void pbt_compact_finish(struct pbt_compact *c, enum pbt_compact_kind kind,
					       unsigned long index,
					       const struct pbt_compact_row *row)
{
	struct pbt_compact_rows *rows = &c->rows[kind];

	pbt_compact_put(&rows->bias[PBT_COLUMN_PRIO], index, row->prio);
	pbt_compact_put(&rows->bias[PBT_COLUMN_DETAIL], index, row->detail);
	if (kind == PBT_WAKINGS)
		rows->bias[PBT_COLUMN_FLAGS][index] = row->flags;
	rows->count++;
}

struct pbt_compact_thread pbt_compact_thread(pid_t pid);
int pbt_compact_create(struct pbt_compact *c, size_t chunk_size, int node);
void pbt_compact_destroy(struct pbt_compact *c);
int pbt_compact_intern(struct pbt_compact *c, const union pbt_name *name);
size_t pbt_compact_settle(struct pbt_compact *c);
size_t pbt_compact_grant(struct pbt_compact *c, enum pbt_compact_kind kind, size_t room);
u8 *pbt_compact_join(struct pbt_compact *c, u8 *p);

#endif
