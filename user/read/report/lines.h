/* SPDX-License-Identifier: GPL-2.0 */
/* Events as lines of text or of JSON, on standard output. */
#ifndef PBTRACE_READ_LINES_H
#define PBTRACE_READ_LINES_H

#include "read/trace/reader.h"

struct lines *lines_open(const struct reader *reader, bool json);
void lines_print(struct lines *lines, const struct event *event);
void lines_close(struct lines *lines);

#endif
