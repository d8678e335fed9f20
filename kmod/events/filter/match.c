// SPDX-License-Identifier: GPL-2.0
#include <linux/glob.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "events/filter/filter.h"
#include "events/format/text.h"
#include "events/format/value.h"

static noinline bool text_matches(const struct pbt_test *test, const void *record)
{
	char copy[PBT_POINTED_TEXT_MAX + PB_SLACK];
	struct pbt_span span = { current->comm, TASK_COMM_LEN };
	const char *text;

	if (test->operand == PBT_OF_RECORD)
		span = pbt_contents(&test->field, record);
	text = span.data;
	if (test->field.kind == PBT_TEXT_POINTER) {
		*pbt_put_text(copy, &test->field, record) = '\0';
		text = copy;
	} else if (!memchr(text, '\0', span.size)) {
		span.size = min_t(unsigned int, span.size, PBT_POINTED_TEXT_MAX);
		*pbt_copy_text(copy, span, false) = '\0';
		text = copy;
	}
	if (test->operator == PBT_GLOB)
		return *test->text == '!' ? !glob_match(test->text + 1, text) :
					    glob_match(test->text, text);
	return !strcmp(test->text, text) == (test->operator == PBT_EQ);
}

static bool number_matches(const struct pbt_test *test, const void *record)
{
	/* Flipping the top bit orders signed numbers as unsigned ones. */
	u64 flip = (u64)(test->field.kind == PBT_SIGNED) << 63;
	u64 value = test->operand == PBT_OF_RECORD ? pbt_value(&test->field, record) :
		    test->operand == PBT_OF_PID ? current->pid : raw_smp_processor_id();

	switch (test->operator) {
	case PBT_EQ:
		return value == test->number;
	case PBT_NE:
		return value != test->number;
	case PBT_LE:
		return (value ^ flip) <= (test->number ^ flip);
	case PBT_GE:
		return (value ^ flip) >= (test->number ^ flip);
	case PBT_LT:
		return (value ^ flip) < (test->number ^ flip);
	case PBT_GT:
		return (value ^ flip) > (test->number ^ flip);
	default:
		return value & test->number;
	}
}

bool pbt_filter_matches(const struct pbt_filter *filter, const void *record)
{
	unsigned int next = 0;

	while (next < PBT_REJECT) {
		const struct pbt_test *test = &filter->tests[next];

		next = test->next[pbt_is_text(&test->field) ? text_matches(test, record) :
							      number_matches(test, record)];
	}
	return next == PBT_ACCEPT;
}
