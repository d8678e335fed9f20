/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_COMPRESS_H
#define PBTRACE_COMPRESS_H

#include "record/chunk.h"

/*
 * Turns groups of chunks into runs whose first chunk is one compressed packet and
 * whose others are empty. Returns the memory of those packets, to be freed.
 */
void *compress_chunks(struct chunk *chunks, size_t count);

#endif
