/* SPDX-License-Identifier: GPL-2.0 */
/*
 * strlen() and memcpy() for the code in the event headers. Its strings are
 * short, so the calls and the registers they cost would outweigh the work.
 */
#ifndef PBT_STRINGS_H
#define PBT_STRINGS_H

#include <linux/string.h>

#ifdef CONFIG_DCACHE_WORD_ACCESS
#include <asm/word-at-a-time.h>

static __always_inline size_t pbt_strlen(const char *text)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, bits;
	size_t length = 0;

	while (word = load_unaligned_zeropad(text + length), !has_zero(word, &bits, &constants))
		length += sizeof(word);
	return length + find_zero(create_zero_mask(prep_zero_mask(word, bits, &constants)));
}

#undef strlen
#define strlen(text) pbt_strlen(text)
#endif

/* Two copies that may overlap cover any size from @step to twice that. */
static __always_inline void pbt_copy_ends(void *to, const void *from, size_t size, size_t step)
{
	__builtin_memcpy(to, from, step);
	__builtin_memcpy(to + size - step, from + size - step, step);
}

static __always_inline void *pbt_memcpy(void *to, const void *from, size_t size)
{
	/* A task's name goes on, to be copied in halves that the compiler keeps in registers. */
	if (__builtin_constant_p(size) && size != 16)
		return __builtin_memcpy(to, from, size);

	if (size >= 8) {
		for (size_t at = 8; at + 8 < size; at += 8)
			__builtin_memcpy(to + at, from + at, 8);
		pbt_copy_ends(to, from, size, 8);
	} else if (size >= 4) {
		pbt_copy_ends(to, from, size, 4);
	} else if (size) {
		pbt_copy_ends(to, from, size, 1);
		__builtin_memcpy(to + size / 2, from + size / 2, 1);
	}
	return to;
}

#undef memcpy
#define memcpy(to, from, size) pbt_memcpy(to, from, size)

#endif
