// SPDX-License-Identifier: GPL-2.0
/*
 * Compiles a filter into tests that jump forward.
 *
 *   any  = all { "||" all }
 *   all  = term { "&&" term }
 *   term = { "!" } ( "(" any ")" | FIELD OPERATOR VALUE )
 */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kdev_t.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "events/filter/filter.h"

#define NO_EXIT		0xfffd
#define WORD_MAX	64

struct parser {
	struct pbt_filter *filter;
	const struct pbt_format *format;
	struct pbt_filter_error *error;
	const char *at;
	char *strings;
	unsigned int depth;
};

/*
 * The jumps out of an expression, when false and when true, that have no target
 * yet. Each list is chained through those jumps, numbered 2 * test + outcome.
 */
struct exits {
	u16 list[2];
};

static int fail(struct parser *parser, const char *at, int err, const char *cause)
{
	*parser->error = (struct pbt_filter_error){ at - parser->filter->source + 1, cause };
	return err;
}

static u16 *jump(struct parser *parser, u16 number)
{
	return &parser->filter->tests[number / 2].next[number % 2];
}

static void aim(struct parser *parser, u16 list, u16 target)
{
	while (list != NO_EXIT) {
		u16 *slot = jump(parser, list);

		list = *slot;
		*slot = target;
	}
}

static u16 chain(struct parser *parser, u16 first, u16 second)
{
	u16 last = first;

	while (*jump(parser, last) != NO_EXIT)
		last = *jump(parser, last);
	*jump(parser, last) = second;
	return first;
}

static bool take(struct parser *parser, const char *token)
{
	parser->at = skip_spaces(parser->at);
	if (strncmp(parser->at, token, strlen(token)))
		return false;
	parser->at = skip_spaces(parser->at + strlen(token));
	return true;
}

static bool find_operand(const struct pbt_format *format, const char *name, struct pbt_test *test)
{
	static const struct {
		const char *name;
		u8 operand, kind;
	} others[] = {
		{ "comm", PBT_OF_COMM, PBT_TEXT }, { "common_comm", PBT_OF_COMM, PBT_TEXT },
		{ "cpu", PBT_OF_CPU, PBT_SIGNED }, { "common_cpu", PBT_OF_CPU, PBT_SIGNED },
		{ "common_pid", PBT_OF_PID, PBT_SIGNED },
	};

	/* In ftrace, COMM and CPU in capitals are never the event's own fields. */
	if (strcmp(name, "COMM") && strcmp(name, "CPU")) {
		for (unsigned int i = 0; i < format->nr_fields; i++) {
			if (!strcasecmp(format->fields[i].name, name)) {
				test->field = format->fields[i];
				return true;
			}
		}
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(others); i++) {
		if (!strcasecmp(others[i].name, name)) {
			test->operand = others[i].operand;
			test->field = (struct pbt_field){ .size = 4, .kind = others[i].kind };
			return true;
		}
	}
	return false;
}

static int parse_field(struct parser *parser, struct pbt_test *test)
{
	const char *start = parser->at;
	char name[WORD_MAX] = "";

	while (isalnum(*parser->at) || *parser->at == '_')
		parser->at++;
	if (parser->at == start)
		return fail(parser, start, -EINVAL, "expected the name of a field");
	if (parser->at - start < WORD_MAX)
		memcpy(name, start, parser->at - start);
	if (!find_operand(parser->format, name, test))
		return fail(parser, start, -ENODATA, "the event has no such field");
	if (!pbt_is_number(&test->field) && !pbt_is_text(&test->field))
		return fail(parser, start, -EINVAL, "an array cannot be compared");
	return 0;
}

static int parse_operator(struct parser *parser, struct pbt_test *test)
{
	static const char *const spellings[] = {
		[PBT_EQ] = "==", [PBT_NE] = "!=", [PBT_LE] = "<=", [PBT_GE] = ">=",
		[PBT_LT] = "<", [PBT_GT] = ">", [PBT_BITS] = "&", [PBT_GLOB] = "~",
	};
	const char *start = skip_spaces(parser->at);

	while (test->operator < ARRAY_SIZE(spellings) && !take(parser, spellings[test->operator]))
		test->operator++;
	if (test->operator == ARRAY_SIZE(spellings) || !strncmp(start, "&&", 2))
		return fail(parser, start, -EINVAL, "expected one of == != < <= > >= & ~");
	if (pbt_is_text(&test->field) && test->operator > PBT_NE && test->operator != PBT_GLOB)
		return fail(parser, start, -EINVAL, "text is compared with ==, != or ~");
	if (!pbt_is_text(&test->field) && test->operator == PBT_GLOB)
		return fail(parser, start, -EINVAL, "~ compares text, and this field is a number");
	return 0;
}

