/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The interface of /dev/pbtrace. Documentation/ring.md goes from open() to data. */
#ifndef _PBTRACE_ABI_H
#define _PBTRACE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PBTRACE_ABI_VERSION	1

#define PBTRACE_SESSIONS_MAX	16
#define PBTRACE_NAME_MAX	32
#define PBTRACE_MESSAGE_MAX	256
#define PBTRACE_VALUE_MAX	4096

/* Set in the id of a 32-bit program's system call. */
#define PBTRACE_SYSCALL_COMPAT	(1 << 29)

/**
 * struct pbtrace_chunk - where one published chunk lies
 * @offset: from the start of the CPU's mapping
 * @end_ns: when it was published; nothing in it is later
 * @lost: the dropped events that it tells of
 * @events: the events that it and its continuations hold
 * @size: bytes used
 * @flags: PBTRACE_CHUNK_CONTINUATION if it must directly follow the chunk before
 * @reserved: 0
 */
struct pbtrace_chunk {
	__u64 offset;
	__u64 end_ns;
	__u64 lost;
	__u32 events;
	__u32 size;
	__u32 flags;
	__u32 reserved;
};

#define PBTRACE_CHUNK_CONTINUATION 1

/**
 * struct pbtrace_ring - the start of a CPU's mapping, all of which is read-only
 * @head: the position after the newest chunk. Positions count up and wrap at 2^64.
 * @tail: the oldest position whose chunk has not been reused
 * @released: the position given last to PBTRACE_RELEASE; may lie before @tail
 * @overwritten: events in chunks that were reused unread
 * @overwritten_ns: the @end_ns of the last such chunk
 * @mask: position P is described by chunks[P & mask]
 * @chunks: the descriptors
 */
struct pbtrace_ring {
	__u64 head;
	__u64 tail;
	__u64 released;
	__u64 overwritten;
	__u64 overwritten_ns;
	__u64 mask;
	struct pbtrace_chunk chunks[];
};

/* A CPU's ring is mapped at this offset. mmap() fails with ENXIO while it has none. */
#define PBTRACE_RING_SHIFT	40
#define PBTRACE_RING_OFFSET(cpu) ((__u64)(cpu) << PBTRACE_RING_SHIFT)

/**
 * struct pbtrace_attach - bind the file to a session
 * @version: in, the caller's PBTRACE_ABI_VERSION; out, with EPROTO, the module's
 * @flags: for a new session, PBTRACE_ATTACH_ONE_FILE or 0
 * @name: a sysfs session; or empty for a new, stopped one that dies with the file
 */
struct pbtrace_attach {
	__u32 version;
	__u32 flags;
	char name[PBTRACE_NAME_MAX];
};

/* All chunks will go into one file, so each need not name its threads again. */
#define PBTRACE_ATTACH_ONE_FILE	1

/**
 * struct pbtrace_setting - read or write what the session's sysfs file @name holds
 * @name: the file
 * @value: its text
 * @error: why a write failed
 */
struct pbtrace_setting {
	char name[PBTRACE_NAME_MAX];
	char value[PBTRACE_VALUE_MAX];
	char error[PBTRACE_MESSAGE_MAX];
};

/**
 * struct pbtrace_status - a session at one moment
 * @flags: PBTRACE_STATUS_*
 * @nr_cpus: above the highest possible CPU
 * @nr_rings: how many CPUs have a ring. It only grows while the file is open.
 * @chunk_size: the most that a chunk holds
 * @ring_size: the length of each mapping
 * @events: kept, on all CPUs
 * @lost: dropped, on all CPUs
 * @boot_ns: CLOCK_BOOTTIME, outside any time namespace
 * @monotonic_ns: CLOCK_MONOTONIC, likewise
 * @raw_ns: CLOCK_MONOTONIC_RAW, likewise
 * @real_ns: CLOCK_REALTIME
 * @trigger_ns: when the trigger fired
 * @trigger_cause: why
 */
