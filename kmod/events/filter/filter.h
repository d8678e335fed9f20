/* SPDX-License-Identifier: GPL-2.0 */
/* Tests on an event's fields, in ftrace's syntax. */
#ifndef PBT_FILTER_H
#define PBT_FILTER_H

#include "events/format/layout.h"

#define PBT_FILTER_LENGTH_MAX	2048
#define PBT_FILTER_TESTS_MAX	128
#define PBT_FILTER_DEPTH_MAX	16

enum pbt_operator { PBT_EQ, PBT_NE, PBT_LE, PBT_GE, PBT_LT, PBT_GT, PBT_BITS, PBT_GLOB };
enum pbt_operand { PBT_OF_RECORD, PBT_OF_COMM, PBT_OF_PID, PBT_OF_CPU };

/* In pbt_test.next, above every test's index. */
enum { PBT_REJECT = 0xfffe, PBT_ACCEPT = 0xffff };

struct pbt_test {
	struct pbt_field field;
	union {
		u64 number;
		const char *text;
	};
	u8 operator, operand;
	u16 next[2];	/* if false and if true; always a later test, so a run ends */
};

struct pbt_filter {
	unsigned int nr_tests;
	char source[PBT_FILTER_LENGTH_MAX + 1];
	char strings[PBT_FILTER_LENGTH_MAX + 1];
	struct pbt_test tests[PBT_FILTER_TESTS_MAX];
};

struct pbt_filter_error {
	unsigned int position;	/* counting from 1 */
	const char *cause;
};

/* Returns 0, -ENODATA for a field that the event lacks, or -EINVAL. */
int pbt_filter_parse(struct pbt_filter *filter, const char *source, const struct pbt_format *format,
		     struct pbt_filter_error *error);
bool pbt_filter_matches(const struct pbt_filter *filter, const void *record);

#endif
