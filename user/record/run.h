/* SPDX-License-Identifier: GPL-2.0 */
/* How long a recording runs: until a signal, a time, its command's end or the session's. */
#ifndef PBTRACE_RUN_H
#define PBTRACE_RUN_H

#include <stdint.h>
#include <sys/types.h>

#include "record/session.h"

struct run {
	struct session *session;
	uint64_t duration_ns;	/* 0 for no limit */
	uint64_t started_ns;
	pid_t child;		/* 0 if there is none, or it has ended */
	int go, failure;	/* pipes to and from the child, until it runs its program */
	const char *program;
	int exit_status;
};

/* Forks a child that waits for run_start(). Call it before anything else is opened. */
void run_prepare_child(struct run *run, char **argv, bool keep_off_stdout);
void run_catch_signals(void);
void run_start(struct run *run);

/* Sleeps until the session wants its reader, or @until_ns. False once the run is over. */
bool run_wait(struct run *run, uint64_t until_ns);
bool run_take_snapshot_request(void);
void run_show_progress(const struct run *run, uint64_t bytes);

/* The command's exit status, if it ended the run; otherwise 0. */
int run_finish(struct run *run);

#endif
