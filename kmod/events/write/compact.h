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
/* The columns, in their order below. */
#define PBT_COMPACT_ROW_MAX	(PB_VARINT_MAX + 4 + 5 + 1 + 5 + 1)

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
	u16 name_offset;	/* the same, in bytes */
};

struct pbt_compact_row {
	union pbt_name name;
	u32 pid, prio, detail, flags;
};

struct pbt_compact_rows {
	unsigned long count;
	unsigned long limit;	/* the chunk has room set aside up to this count */
	u64 last_ns;		/* S64_MAX before the first row, which takes the rare branch */
	/* A column's end, less @count: most values take one byte and leave it alone. */
	u8 *bias[PBT_COLUMNS];
};

struct pbt_compact {
	struct pbt_compact_rows rows[PBT_COMPACT_KINDS];
	/* A row says only who comes next, so rows must follow an ordinary switch. */
	bool seeded;
	unsigned int nr_names;
	size_t column_size;
	u8 *stage;
	union pbt_name names[PBT_COMPACT_NAMES];
};

static __always_inline bool pbt_compact_has_name(const struct pbt_compact *c, size_t offset,
						 const union pbt_name *name)
{
	const union pbt_name *known = (const void *)c->names + offset;

	return likely(known->words[0] == name->words[0]) &&
	       likely(known->words[1] == name->words[1]);
}

/* A value of any length, for rare branches. */
static __always_inline void pbt_compact_put(struct pbt_compact_rows *rows,
					    enum pbt_compact_column column, unsigned long row,
					    u64 value)
{
	/* Or the compiler would prepare for this in the common path. */
	barrier();
	rows->bias[column] = pb_put_varint(rows->bias[column] + row, value) - row - 1;
}

/* Begins the next row, which pbt_compact_finish() must then end. */
static __always_inline void pbt_compact_begin(struct pbt_compact_rows *rows, unsigned long row,
					      const struct pbt_compact_thread *thread, u64 ns)
{
	s64 delta = ns - rows->last_ns;

	rows->last_ns = ns;
	/* Times are of all lengths, so this does not branch on that. No chunk spans two years. */
	if (likely(delta > 0)) {
		u64 extra, bytes = pb_varint56(delta, &extra);

		pb_put_le64(rows->bias[PBT_COLUMN_TIME] + row, bytes);
		rows->bias[PBT_COLUMN_TIME] += extra;
		/* Or the compiler would split that addition, to share its store with the rest. */
		barrier();
	} else {
		pbt_compact_put(rows, PBT_COLUMN_TIME, row, row ? delta : ns);
	}
	rows->bias[PBT_COLUMN_NAME][row] = thread->name;
	pb_put_raw(rows->bias[PBT_COLUMN_PID] + row, thread->pid_varint,
		   sizeof(thread->pid_varint));
	rows->bias[PBT_COLUMN_PID] += thread->pid_extra;
}

static __always_inline void pbt_compact_finish(struct pbt_compact *c, enum pbt_compact_kind kind,
					       unsigned long index,
					       const struct pbt_compact_row *row)
{
	struct pbt_compact_rows *rows = &c->rows[kind];
	u32 prio = row->prio, detail = row->detail;

	if (kind == PBT_WAKINGS)
		rows->bias[PBT_COLUMN_FLAGS][index] = row->flags;
	if (likely((prio | detail) < 0x80)) {
		rows->bias[PBT_COLUMN_PRIO][index] = prio;
		rows->bias[PBT_COLUMN_DETAIL][index] = detail;
	} else {
		OPTIMIZER_HIDE_VAR(prio);
		OPTIMIZER_HIDE_VAR(detail);
		pbt_compact_put(rows, PBT_COLUMN_PRIO, index, prio);
		pbt_compact_put(rows, PBT_COLUMN_DETAIL, index, detail);
	}
	rows->count++;
}

struct pbt_compact_thread pbt_compact_thread(pid_t pid);
int pbt_compact_create(struct pbt_compact *c, size_t chunk_size, int node);
void pbt_compact_destroy(struct pbt_compact *c);
int pbt_compact_intern(struct pbt_compact *c, const union pbt_name *name);
size_t pbt_compact_settle(struct pbt_compact *c);
size_t pbt_compact_grant(struct pbt_compact *c, size_t room);
pid_t pbt_compact_last_pid(const struct pbt_compact *c);
u8 *pbt_compact_join(struct pbt_compact *c, u8 *p);

#endif
