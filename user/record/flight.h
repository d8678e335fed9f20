/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: saving a session's rings while it goes on recording. */
#ifndef PBTRACE_FLIGHT_H
#define PBTRACE_FLIGHT_H

#include "record/run.h"
#include "record/trace.h"

/* If the session's last status told of a trigger, marks its cause and arms it again. */
void flight_save(const struct trace_options *options, struct rings *rings, unsigned int number);

/* Saves a numbered file @after_ns after each trigger, and at each SIGUSR2. */
void flight_follow(const struct trace_options *options, struct rings *rings, struct run *run,
		   uint64_t after_ns);

#endif
