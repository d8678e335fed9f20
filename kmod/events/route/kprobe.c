// SPDX-License-Identifier: GPL-2.0
/* kprobe:FUNCTION and kretprobe:FUNCTION: probes that last as long as a session wants them. */
#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "events/route/kprobe.h"

bool pbt_is_kprobe_group(const char *group)
{
	return !strcmp(group, "kprobe") || !strcmp(group, "kretprobe");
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

	if (!is_symbol(function))
		return ERR_PTR(-ENOENT);
	name = kasprintf(GFP_KERNEL, "pbtrace_%u", serial++);
	if (!name)
		return ERR_PTR(-ENOMEM);
	kprobe_event_cmd_init(&command, text, sizeof(text));
	if (!strcmp(group, "kretprobe"))
		err = kretprobe_event_gen_cmd_start(&command, name, function, "ret=$retval:s64");
	else
		err = kprobe_event_gen_cmd_start(&command, name, function);
	err = err ?: kprobe_event_gen_cmd_end(&command);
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
