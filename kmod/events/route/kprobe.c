// SPDX-License-Identifier: GPL-2.0
/* kprobe:FUNCTION and kretprobe:FUNCTION: probes that last as long as a session wants them. */
#include <linux/ctype.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "events/route/kprobe.h"

#define PBT_KPROBE_PREFIX "pbtrace_"
/* The kernel's most. Its default misses returns once ten threads sleep in the function. */
#define CALLS_IN_FLIGHT 4096

bool pbt_is_kprobe_group(const char *group)
{
	return !strcmp(group, "kprobe") || !strcmp(group, "kretprobe");
}

/* Whoever else held one of ours by its name in tracefs would keep us from deleting it. */
bool pbt_is_own_kprobe(const char *group, const char *name)
{
	return !strcmp(group, PBT_KPROBE_GROUP) && str_has_prefix(name, PBT_KPROBE_PREFIX);
}

#ifdef CONFIG_KPROBE_EVENTS
/* The name becomes part of a command, so it must be no more than a name. */
static bool is_symbol(const char *text)
{
	if (!isalpha(*text) && *text != '_')
		return false;
	while (isalnum(*text) || *text == '_' || *text == '.')
		text++;
	return !*text;
}

/* Returns the probe's name in tracefs. Under pbt_config_lock. */
char *pbt_kprobe_create(const char *group, const char *function)
{
	static char text[MAX_DYNEVENT_CMD_LEN];
	static unsigned int serial;
	struct dynevent_cmd command;
	char *name;
	int err;

	if (!is_symbol(function) || strlen(function) >= KSYM_NAME_LEN)
		return ERR_PTR(-ENOENT);
	name = kasprintf(GFP_KERNEL, PBT_KPROBE_PREFIX "%u", serial++);
	if (!name)
		return ERR_PTR(-ENOMEM);
	kprobe_event_cmd_init(&command, text, sizeof(text));
	if (!strcmp(group, "kretprobe"))
		snprintf(text, sizeof(text), "r%u:%s/%s %s ret=$retval:s64", CALLS_IN_FLIGHT,
			 PBT_KPROBE_GROUP, name, function);
	else
		snprintf(text, sizeof(text), "p:%s/%s %s", PBT_KPROBE_GROUP, name, function);
	err = dynevent_create(&command);
	if (err)
		kfree(name);
	return err ? ERR_PTR(err) : name;
}

void pbt_kprobe_delete(char *name)
{
	if (name)
		kprobe_event_delete(name);
	kfree(name);
}
#else
char *pbt_kprobe_create(const char *group, const char *function)
{
	return ERR_PTR(-EOPNOTSUPP);
}

void pbt_kprobe_delete(char *name)
{
}
#endif
