/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_WRITE_H
#define PBTRACE_WRITE_H

#include <stddef.h>
#include <sys/uio.h>

#include "record/output.h"

/* For each thread that writes. The kernel's workers get the CPUs that it has now. */
void write_init(void);

/* Appends all the parts, or dies with the file cut after the last whole one. Uses up @parts. */
void write_all(struct output *output, struct iovec *parts, size_t count);

#endif
