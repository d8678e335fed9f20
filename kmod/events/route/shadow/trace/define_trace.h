/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes the place of the kernel's file, so that we can define CREATE_TRACE_POINTS
 * to see a header's helpers without defining its tracepoints a second time.
 */
