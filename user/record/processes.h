/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_PROCESSES_H
#define PBTRACE_PROCESSES_H

#include "record/trace.h"

/* The command line of every process, and the path of every cgroup that the file lacks. */
void add_processes(struct trace *trace);

#endif
