/* SPDX-License-Identifier: GPL-2.0 */
#include <stddef.h>
#include <stdint.h>

#define CHUNK_SIZE	65536
#define EVENT_MAX	128

struct event {
	uint64_t ns, address, size, flags;
	uint32_t pid;
	int32_t node;
	uint32_t name_length;
	char name[16];
};

#ifdef __cplusplus
extern "C" {
#endif
/* Each returns the bytes written, over however many times it filled the chunk. */
size_t pbtrace_flat(const struct event *events, size_t count, unsigned char *chunk);
size_t pbtrace_nested(const struct event *events, size_t count, unsigned char *chunk);
size_t portable_flat(const struct event *events, size_t count, unsigned char *chunk);
size_t portable_nested(const struct event *events, size_t count, unsigned char *chunk);
#ifdef __cplusplus
}
#endif