struct pbtrace_status {
	__u32 flags;
	__u32 nr_cpus;
	__u32 nr_rings;
	__u32 chunk_size;
	__u64 ring_size;
	__u64 events;
	__u64 lost;
	__u64 boot_ns;
	__u64 monotonic_ns;
	__u64 raw_ns;
	__u64 real_ns;
	__u64 trigger_ns;
	char trigger_cause[PBTRACE_MESSAGE_MAX];
};

#define PBTRACE_STATUS_ENABLED		(1 << 0)
/* A trigger fired, and the rings keep its moment until PBTRACE_REARM. */
#define PBTRACE_STATUS_TRIGGERED	(1 << 1)
/* Keeping that moment is about to cost new events. */
#define PBTRACE_STATUS_CROWDED		(1 << 2)

/**
 * struct pbtrace_cpu - one CPU's counter or position
 * @cpu: in
 * @reserved: 0
 * @value: in for PBTRACE_RELEASE, out for PBTRACE_LOST
 */
struct pbtrace_cpu {
	__u32 cpu;
	__u32 reserved;
	__u64 value;
};

/**
 * struct pbtrace_read - read on from a cursor
 * @buffer: the address to fill
 * @size: in, its size; out, the bytes stored, which is 0 at the end
 * @cursor: 0 at first; updated
 */
struct pbtrace_read {
	__u64 buffer;
	__u64 size;
	__u64 cursor;
};

/**
 * struct pbtrace_process - an element of what PBTRACE_PROCESSES stores
 * @seen_ns: a time at which it was alive
 * @pid: in the initial namespace
 * @ppid: likewise
 * @local_pid: in the caller's namespace, or 0
 * @uid: in the initial namespace
 * @comm: its name
 */
struct pbtrace_process {
	__u64 seen_ns;
	__s32 pid;
	__s32 ppid;
	__s32 local_pid;
	__u32 uid;
	char comm[16];
};

#define PBTRACE_IOCTL		0xBD

#define PBTRACE_ATTACH		_IOWR(PBTRACE_IOCTL, 0x40, struct pbtrace_attach)
#define PBTRACE_SET		_IOWR(PBTRACE_IOCTL, 0x41, struct pbtrace_setting)
#define PBTRACE_GET		_IOWR(PBTRACE_IOCTL, 0x42, struct pbtrace_setting)
#define PBTRACE_STATUS		_IOR(PBTRACE_IOCTL, 0x43, struct pbtrace_status)
#define PBTRACE_LOST		_IOWR(PBTRACE_IOCTL, 0x44, struct pbtrace_cpu)
/* Become the session's one consumer. Nothing is overwritten until the file is closed. */
#define PBTRACE_CONSUME		_IO(PBTRACE_IOCTL, 0x45)
/* Give back the chunks before a position. */
#define PBTRACE_RELEASE		_IOW(PBTRACE_IOCTL, 0x46, struct pbtrace_cpu)
/* Ask the data sources for what they hold back, and publish what is part-filled. */
#define PBTRACE_FLUSH		_IO(PBTRACE_IOCTL, 0x47)
/* Publish what is part-filled without asking data sources or disturbing isolated CPUs. */
#define PBTRACE_NUDGE		_IO(PBTRACE_IOCTL, 0x48)
#define PBTRACE_REARM		_IO(PBTRACE_IOCTL, 0x49)
/* Two streams of packets that only grow, and that every file needs from their start. */
#define PBTRACE_DEFINITIONS	_IOWR(PBTRACE_IOCTL, 0x4a, struct pbtrace_read)
#define PBTRACE_SYMBOLS		_IOWR(PBTRACE_IOCTL, 0x4b, struct pbtrace_read)
#define PBTRACE_PROCESSES	_IOWR(PBTRACE_IOCTL, 0x4c, struct pbtrace_read)

#endif /* _PBTRACE_ABI_H */
