/* SPDX-License-Identifier: GPL-2.0 */
/* The module's filter parser and matcher in userspace, and an event to try them on. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <linux/kdev_t.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define u8 __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64
#define s8 __s8
#define s16 __s16
#define s32 __s32
#define s64 __s64

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define min_t(type, a, b)	((type)(a) < (type)(b) ? (a) : (b))
#define noinline
#undef MKDEV
#define MINORBITS		20
#define MKDEV(major, minor)	((major) << MINORBITS | (minor))
#define TASK_COMM_LEN		16
#define PB_SLACK		8
#define raw_smp_processor_id()	3
#define glob_match(glob, text)	(!fnmatch(glob, text, 0))

static const struct {
	int pid;
	char comm[TASK_COMM_LEN];
} current[] = { { 42, "db-writer" } };

static char *skip_spaces(const char *text)
{
	while (isspace(*text))
		text++;
	return (char *)text;
}

static int strscpy(char *to, const char *from, size_t size)
{
	return snprintf(to, size, "%s", from) < (int)size ? 0 : -E2BIG;
}

static int kstrtoull(const char *text, int base, unsigned long long *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isdigit(*text) && !*end && !errno ? 0 : -EINVAL;
}

/* The encoder's header needs much more of the kernel, and the matcher two functions of it. */
#define PBT_VALUE_H
#include "events/format/layout.h"
#include "events/format/text.h"

static u8 *pbt_copy_text(void *p, struct pbt_span text, bool padded)
{
	return mempcpy(p, text.data, strnlen(text.data, text.size));
}

static u8 *put_pointed_text(void *p, const struct pbt_field *field, const void *record)
{
	const char *text = (const char *)pbt_value(field, record);

	return pbt_copy_text(p, (struct pbt_span){ text, PBT_POINTED_TEXT_MAX }, false);
}

#define pbt_put_text put_pointed_text

#include "events/filter/match.c"
#include "events/filter/parse.c"

struct sample {
	s8 tiny;
	u16 port;
	s32 ret;
	u64 bytes;
	u32 dev;
	char full[4];
	u32 name;
	const char *pointed;
	u8 array[3];
	char data[8];
};

static struct pbt_field sample_fields[] = {
	PBT_OWN_FIELD(struct sample, tiny, PBT_SIGNED),
	PBT_OWN_FIELD(struct sample, port, PBT_UNSIGNED),
	PBT_OWN_FIELD(struct sample, ret, PBT_SIGNED),
	PBT_OWN_FIELD(struct sample, bytes, PBT_UNSIGNED),
	PBT_OWN_FIELD(struct sample, dev, PBT_DEV),
	PBT_OWN_FIELD(struct sample, full, PBT_TEXT),
	PBT_OWN_TEXT(struct sample, name),
	PBT_OWN_FIELD(struct sample, pointed, PBT_TEXT_POINTER),
	PBT_OWN_FIELD(struct sample, array, PBT_ARRAY),
};

static const struct sample sample = {
	.tiny = -3, .port = 0xffff, .ret = -22, .bytes = 1ULL << 63, .dev = MKDEV(8, 1),
	.full = { 'f', 'u', 'l', 'l' }, .name = 5 << 16 | offsetof(struct sample, data),
	.pointed = "a b&&c", .data = "eth0",
};

static struct pbt_filter filter;
static struct pbt_filter_error error;

/* 1 if the sample passes, 0 if not, or the parser's error. */
static int verdict(const char *source)
{
	const struct pbt_format format = PBT_OWN_FORMAT("sample", sample_fields);

	return pbt_filter_parse(&filter, source, &format, &error) ?:
	       pbt_filter_matches(&filter, &sample);
}
