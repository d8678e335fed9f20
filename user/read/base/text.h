/* SPDX-License-Identifier: GPL-2.0 */
/* Text that points into a trace: not terminated, and not to be trusted. */
#ifndef PBTRACE_READ_TEXT_H
#define PBTRACE_READ_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text {
	const char *data;
	size_t size;
};

static inline struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline bool text_is(struct text text, const char *string)
{
	return text.size == strlen(string) && !memcmp(text.data, string, text.size);
}

/* Mixes @text, and where it ends, into @hash, in the manner of FNV-1a. */
static inline uint64_t text_hash(uint64_t hash, struct text text)
{
	static const uint64_t prime = 0x100000001b3ULL;

	for (size_t i = 0; i < text.size; i++)
		hash = (hash ^ (uint8_t)text.data[i]) * prime;
	return (hash ^ 0x100) * prime;
}

/* Copies as much as fits, and fills the rest of @to with at least one NUL. */
static inline void text_copy(char *to, size_t capacity, struct text text)
{
	memset(to, 0, capacity);
	memcpy(to, text.data, text.size < capacity ? text.size : capacity - 1);
}

#endif
