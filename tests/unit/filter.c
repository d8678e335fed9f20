// SPDX-License-Identifier: GPL-2.0
/* Field filters: each comparison, each refusal, and random expressions of known value. */
#include "filter_shim.h"

#include <kselftest_harness.h>

static const struct comparison {
	const char *source;
	bool holds;
} comparisons[] = {
	{ "tiny == -3", true }, { "tiny<0", true }, { "tiny >= -2", false },
	{ "ret <= -22", true }, { "ret > 1", false }, { "ret != -22", false },
	{ "port == -1", true }, { "port > 65535", false }, { "port == 0177777", true },
	{ "bytes > 4096", true }, { "bytes & 0x8000000000000000", true }, { "bytes&1", false },
	{ "dev == 8:1", true }, { "dev == 0x800001", true }, { "dev == 8:2", false },
	{ "full == full", true }, { "full == ful", false }, { "full != 'full'", false },
	{ "name ~ \"eth[0-3]\"", true }, { "name ~ '!eth*'", false }, { "NAME == eth0", true },
	{ "pointed == 'a b&&c'", true }, { "pointed ~ ?", false }, { "name == \"\"", false },
	{ "comm ~ db*", true }, { "common_pid == 42", true }, { "CPU != 3", false },
};

static char *put_series(char *to, unsigned int depth, bool *value);

static char *put_term(char *to, unsigned int depth, bool *value)
{
	const struct comparison *comparison = &comparisons[random() % ARRAY_SIZE(comparisons)];
	int nots = random() % 3;

	to += sprintf(to, "%.*s%.*s", (int)(random() % 2), " ", nots, "!!");
	if (depth && random() % 2) {
		to = stpcpy(put_series(stpcpy(to, "("), depth - 1, value), ")");
	} else {
		to = stpcpy(to, comparison->source);
		*value = comparison->holds;
	}
	*value ^= nots % 2;
	return to;
}

/* Up to four terms with no parentheses between them, so that precedence decides. */
static char *put_series(char *to, unsigned int depth, bool *value)
{
	bool any = false, all, next;

	to = put_term(to, depth, &all);
	for (int more = random() % 4; more; more--) {
		bool conjoined = random() % 2;

		to = put_term(stpcpy(to, conjoined ? "&&" : " ||"), depth, &next);
		any |= !conjoined && all;
		all = next && (all || !conjoined);
	}
	*value = any || all;
	return to;
}

TEST(random_expressions_have_their_value)
{
	char source[2 * PBT_FILTER_LENGTH_MAX];
	bool value;

	srandom(1);
	for (int i = 0; i < 50000; i++) {
		put_series(source, i % 3, &value);
		ASSERT_EQ(value, verdict(source))
			TH_LOG("%s", source);
	}
}

TEST(refusals_say_where_and_why)
{
	static const struct {
		const char *source;
		unsigned int position;
		const char *cause;
	} refusals[] = {
		{ "", 1, "name of a field" }, { "ret < 0 &&", 11, "name of a field" },
		{ "ret < 0 || nope == 1", 12, "no such field" }, { "array == 1", 1, "an array" },
		{ "ret = 1", 5, "one of ==" }, { "ret && tiny", 5, "one of ==" },
		{ "name < a", 6, "text is compared" }, { "ret ~ 1", 5, "is a number" },
		{ "ret ==", 7, "a value" }, { "ret == 4k", 8, "a number" },
		{ "bytes == 18446744073709551616", 10, "a number" },
		{ "ret == -9223372036854775809", 8, "below zero" },
		{ "dev == 4096:1", 8, "a number" }, { "name == \"a", 9, "never closed" },
		{ "(ret < 0", 9, "or )" }, { "ret < 0)", 8, "&& or ||" },
		{ "ret < 0 and tiny < 0", 9, "&& or ||" },
		{ "(((((((((((((((((ret < 0", 17, "16 deep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		ASSERT_GT(0, verdict(refusals[i].source));
		ASSERT_EQ(refusals[i].position, error.position)
			TH_LOG("%s", refusals[i].source);
		ASSERT_NE(NULL, strstr(error.cause, refusals[i].cause))
			TH_LOG("%s: %s", refusals[i].source, error.cause);
	}
}

TEST(limits_are_exact)
{
	char source[PBT_FILTER_LENGTH_MAX + 2] = "", *end = source;

	for (int i = 1; i < PBT_FILTER_TESTS_MAX; i++)
		end = stpcpy(end, "ret>0||");
	end = stpcpy(end, "ret<0");
	ASSERT_EQ(1, verdict(source));
	stpcpy(end, "||ret<0");
	ASSERT_EQ(-EINVAL, verdict(source));

	memset(source, 'x', PBT_FILTER_LENGTH_MAX);
	memcpy(source, "name~", 5);
	ASSERT_EQ(0, verdict(source));
	source[PBT_FILTER_LENGTH_MAX] = 'x';
	ASSERT_EQ(-EINVAL, verdict(source));
}

TEST_HARNESS_MAIN
