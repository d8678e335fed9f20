/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers and text for a terminal or for JSON, several times faster than
 * printf(). Each function stores at a cursor and returns the next one.
 */
#ifndef PBTRACE_READ_SPELL_H
#define PBTRACE_READ_SPELL_H

#include <stdint.h>

#include "read/base/text.h"

/* The room that a number needs, and text of @size bytes. */
#define SPELLED_NUMBER_MAX	32
#define SPELLED_TEXT_MAX(size)	(6 * (size) + 2)

#define spell_literal(to, literal) ((char *)mempcpy(to, literal, sizeof(literal) - 1))

char *spell_unsigned(char *to, uint64_t value);
char *spell_signed(char *to, int64_t value);
char *spell_hex(char *to, uint64_t value);
/* The nine digits after the point of a time in seconds. */
char *spell_nanoseconds(char *to, uint32_t value);
/* Digits enough to give back the same double. */
char *spell_double(char *to, double value);
char *spell_hex_bytes(char *to, struct text bytes);

char *spell_text(char *to, struct text text);
/* With its quotes. JSON cannot hold broken UTF-8, which reads as in spell_text(). */
char *spell_json(char *to, struct text text);

#endif
