// SPDX-License-Identifier: GPL-2.0
/* Records a timestamp, the pid and ftrace's fields for four tracepoints. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#define CORE __attribute__((preserve_access_index))
struct task_struct { unsigned int __state; int prio, pid, wake_cpu; char comm[16]; } CORE;
struct pt_regs { unsigned long di, si, dx, r10, r8, r9, orig_ax; } CORE;

struct { __uint(type, BPF_MAP_TYPE_RINGBUF); } ring SEC(".maps");
__u64 lost;

struct head { __u16 size, type; __u32 pid; __u64 time; };
struct task { __u64 comm[2]; int pid, prio; };

#ifdef BATCH	/* Stage records per CPU and publish 16 KiB at a time. Not safe against nesting. */
struct batch { __u64 used; char data[16384 + 128]; };
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY); __uint(max_entries, 1);
	__type(key, int); __type(value, struct batch);
} batch SEC(".maps");

static __always_inline void *reserve(__u64 size)
{
	struct batch *b = bpf_map_lookup_elem(&batch, &(int){ 0 });
	__u64 used;

	if (!b)
		return NULL;
	used = b->used;
	if (used > sizeof(b->data))
		return NULL;
	if (used > 16384) {
		lost += !!bpf_ringbuf_output(&ring, b->data, used, BPF_RB_NO_WAKEUP);
		used = 0;
	}
	b->used = used + size;
	return b->data + used;
}

#define SUBMIT() 0
#else
#define reserve(size) bpf_ringbuf_reserve(&ring, size, 0)
#define SUBMIT() (bpf_ringbuf_submit(e, BPF_RB_NO_WAKEUP), 0)
#endif

static __always_inline int begin(struct head *h, __u16 size, __u16 type)
{
	if (!h) {
		lost++;
		return 0;
	}
	*h = (struct head){ size, type, bpf_get_current_pid_tgid(), bpf_ktime_get_boot_ns() };
	return 1;
}

static __always_inline void put_task(struct task *to, struct task_struct *t)
{
	to->comm[0] = ((__u64 *)t->comm)[0];
	to->comm[1] = ((__u64 *)t->comm)[1];
	to->pid = t->pid;
	to->prio = t->prio;
}

SEC("tp_btf/sched_switch") int sched_switch(__u64 *arg)
{
	struct { struct head h; struct task prev, next; long state; } *e = reserve(sizeof(*e));

	if (!begin((void *)e, sizeof(*e), 1))
		return 0;
	put_task(&e->prev, (void *)arg[1]);
	put_task(&e->next, (void *)arg[2]);
	e->state = arg[3];
	return SUBMIT();
}

SEC("tp_btf/sched_waking") int sched_waking(__u64 *arg)
{
	struct { struct head h; struct task woken; int cpu; } *e = reserve(sizeof(*e));

	if (!begin((void *)e, sizeof(*e), 2))
		return 0;
	put_task(&e->woken, (void *)arg[0]);
	e->cpu = ((struct task_struct *)arg[0])->wake_cpu;
	return SUBMIT();
}

SEC("tp_btf/sys_enter") int sys_enter(__u64 *arg)
{
	struct pt_regs *r = (void *)arg[0];
	struct { struct head h; long id; long a[6]; } *e = reserve(sizeof(*e));

	if (!begin((void *)e, sizeof(*e), 3))
		return 0;
	e->id = arg[1];
	e->a[0] = r->di;
	e->a[1] = r->si;
	e->a[2] = r->dx;
	e->a[3] = r->r10;
	e->a[4] = r->r8;
	e->a[5] = r->r9;
	return SUBMIT();
}

SEC("tp_btf/sys_exit") int sys_exit(__u64 *arg)
{
	struct { struct head h; long id; long ret; } *e = reserve(sizeof(*e));

	if (!begin((void *)e, sizeof(*e), 4))
		return 0;
	e->id = ((struct pt_regs *)arg[0])->orig_ax;
	e->ret = arg[1];
	return SUBMIT();
}

char LICENSE[] SEC("license") = "GPL";
