/* SPDX-License-Identifier: GPL-2.0 */
/* What a file says of the machine, the recording and its gaps. */
#ifndef PBTRACE_HEADER_H
#define PBTRACE_HEADER_H

#include "record/trace.h"

/* Keeps the command line for every header. Call it before the options are parsed. */
void header_remember_command(int argc, char **argv);

void add_opening(struct trace *trace);
void add_header(struct trace *trace);
void add_trigger(struct trace *trace, uint64_t ns, const char *cause);
void add_footer(struct trace *trace);

#endif
