/* SPDX-License-Identifier: GPL-2.0 */
/* What the tool says to its user, on standard error. */
#ifndef PBTRACE_MESSAGE_H
#define PBTRACE_MESSAGE_H

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(format_at, args_at) __attribute__((__format__(__printf__, format_at, args_at)))
#define __noreturn __attribute__((__noreturn__))

#define EXIT_USAGE 2

/* One line each, escaped as a whole, so that any argument is safe. %m works. */
__printf(1, 2) void notice(const char *format, ...);
__printf(1, 2) __noreturn void die(const char *format, ...);
__printf(1, 2) __noreturn void die_usage(const char *format, ...);

/* A line that the next message replaces. Shown on a terminal only. */
__printf(1, 2) void progress(const char *format, ...);
void progress_clear(void);

/* Passes on the result of an allocation, or dies if it failed. */
void *must(void *allocated);
__printf(1, 2) char *format_text(const char *format, ...);

#define ESCAPED_MAX(size) (4 * (size))

/*
 * Copies text that anyone may have chosen, spelling control characters and
 * broken UTF-8 as \xNN. Returns the end of the copy, which is not terminated.
 */
char *escape(char *to, const void *text, size_t size);

#endif
