/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBT_LOG_H
#define PBT_LOG_H

#include <linux/mutex.h>

struct pbtrace_read;

/* Packets that every file needs, kept outside the rings so that nothing overwrites them. */
struct pbt_log {
	struct mutex lock;	/* guards the rest */
	u8 *data;
	size_t size, capacity;
};

int pbt_log_append(struct pbt_log *log, const void *packets, size_t size);
int pbt_log_append_once(struct pbt_log *log, const void *packets, size_t size);
int pbt_log_read(struct pbt_log *log, struct pbtrace_read *read);
void pbt_log_clear(struct pbt_log *log);

#endif
