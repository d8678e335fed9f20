// SPDX-License-Identifier: GPL-2.0
#include "sources/sources.h"

static struct pbtrace_source *const sources[] = {
#ifdef CONFIG_BLOCK
	&pbt_block_source,
#endif
	&pbt_blocked_source,
	&pbt_sample_source,
	&pbt_stacks_source,
};

/* Some sources depend on which events and CPUs the session has chosen. */
int pbt_sources_follow(struct pbt_selection *selection, struct pbt_followed *followed)
{
	int err = pbt_stacks_follow(selection);

	pbt_sample_follow(selection);
	if (IS_ENABLED(CONFIG_BLOCK))
		err = pbt_block_follow(selection, followed) ?: err;
	return err;
}

static void unregister_sources(unsigned int count)
{
	while (count--)
		pbtrace_unregister(sources[count]);
}

int pbt_sources_init(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(sources); i++) {
		int err = pbtrace_register(sources[i]);

		if (err) {
			unregister_sources(i);
			return err;
		}
	}
	return 0;
}

void pbt_sources_exit(void)
{
	unregister_sources(ARRAY_SIZE(sources));
}
