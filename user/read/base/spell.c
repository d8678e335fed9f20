// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "read/base/spell.h"

#define EACH_BYTE(value)	(0x0101010101010101ULL * (value))
#define EIGHT_DIGITS		100000000

/* Stores the bytes of @digits, lowest first, from the @skip'th on. */
static char *store_digits(char *to, uint64_t digits, unsigned int skip)
{
	digits = htole64(digits >> 8 * skip);
	memcpy(to, &digits, sizeof(digits));
	return to + 8 - skip;
}

/* One digit to a byte. Each step halves every group of digits at once, dividing by multiplying. */
static uint64_t decimal_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007fULL;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fULL;

	return tens | (twos - 10 * tens) << 8;
}

static uint64_t hex_digits(uint32_t value)
{
	uint64_t x = value;

	x = (x | x << 16) & 0x0000ffff0000ffffULL;
	x = (x | x << 8) & 0x00ff00ff00ff00ffULL;
	return __builtin_bswap64((x | x << 4) & EACH_BYTE(15));
}

static uint64_t characters(uint64_t digits)
{
	uint64_t letters = (digits + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);

	return digits + EACH_BYTE('0') + letters * ('a' - '0' - 10);
}

static unsigned int leading_zeros(uint64_t digits)
{
	return __builtin_ctzll(digits | 1ULL << 56) / 8;
}

static char *spell_eight(char *to, uint32_t value)
{
	return store_digits(to, decimal_digits(value) + EACH_BYTE('0'), 0);
}

char *spell_unsigned(char *to, uint64_t value)
{
	uint64_t digits;

	if (value >= EIGHT_DIGITS)
		return spell_eight(spell_unsigned(to, value / EIGHT_DIGITS), value % EIGHT_DIGITS);
	digits = decimal_digits(value);
	return store_digits(to, digits + EACH_BYTE('0'), leading_zeros(digits));
}

char *spell_signed(char *to, int64_t value)
{
	*to = '-';
	return value < 0 ? spell_unsigned(to + 1, -(uint64_t)value) : spell_unsigned(to, value);
}

char *spell_hex(char *to, uint64_t value)
{
	uint64_t digits = hex_digits(value >> 32 ?: value);

	to = store_digits(spell_literal(to, "0x"), characters(digits), leading_zeros(digits));
	return value >> 32 ? store_digits(to, characters(hex_digits(value)), 0) : to;
}

char *spell_nanoseconds(char *to, uint32_t value)
{
	*to = '0' + value / EIGHT_DIGITS;
	return spell_eight(to + 1, value % EIGHT_DIGITS);
}

char *spell_double(char *to, double value)
{
	int length = sprintf(to, "%.15g", value);

	return to + (strtod(to, NULL) == value ? length : sprintf(to, "%.17g", value));
}

static char *spell_byte(char *to, uint8_t byte)
{
	*to++ = "0123456789abcdef"[byte >> 4];
	*to++ = "0123456789abcdef"[byte & 15];
	return to;
}

char *spell_hex_bytes(char *to, struct text bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		to = spell_byte(to, bytes.data[i]);
	return to;
}

static bool is_plain(uint8_t c)
{
	return c >= ' ' && c < 0x7f;
}

char *spell_text(char *to, struct text text)
{
	for (size_t i = 0; i < text.size; i++) {
		if (!is_plain(text.data[i]))
			return escape(to, text.data + i, text.size - i);
		*to++ = text.data[i];
	}
	return to;
}

/* Takes one character beyond ASCII, or what is left of one, from @text. */
static char *spell_json_wide(char *to, const uint8_t **text, const uint8_t *end)
{
	char safe[ESCAPED_MAX(4)], *safe_end;
	size_t size = 1;

	while (size < 4 && *text + size < end && ((*text)[size] & 0xc0) == 0x80)
		size++;
	safe_end = escape(safe, *text, size);
	*text += size;
	for (const char *c = safe; c < safe_end; c++) {
		if (*c == '\\')
			*to++ = '\\';
		*to++ = *c;
	}
	return to;
}

char *spell_json(char *to, struct text text)
{
	const uint8_t *c = (const uint8_t *)text.data, *end = c + text.size;

	*to++ = '"';
	while (c < end) {
		if (is_plain(*c)) {
			if (*c == '"' || *c == '\\')
				*to++ = '\\';
			*to++ = *c++;
		} else if (*c < 0x80) {
			to = spell_byte(spell_literal(to, "\\u00"), *c++);
		} else {
			to = spell_json_wide(to, &c, end);
		}
	}
	*to++ = '"';
	return to;
}
