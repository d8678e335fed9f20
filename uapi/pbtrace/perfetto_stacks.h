/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Field numbers of Perfetto's stack samples, beside those of <pbtrace/perfetto.h>. */
#ifndef _PBTRACE_PERFETTO_STACKS_H
#define _PBTRACE_PERFETTO_STACKS_H

enum {
	PF_SAMPLE_CPU		= 1,
	PF_SAMPLE_PID		= 2,
	PF_SAMPLE_TID		= 3,
	PF_SAMPLE_CALLSTACK	= 4,
	PF_SAMPLE_MODE		= 5,
};

/* Values of PF_SAMPLE_MODE. */
enum pf_cpu_mode { PF_MODE_KERNEL = 1, PF_MODE_USER = 2 };

enum { PF_DEFAULTS_PERF_SAMPLE = 12 };
enum { PF_SAMPLE_DEFAULTS_TIMEBASE = 1 };
enum { PF_TIMEBASE_FREQUENCY = 2, PF_TIMEBASE_NAME = 10 };

enum { PF_INTERNED_BUILD_IDS = 16 };
enum { PF_CALLSTACK_FRAME = 2 };
enum { PF_FRAME_FUNCTION = 2, PF_FRAME_MAPPING = 3, PF_FRAME_ADDRESS = 4 };
enum { PF_MAPPING_BUILD_ID = 2, PF_MAPPING_PATH = 7 };

/* Ours, in PBTRACE_DEFINITIONS: how a reader finds a mapping's file and knows it again. */
enum { PBTRACE_MAPPING_PID = 1000, PBTRACE_MAPPING_INODE, PBTRACE_MAPPING_SIZE };

/* An event that Perfetto knows and mainline kernels lack. */
enum { PF_EVENT_BLOCKED_REASON = 18 };
enum { PF_BLOCKED_PID = 1, PF_BLOCKED_CALLER = 2, PF_BLOCKED_IO_WAIT = 3 };

#endif /* _PBTRACE_PERFETTO_STACKS_H */
