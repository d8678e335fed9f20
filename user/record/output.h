/* SPDX-License-Identifier: GPL-2.0 */
/* Where a trace goes: a new file that only its owner can read, a pipe or a device. */
#ifndef PBTRACE_OUTPUT_H
#define PBTRACE_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>

struct output {
	int fd;
	char *path;		/* "-" for standard output */
	char *draft;		/* the file's name until output_commit() */
	bool is_file;		/* made by us, so it has offsets and can be cut */
	uint64_t size;
};

/* Changes nothing that exists. If the program exits before the commit, no file is left. */
void output_open(struct output *output, const char *path);
void output_commit(struct output *output);
void output_close(struct output *output);

bool names_standard_output(const char *path);
/* A pipe or a device, which cannot be one of a series of numbered files. */
bool names_stream(const char *path);

/* "trace.pftrace" becomes "trace.0007.pftrace". */
char *numbered_path(const char *path, unsigned int number);

#endif
