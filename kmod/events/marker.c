// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/pbtrace_marker: each write is a mark in every session. It is a file of
 * its own so that root can open it to others without opening the rings.
 */
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "core/session.h"
#include "events/marker.h"
#include "events/route/route.h"
#include "events/source.h"
#include "events/write/bundle.h"

#define MARK_MAX	SZ_4K
#define SHORT_MARK_MAX	200
/* Up to here every size in the event takes one byte. */
#define QUICK_TEXT_MAX	100
#define QUICK_MAX	(4 + QUICK_TEXT_MAX)

enum { PF_EVENT_PRINT = 3, PF_PRINT_TEXT = 2 };

struct mark {
	u32 buf;
	char prefix[12];	/* room to put "I|4194304|" before the text */
	char text[];
};

static struct pbt_event mark_event;

/* One that fits 64 bits. Perfetto takes any other value for an error. */
static bool is_integer(const char *at, const char *end)
{
	static const char largest[] = "9223372036854775807";
	const long digits_max = sizeof(largest) - 1;

	at += at < end && *at == '-';
	if (at == end || end - at > digits_max ||
	    (end - at == digits_max && memcmp(at, largest, digits_max) > 0))
		return false;
	while (at < end && isdigit(*at))
		at++;
	return at == end;
}

/* What follows the pid, if the text is in one of atrace's forms; otherwise NULL. */
static char *atrace_rest(char *text, char *end)
{
	char *rest = text + 2, *bar;

	if (*text == 'E' && text + 1 == end)
		return end;
	if (end - text < 3 || text[1] != '|')
		return NULL;
	while (rest < end && isdigit(*rest))
		rest++;
	if (*text == 'E' && (rest == end || *rest == '|'))
		return end;
	if (end - rest < 2 || *rest != '|' || rest[1] == '|')
		return NULL;
	if (*text == 'B' || *text == 'I')
		return rest;
	bar = memchr(rest + 1, '|', end - rest - 1);
	if (!bar || !strchr("CSF", *text))
		return NULL;
	end = memchr(bar + 1, '|', end - bar - 1) ?: end;
	return is_integer(bar + 1, end) ? rest : NULL;
}

/*
 * Rewrites the text's head as "TYPE|TGID". The pid that a program gives is its
 * own claim, in its own namespace. Plain text becomes an instant.
 */
static struct pbt_span mark_compose(struct mark *mark, size_t length)
{
	char *end = mark->text + length, *start, type = mark->text[0];
	u32 tgid = current->tgid;

	while (end > mark->text && (end[-1] == '\n' || end[-1] == '\r'))
		end--;
	start = atrace_rest(mark->text, end);
	if (!start) {
		type = 'I';
		if (end == mark->text)
			*end++ = ' ';
		/* Perfetto would end the name at its separator. */
		for (char *at = mark->text; at < end; at++)
			if (*at == '|')
				*at = '!';
		start = mark->text - 1;
		*start = '|';
	}
	do {
		*--start = '0' + tgid % 10;
	} while (tgid /= 10);
	*--start = '|';
	*--start = type;
	mark->buf = (end - start) << 16 | (start - (char *)mark);
	return (struct pbt_span){ start, end - start };
}

/* Returns the length up to any NUL, or -EFAULT. strncpy_from_user() costs thrice as much. */
static long fetch_text(char *to, const char __user *from, size_t size)
{
	const u64 ones = REPEAT_BYTE(1);
	size_t at = 0;
	u64 word;

	if (!user_read_access_begin(from, size))
		return -EFAULT;
	for (; at + sizeof(word) <= size; at += sizeof(word)) {
		unsafe_get_user(word, (const u64 __user *)(from + at), fault);
		if ((word - ones) & ~word & ones << 7)
			break;
		pb_put_raw((u8 *)to + at, &word, sizeof(word));
	}
	for (; at < size; at++) {
		unsafe_get_user(to[at], from + at, fault);
		if (!to[at])
			break;
	}
	user_read_access_end();
	return at;
fault:
	user_read_access_end();
	return -EFAULT;
}

/* As a compiled probe does for its event. False leaves the mark to the table-driven path. */
static bool write_quickly(const struct pbt_route *route, struct pbt_span text)
{
	struct pbtrace_writer *w = this_cpu_read(*route->writers);
	struct pbt_open_event event;
	bool written;

	if (text.size > QUICK_TEXT_MAX || !pbt_writer_claim(w))
		return false;
	written = pbt_event_try_open(w, QUICK_MAX, &event);
	if (written) {
		u8 *print = pb_open(event.payload, PF_EVENT_PRINT, 1);
		u8 *body = pb_open(print, PF_PRINT_TEXT, 1);
		u8 *end = pbt_copy_text(body, text, false);

		pb_close(body, end, 1);
		pb_close(print, end, 1);
		pbt_event_close(w, QUICK_MAX, event, end);
		pbt_writer_count(w);
	}
	pbt_writer_release(w);
	return written;
}

static void mark_deliver(struct mark *mark, size_t length)
{
	struct pbt_span text = mark_compose(mark, length);
	const struct pbt_route *route;
	unsigned int served;

	preempt_disable();
	route = rcu_dereference_sched(mark_event.route);
	served = route->nr_plain && write_quickly(route, text);
	if (served < route->nr_subs)
		pbt_route_deliver(route, mark, served, route->nr_subs);
	preempt_enable();
}

static ssize_t marker_write(struct file *file, const char __user *text, size_t size, loff_t *at)
{
	u32 short_mark[(sizeof(struct mark) + SHORT_MARK_MAX) / sizeof(u32)];
	struct mark *mark = (struct mark *)short_mark;
	long length;

	if (size > MARK_MAX)
		return -EMSGSIZE;
	if (!size || !pbtrace_enabled(&pbt_events_source))
		return size;
	if (size > SHORT_MARK_MAX)
		mark = kmalloc(struct_size(mark, text, size), GFP_KERNEL);
	if (!mark)
		return -ENOMEM;

	length = fetch_text(mark->text, text, size);
	if (length >= 0)
		mark_deliver(mark, length);
	if (size > SHORT_MARK_MAX)
		kfree(mark);
	return length < 0 ? length : size;
}

static const struct file_operations marker_fops = {
	.owner	= THIS_MODULE,
	.open	= stream_open,
	.write	= marker_write,
};

static struct miscdevice marker_device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "pbtrace_marker",
	.fops	= &marker_fops,
	.mode	= 0200,
};

static int mark_attach(struct pbt_event *event)
{
	return 0;
}

static void mark_nothing(struct pbt_event *event)
{
}

static void mark_event_put(void)
{
	mutex_lock(&pbt_config_lock);
	pbt_event_put(&mark_event);
	mutex_unlock(&pbt_config_lock);
}

int pbt_marker_init(void)
{
	static const struct pbt_event_ops ops = { mark_attach, mark_nothing, mark_nothing };
	static struct pbt_field field = PBT_OWN_TEXT(struct mark, buf);
	int err;

	mark_event.format = (struct pbt_format){ PBT_MARK_GROUP, PBT_MARK_NAME, 1, &field };
	mark_event.is_mark = true;
	mutex_lock(&pbt_config_lock);
	err = pbt_event_init(&mark_event, &ops);
	mutex_unlock(&pbt_config_lock);
	if (err)
		return err;
	err = misc_register(&marker_device);
	if (err)
		mark_event_put();
	return err;
}

void pbt_marker_exit(void)
{
	misc_deregister(&marker_device);
	mark_event_put();
}
