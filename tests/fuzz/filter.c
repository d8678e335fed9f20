// SPDX-License-Identifier: GPL-2.0
/* A filter is refused at a place inside it, or runs to an end and has an opposite. */
#include <assert.h>

#include "filter_shim.h"

static void check_accepted(const char *source, int passes)
{
	char negation[PBT_FILTER_LENGTH_MAX + 4];

	for (unsigned int i = 0; i < filter.nr_tests; i++) {
		for (int outcome = 0; outcome < 2; outcome++) {
			unsigned int next = filter.tests[i].next[outcome];

			assert(next >= PBT_REJECT || (next > i && next < filter.nr_tests));
		}
	}
	/* That may be too long or too deep. */
	snprintf(negation, sizeof(negation), "!(%s)", source);
	assert(verdict(negation) != passes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *source = strndup((const char *)data, size);
	int passes = verdict(source);

	if (passes >= 0)
		check_accepted(source, passes);
	else
		assert(error.cause && error.position >= 1 && error.position <= strlen(source) + 1);
	free(source);
	return 0;
}
