/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: saving a session's rings while it goes on recording. */
#ifndef PBTRACE_FLIGHT_H
#define PBTRACE_FLIGHT_H

#include "record/run.h"
#include "record/trace.h"

/* @cause goes on the timeline, unless a trigger has fired with its own. Arms that again. */
void flight_save(const struct trace_options *options, struct rings *rings, unsigned int number,
		 const char *cause);

/* Saves a numbered file @after_ns after each trigger, and at each SIGUSR2. */
void flight_follow(const struct trace_options *options, struct rings *rings, struct run *run,
		   uint64_t after_ns);

#endif
