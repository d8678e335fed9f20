/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of one program or library. */
#ifndef PBTRACE_BINARY_H
#define PBTRACE_BINARY_H

#include <stddef.h>
#include <stdint.h>

struct binary {
	struct segment *segments;
	struct function *functions;	/* by address */
	size_t nr_segments, nr_functions;
	unsigned char build_id[64];
	size_t build_id_size;
};

/* A file as the kernel saw it mapped. */
struct mapped_file {
	const char *path;
	uint64_t pid, inode, size;
};

/* Leaves @binary empty if that very file is not to be found, or is not ELF. */
void binary_load(struct binary *binary, const struct mapped_file *file);

/* As the file's own symbols count addresses. */
uint64_t binary_address(const struct binary *binary, uint64_t offset);
const char *binary_function(const struct binary *binary, uint64_t address);

#endif
