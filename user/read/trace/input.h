/* SPDX-License-Identifier: GPL-2.0 */
/* A trace file or pipe, as a run of packets. */
#ifndef PBTRACE_READ_INPUT_H
#define PBTRACE_READ_INPUT_H

#include <sys/types.h>

#include "read/trace/wire.h"

#define PACKET_MAX (32 << 20)

struct input {
	const char *name;	/* for messages */
	int fd;
	mode_t mode;
	bool rereadable;	/* a regular file, read from its start */
	uint64_t size;		/* if so */

	uint8_t *buffer;
	size_t capacity;
	struct pb_span unread;
	uint64_t offset;	/* of unread.pos */
};

/* "-" is standard input. Says why, and fails, unless @path starts like a Perfetto trace. */
bool input_open(struct input *input, const char *path);

/*
 * Takes the next packet, which is valid until the next call. False at the end
 * of the input, and then *@problem is NULL or says what is wrong at input->offset.
 */
bool input_next(struct input *input, struct pb_span *packet, const char **problem);

void input_close(struct input *input);

#endif
