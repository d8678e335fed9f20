// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"

static bool progress_shown;

/* The length of the printable UTF-8 character at @s, or 0. */
static size_t printable_length(const unsigned char *s, size_t size)
{
	static const unsigned int smallest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = *s >= 0xf0 ? 4 : *s >= 0xe0 ? 3 : 2;
	unsigned int code = *s & (0x7f >> length);

	if (*s < 0x80)
		return *s >= ' ' && *s != 0x7f;
	if (*s < 0xc0 || *s > 0xf4 || size < length)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	/* Line separators and direction overrides would rearrange the text around them. */
	if ((code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069))
		return 0;
	return length;
}

char *escape(char *to, const void *text, size_t size)
{
	static const char hex[] = "0123456789abcdef";
	const unsigned char *s = text, *end = s + size;

	while (s < end) {
		size_t length = printable_length(s, end - s);

		if (!length) {
			*to++ = '\\';
			*to++ = 'x';
			*to++ = hex[*s >> 4];
			*to++ = hex[*s++ & 15];
		}
		while (length--)
			*to++ = *s++;
	}
	return to;
}

void progress_clear(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

static __printf(1, 0) void say(const char *format, va_list args, const char *ending)
{
	char line[2048], safe[ESCAPED_MAX(sizeof(line))];

	vsnprintf(line, sizeof(line), format, args);
	*escape(safe, line, strlen(line)) = '\0';
	progress_clear();
	fprintf(stderr, "pbtrace: %s%s", safe, ending);
}

#define SAY(format, ending) do {	\
	va_list args;			\
					\
	va_start(args, format);		\
	say(format, args, ending);	\
	va_end(args);			\
} while (0)

void notice(const char *format, ...)
{
	SAY(format, "\n");
}

void die(const char *format, ...)
{
	SAY(format, "\n");
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	SAY(format, "\n");
	exit(EXIT_USAGE);
}

void progress(const char *format, ...)
{
	if (!isatty(STDERR_FILENO))
		return;
	SAY(format, "");
	progress_shown = true;
}

void *must(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}

char *format_text(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return must(length < 0 ? NULL : text);
}
