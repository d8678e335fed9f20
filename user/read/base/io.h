/* SPDX-License-Identifier: GPL-2.0 */
/* System calls that are to do all that they are asked. */
#ifndef PBTRACE_READ_IO_H
#define PBTRACE_READ_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each sets errno if it fails; a file that ends first gives ENODATA. */
bool pread_whole(int fd, void *to, size_t size, uint64_t offset);
bool write_whole(int fd, const void *from, size_t size);

/* Dies if it fails. */
void fill_random(void *to, size_t size);

#endif
