/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_WRITE_H
#define PBTRACE_WRITE_H

#include <stddef.h>
#include <sys/uio.h>

#include "record/output.h"

/* Keeps this process and its writes off isolated CPUs. Call it after starting the command. */
void write_init(void);

/* Appends all the parts, or dies with the file cut after the last whole one. Uses up @parts. */
void write_all(struct output *output, struct iovec *parts, size_t count);

#endif
