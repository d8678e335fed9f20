/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_COMPRESS_H
#define PBTRACE_COMPRESS_H

#include "record/output.h"
#include "record/rings.h"

void write_compressed(struct output *output, const struct chunk *chunks, size_t count);

#endif
