// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <pbtrace/messages.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/message.h"
#include "record/processes.h"

#define CMDLINE_MAX	4096
#define KTHREADD_PID	2
#define CGROUP_MOUNT	"/sys/fs/cgroup"

enum { CGROUP_ID = 1, CGROUP_PATH };

/* In a new pid namespace it may still be the outer one's, with other processes by those ids. */
static bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 && atoi(self) == getpid();
}

static size_t read_cmdline(pid_t pid, char *to)
{
	ssize_t size = 0;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		size = read(fd, to, CMDLINE_MAX);
		close(fd);
	}
	return size > 0 && *to ? size : 0;
}

static void add_process(struct trace *trace, const struct pbtrace_process *process, bool use_proc)
{
	struct pb_buffer *b = &trace->own;
	char cmdline[CMDLINE_MAX];
	/* Kernel threads have none, and a big machine has thousands of them. */
	bool has_cmdline = use_proc && process->local_pid && process->ppid != KTHREADD_PID;
	size_t size = has_cmdline ? read_cmdline(process->local_pid, cmdline) : 0;
	__u8 *packet = trace_packet(trace), *tree, *entry;

	pb_add_uint(b, PF_PACKET_TIMESTAMP, process->seen_ns);
	tree = pb_begin(b, PF_PACKET_PROCESS_TREE);
	entry = pb_begin(b, PF_TREE_PROCESS);
	pb_add_uint(b, PF_PROCESS_PID, process->pid);
	pb_add_uint(b, PF_PROCESS_PPID, process->ppid);
	pb_add_uint(b, PF_PROCESS_UID, (int32_t)process->uid);
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strnlen(cmdline + at, size - at);
		if (length)
			pb_add_bytes(b, PF_PROCESS_CMDLINE, cmdline + at, length);
	}
	if (!size)
		pb_add_string(b, PF_PROCESS_CMDLINE, process->comm);
	pb_end(b, entry);

	entry = pb_begin(b, PF_TREE_THREAD);
	pb_add_uint(b, PF_THREAD_TID, process->pid);
	pb_add_uint(b, PF_THREAD_TGID, process->pid);
	pb_add_string(b, PF_THREAD_NAME, process->comm);
	pb_end(b, entry);
	pb_end(b, tree);
	pb_end(b, packet);
}

static void describe_cgroup_path(struct pb_buffer *b)
{
	__u8 *descriptor = pb_begin(b, PF_BUNDLE_DESCRIPTOR), *message;

	pb_add_uint(b, PF_DESCRIPTOR_EVENT_ID, PBTRACE_CGROUP_PATH_EVENT);
	pb_add_string(b, PF_DESCRIPTOR_GROUP, "pbtrace");
	message = pb_begin(b, PF_DESCRIPTOR_MESSAGE);
	pb_add_string(b, PF_MESSAGE_NAME, "cgroup_path");
	pf_describe_field(b, "cgroup_id", CGROUP_ID, PF_TYPE_UINT64, NULL);
	pf_describe_field(b, "path", CGROUP_PATH, PF_TYPE_STRING, NULL);
	pb_end(b, message);
	pb_end(b, descriptor);
}

static void add_cgroup(struct trace *trace, uint64_t id, const char *path)
{
	struct pb_buffer *b = &trace->own;
	__u8 *packet = trace_packet(trace), *bundle = pb_begin(b, PF_PACKET_FTRACE_EVENTS);
	__u8 *event, *payload;

	pb_add_uint(b, PF_BUNDLE_CPU, 0);
	if (!trace->last_cgroup)
		describe_cgroup_path(b);
	event = pb_begin(b, PF_BUNDLE_EVENT);
	pb_add_uint(b, PF_EVENT_TIMESTAMP, trace->rings->session->status.boot_ns);
	pb_add_uint(b, PF_EVENT_PID, 0);
	payload = pb_begin(b, PBTRACE_CGROUP_PATH_EVENT);
	pb_add_uint(b, CGROUP_ID, id);
	pb_add_bytes(b, CGROUP_PATH, path, strnlen(path, CMDLINE_MAX));
	pb_end(b, payload);
	pb_end(b, event);
	pb_end(b, bundle);
	pb_end(b, packet);
	if (id > trace->last_cgroup)
		trace->last_cgroup = id;
}

/* A cgroup's id is the inode number of its folder, and new ones get higher numbers. */
static void add_cgroups(struct trace *trace)
{
	uint64_t known = trace->last_cgroup;
	struct statfs mount;
	FTSENT *entry;
	FTS *walk;

	if (statfs(CGROUP_MOUNT, &mount) || mount.f_type != CGROUP2_SUPER_MAGIC)
		return;
	walk = must(fts_open((char *[]){ CGROUP_MOUNT, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL));
	while ((entry = fts_read(walk)))
		if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_ino > known)
			add_cgroup(trace, entry->fts_ino, entry->fts_path + strlen(CGROUP_MOUNT));
	fts_close(walk);
}

void add_processes(struct trace *trace)
{
	struct pbtrace_process processes[64];
	struct pbtrace_read read = { .buffer = (uintptr_t)processes };
	bool use_proc = proc_is_ours();

	do {
		read.size = sizeof(processes);
		session_call(trace->rings->session, PBTRACE_PROCESSES, &read);
		for (size_t i = 0; i < read.size / sizeof(*processes); i++)
			add_process(trace, &processes[i], use_proc);
	} while (read.size);
	add_cgroups(trace);
}
