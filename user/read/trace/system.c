// SPDX-License-Identifier: GPL-2.0
/* What a trace says of its machine: names, clocks and processes. */
#include "read/trace/scan.h"

void scan_system_info(struct scan *scan, struct pb_span message)
{
	struct pb_field uts = pb_find_field(message, PF_SYSTEM_UTSNAME);
	struct trace_info *info = scan->info;

	if (!scan_is_whole(scan, message) || !uts.number)
		return;
	text_copy(info->release, INFO_SIZE, message_text(uts.bytes, PF_UTS_RELEASE));
	text_copy(info->version, INFO_SIZE, message_text(uts.bytes, PF_UTS_VERSION));
	text_copy(info->machine, INFO_SIZE, message_text(uts.bytes, PF_UTS_MACHINE));
}

static void scan_attribute(struct scan *scan, struct pb_span attribute)
{
	struct text key = message_text(attribute, PF_ATTRIBUTE_KEY);

	if (text_is(key, "hostname"))
		text_copy(scan->info->hostname, INFO_SIZE,
			  message_text(attribute, PF_ATTRIBUTE_STRING));
}

void scan_attributes(struct scan *scan, struct pb_span attributes)
{
	struct pb_field field;

	if (!scan_is_whole(scan, attributes))
		return;
	for_each_pb_field(field, attributes)
		if (field.number == PF_ATTRIBUTES_ATTRIBUTE)
			scan_attribute(scan, field.bytes);
}

static uint64_t clock_reading(struct pb_span snapshot, uint64_t id)
{
	struct pb_field field;

	for_each_pb_field(field, snapshot)
		if (field.number == PF_SNAPSHOT_CLOCK &&
		    message_number(field.bytes, PF_CLOCK_ID) == id)
			return message_number(field.bytes, PF_CLOCK_TIMESTAMP);
	return 0;
}

void scan_clocks(struct scan *scan, struct pb_span snapshot)
{
	uint64_t real = clock_reading(snapshot, PF_REALTIME);
	uint64_t boot = clock_reading(snapshot, PF_BOOTTIME);
	struct trace_info *info = scan->info;

	if (scan_is_whole(scan, snapshot) && !info->boot_time && boot && boot < real &&
	    real < TIME_MAX)
		info->boot_time = real - boot;
}

static void submit_thread(struct scan *scan, const struct packet *packet, int32_t tid,
			  int32_t tgid, int32_t ppid, struct text name)
{
	struct draft draft;

	tasks_presume(scan->tasks, tid, tgid, name);
	if (!packet->timestamp.number)
		return;
	draft_start(&draft, ROLE_THREAD, text_of("pbtrace"), text_of("thread"));
	draft.time = packet->timestamp.value;
	draft_number(&draft, text_of("tid"), PF_TYPE_INT32, tid);
	draft_number(&draft, text_of("pid"), PF_TYPE_INT32, tgid);
	draft_number(&draft, text_of("ppid"), PF_TYPE_INT32, ppid);
	draft_text(&draft, text_of("name"), name);
	draft_submit(scan, &draft);
}

/* The last part of argv[0], which is what the kernel calls most processes. */
static struct text program_name(struct pb_span process)
{
	struct pb_field field;

	for_each_pb_field(field, process) {
		struct text path = span_text(field.bytes);
		const char *slash = memrchr(path.data, '/', path.size);

		if (field.number != PF_PROCESS_CMDLINE)
			continue;
		/* A kernel thread's name, such as kworker/0:1, is no path. */
		if (!slash || (*path.data != '/' && *path.data != '.'))
			return path;
		return (struct text){ slash + 1, path.data + path.size - slash - 1 };
	}
	return text_of("");
}

static void scan_thread(struct scan *scan, const struct packet *packet, struct pb_span thread)
{
	submit_thread(scan, packet, message_number(thread, PF_THREAD_TID),
		      message_number(thread, PF_THREAD_TGID), 0,
		      message_text(thread, PF_THREAD_NAME));
}

static void scan_process(struct scan *scan, const struct packet *packet, struct pb_span process)
{
	int32_t pid = message_number(process, PF_PROCESS_PID);

	/* A command line is only a guess at the name, so it never replaces one. */
	submit_thread(scan, packet, pid, pid, message_number(process, PF_PROCESS_PPID),
		      text_of(""));
	tasks_presume(scan->tasks, pid, pid, program_name(process));
}

void scan_process_tree(struct scan *scan, const struct packet *packet)
{
	struct pb_field field;

	if (!scan_is_whole(scan, packet->payload.bytes))
		return;
	for_each_pb_field(field, packet->payload.bytes) {
		if (field.number == PF_TREE_PROCESS)
			scan_process(scan, packet, field.bytes);
		else if (field.number == PF_TREE_THREAD)
			scan_thread(scan, packet, field.bytes);
	}
}
