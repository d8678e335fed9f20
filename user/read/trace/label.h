/* SPDX-License-Identifier: GPL-2.0 */
/* Words for the numbers in events. */
#ifndef PBTRACE_READ_LABEL_H
#define PBTRACE_READ_LABEL_H

#include "read/trace/reader.h"

/* Marks the id of a 32-bit call on a 64-bit kernel. */
#define SYSCALL_COMPAT	(1 << 29)
#define SYSCALLS_MAX	1024

struct label_buffer {
	char text[32];
};

/* NULL unless the trace is of this machine's architecture. */
const char *syscall_label(const struct reader *reader, uint64_t id);

/* What @value means, or NULL. The result may lie in @buffer. */
const char *value_label(const struct reader *reader, enum field_style style, uint64_t value,
			struct label_buffer *buffer);

#endif
