/* SPDX-License-Identifier: GPL-2.0 */
/* One event in a stream: its thread, and its fields with LTTng's values. */
#ifndef PBTRACE_READ_RECORD_H
#define PBTRACE_READ_RECORD_H

#include "read/ctf/class.h"
#include "read/ctf/stream.h"

void record_write(struct ctf_stream *stream, const struct ctf_class *class,
		  const struct event *event);

#endif