/* Leaves the value, without its quotes, in test->text. */
static int parse_word(struct parser *parser, struct pbt_test *test)
{
	const char *start = parser->at, *end;

	if (*start == '"' || *start == '\'') {
		end = strchr(start + 1, *start);
		if (!end)
			return fail(parser, start, -EINVAL, "this quote is never closed");
		start++;
		parser->at = end + 1;
	} else {
		end = start + strcspn(start, " \t\r\n()&|");
		if (end == start)
			return fail(parser, start, -EINVAL, "expected a value");
		parser->at = end;
	}
	/* Each value follows an operator, which leaves room for its NUL. */
	test->text = memcpy(parser->strings, start, end - start);
	parser->strings += end - start;
	*parser->strings++ = '\0';
	return 0;
}

/* "8:1", since the kernel's dev_t is not the number that userspace and the trace show. */
static bool parse_device(struct pbt_test *test)
{
	unsigned int major, minor;
	char more;

	if (sscanf(test->text, "%4u:%7u%c", &major, &minor, &more) != 2 ||
	    major >> (32 - MINORBITS) || minor >> MINORBITS)
		return false;
	test->number = MKDEV(major, minor);
	return true;
}

static int parse_value(struct parser *parser, struct pbt_test *test)
{
	unsigned int bits = 8 * test->field.size;
	const char *start = parser->at;
	unsigned long long number;
	int err = parse_word(parser, test);
	bool negative;

	if (err || pbt_is_text(&test->field))
		return err;
	if (test->field.kind == PBT_DEV && parse_device(test))
		return 0;
	negative = *test->text == '-';
	if (kstrtoull(test->text + negative, 0, &number))
		return fail(parser, start, -EINVAL, "expected a number, such as 4096, -1 or 0x1f");
	if (negative && number > 1ULL << 63)
		return fail(parser, start, -EINVAL, "this number is too far below zero");
	test->number = negative ? -number : number;
	/* -1 means all ones to an unsigned field of any width. */
	if (negative && test->field.kind != PBT_SIGNED && bits < 64)
		test->number &= (1ULL << bits) - 1;
	return 0;
}

static int parse_test(struct parser *parser, struct exits *exits)
{
	unsigned int index = parser->filter->nr_tests;
	struct pbt_test *test;

	if (index == PBT_FILTER_TESTS_MAX)
		return fail(parser, parser->at, -EINVAL, "a filter holds at most 128 comparisons");
	test = &parser->filter->tests[parser->filter->nr_tests++];
	*test = (struct pbt_test){ .next = { NO_EXIT, NO_EXIT } };
	*exits = (struct exits){ { 2 * index, 2 * index + 1 } };
	return parse_field(parser, test) ?: parse_operator(parser, test) ?:
	       parse_value(parser, test);
}

static int parse_series(struct parser *parser, bool all, struct exits *exits);

static int parse_term(struct parser *parser, struct exits *exits)
{
	bool negated = false;
	const char *start;
	int err;

	while (take(parser, "!"))
		negated = !negated;
	start = parser->at;
	if (take(parser, "(")) {
		if (++parser->depth > PBT_FILTER_DEPTH_MAX)
			return fail(parser, start, -EINVAL, "parentheses nest at most 16 deep");
		err = parse_series(parser, false, exits);
		if (!err && !take(parser, ")"))
			return fail(parser, parser->at, -EINVAL, "expected &&, || or )");
		parser->depth--;
	} else {
		err = parse_test(parser, exits);
	}
	if (!err && negated)
		*exits = (struct exits){ { exits->list[true], exits->list[false] } };
	return err;
}

static int parse_member(struct parser *parser, bool all, struct exits *exits)
{
	return all ? parse_term(parser, exits) : parse_series(parser, true, exits);
}

/* "all" goes on while its members are true, and "any" while they are false. */
static int parse_series(struct parser *parser, bool all, struct exits *exits)
{
	int err = parse_member(parser, all, exits);

	while (!err && take(parser, all ? "&&" : "||")) {
		u16 decided = exits->list[!all];

		aim(parser, exits->list[all], parser->filter->nr_tests);
		err = parse_member(parser, all, exits);
		if (!err)
			exits->list[!all] = chain(parser, exits->list[!all], decided);
	}
	return err;
}

int pbt_filter_parse(struct pbt_filter *filter, const char *source, const struct pbt_format *format,
		     struct pbt_filter_error *error)
{
	struct parser parser = { filter, format, error, filter->source, filter->strings };
	struct exits exits;
	int err;

	filter->nr_tests = 0;
	if (strscpy(filter->source, source, sizeof(filter->source)) < 0)
		return fail(&parser, filter->source + PBT_FILTER_LENGTH_MAX, -EINVAL,
			    "a filter is at most 2048 characters long");
	err = parse_series(&parser, false, &exits);
	if (err)
		return err;
	if (*parser.at)
		return fail(&parser, parser.at, -EINVAL, "expected && or ||");
	aim(&parser, exits.list[false], PBT_REJECT);
	aim(&parser, exits.list[true], PBT_ACCEPT);
	return 0;
}
