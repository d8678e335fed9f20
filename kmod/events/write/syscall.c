// SPDX-License-Identifier: GPL-2.0
#include <linux/syscalls.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "events/format/tracefs.h"
#include "events/write/scratch.h"
#include "events/write/syscall.h"

#include <asm/syscall.h>

#define PATH_STEP	64
#define EXEC_SLOTS	256

u8 pbt_syscalls[PBT_SYSCALLS] __read_mostly = { [0 ... PBT_SYSCALLS - 1] = PBT_SYSCALL_ARGS };

unsigned long pbt_unread_paths[PBT_UNREAD_PATHS];

/* The two last names make Perfetto show it as an instant under the thread. */
struct sys_path {
	u32 id;
	u32 track_event_type;
	u32 slice_name;
	char text[];
};

static struct pbt_layout *path_layout;

int pbt_syscalls_init(void)
{
	static struct pbt_field fields[] = {
		PBT_OWN_FIELD(struct sys_path, id, PBT_UNSIGNED),
		PBT_OWN_FIELD(struct sys_path, track_event_type, PBT_UNSIGNED),
		PBT_OWN_TEXT(struct sys_path, slice_name),
	};

	path_layout = pbt_layout_described(&PBT_OWN_FORMAT("sys_path", fields));
	return PTR_ERR_OR_ZERO(path_layout);
}

void pbt_syscalls_exit(void)
{
	pbt_layout_free(path_layout);
}

static unsigned int path_argument(const struct syscall_metadata *call)
{
	if (!strstr(call->name, "open") && !strstr(call->name, "creat") &&
	    !strstr(call->name, "exec") && !strstr(call->name, "stat"))
		return 0;
	for (int i = 0; i < call->nb_args; i++)
		if (!strcmp(call->args[i], "filename") || !strcmp(call->args[i], "pathname"))
			return i + 1;
	return 0;
}

static int learn_syscall(const char *group, const char *name, void *unused)
{
	const struct syscall_metadata *call;
	struct trace_event_file *file;

	if (strcmp(group, "syscalls") || !str_has_prefix(name, "sys_enter_"))
		return 0;
	file = trace_get_event_file(NULL, group, name);
	if (IS_ERR(file))
		return 0;
	call = file->event_call->data;
	if (call->syscall_nr >= 0 && call->syscall_nr < PBT_SYSCALLS)
		pbt_syscalls[call->syscall_nr] =
			call->nb_args | path_argument(call) << PBT_SYSCALL_PATH_SHIFT;
	trace_put_event_file(file);
	return 0;
}

/* A call that the kernel does not describe keeps all six registers. */
static int prepare(struct pbtrace_instance *instance)
{
	static bool learned;
	int err = learned ? 0 : pbt_tracefs_visit_events(learn_syscall, NULL);

	learned = !err;
	return err ?: pbt_layout_define(path_layout, instance);
}

/* Its length, or -EFAULT if a page of it is not in memory. */
static int copy_path(char *to, unsigned long from)
{
	for (unsigned int length = 0, step; length < PATH_MAX; length += step) {
		const char *nul;

		step = PATH_STEP - (from + length) % PATH_STEP;
		if (copy_from_user_nofault(to + length, (const void __user *)(from + length), step))
			return -EFAULT;
		nul = memchr(to + length, '\0', step);
		if (nul)
			return nul - to;
	}
	return PATH_MAX;
}

/* False if the path cannot be read yet. */
static bool write_path(struct pbtrace_writer *w, u64 id)
{
	unsigned int which = (pbt_syscalls[id] >> PBT_SYSCALL_PATH_SHIFT) - 1;
	struct sys_path *path = pbt_scratch_get();
	unsigned long args[PBT_SYSCALL_ARGS];
	int length = 0;

	if (path) {
		syscall_get_arguments(current, current_pt_regs(), args);
		length = copy_path(path->text, args[which]);
	}
	if (length > 0) {
		*path = (struct sys_path){ id, 'I', length << 16 | sizeof(*path) };
		pbt_bundle_write(w, path_layout, NULL, path, current->pid);
	}
	pbt_scratch_put();
	return length >= 0;
}

static bool write_call(struct pbtrace_writer *w, bool enter, u64 id, const void *values,
		       unsigned int count)
{
	struct pbt_open_event event;

	if (!pbt_bundle_ready(w, PBT_SYS_ENTER_MAX, current->pid))
		return false;
	event = pbt_event_open(w, PBT_SYS_ENTER_MAX, pbt_bundle_now(w), current->pid);
	pbt_event_close(w, PBT_SYS_ENTER_MAX, event,
			pbt_put_syscall(event.payload, enter, id, values, count));
	return true;
}

static u64 id_of(const struct pbt_event *event, const void *record)
{
	return pbt_value(&event->keys[PBT_KEY_ID], record);
}

static bool takes_path(u64 id)
{
	return id < PBT_SYSCALLS && pbt_syscalls[id] >> PBT_SYSCALL_PATH_SHIFT;
}

static bool write_enter(struct pbtrace_writer *w, const struct pbt_event *event,
			const void *record, bool filtered)
{
	u64 id = id_of(event, record);

	if (!write_call(w, true, id, record + event->keys[PBT_KEY_VALUES].offset,
			id < PBT_SYSCALLS ? pbt_syscalls[id] & PBT_SYSCALL_ARG_MASK :
					    PBT_SYSCALL_ARGS))
		return false;
	/* A probe cannot wait for a page, but the call itself is about to. */
	if (takes_path(id) && !write_path(w, id))
		set_bit(w->instance->slot, pbt_unread_path());
	return true;
}

static bool write_exit(struct pbtrace_writer *w, const struct pbt_event *event,
		       const void *record, bool filtered)
{
	u64 id = id_of(event, record);

	/* After a successful exec the registers are zero, so nothing can be read. */
	if (takes_path(id) && test_bit(w->instance->slot, pbt_unread_path()) &&
	    test_and_clear_bit(w->instance->slot, pbt_unread_path()))
		write_path(w, id);
	return write_call(w, false, id, record + event->keys[PBT_KEY_VALUES].offset, 1);
}

/* Before filters look, so that a 32-bit call is never taken for the 64-bit one of its number. */
static void mark_compat(const struct pbt_event *event, void *record)
{
	if (pbt_in_32bit_call())
		*(long *)(record + event->keys[PBT_KEY_ID].offset) |= PBTRACE_SYSCALL_COMPAT;
}

static bool is_exec(u64 id)
{
#ifdef CONFIG_IA32_EMULATION
	if (id == (PBTRACE_SYSCALL_COMPAT | __NR_ia32_execve) ||
	    id == (PBTRACE_SYSCALL_COMPAT | __NR_ia32_execveat))
		return true;
#elif defined(CONFIG_ARM64)
	if (id == (PBTRACE_SYSCALL_COMPAT | PBT_ARM32_EXECVE) ||
	    id == (PBTRACE_SYSCALL_COMPAT | PBT_ARM32_EXECVEAT))
		return true;
#endif
	return id == __NR_execve || id == __NR_execveat;
}

/* By process, since a thread's own id can change in an exec. The process id is the top half. */
static u64 *last_exec(void)
{
	static u64 execs[EXEC_SLOTS];

	return &execs[(u32)current->tgid % EXEC_SLOTS];
}

static void amend_enter(const struct pbt_event *event, void *record)
{
	mark_compat(event, record);
	if (is_exec(id_of(event, record)))
		WRITE_ONCE(*last_exec(), (u64)current->tgid << 32 | id_of(event, record));
}

/*
 * On x86 an exec returns as the new program's execve. On arm64 it keeps its number,
 * which means another call to a program of the other width; but only a program
 * that has just begun has nowhere to return to.
 */
static bool ends_exec(u64 id)
{
#ifdef CONFIG_ARM64
	struct pt_regs *regs = current_pt_regs();

	if (is_exec(id ^ PBTRACE_SYSCALL_COMPAT))
		return !(compat_user_mode(regs) ? regs->compat_lr : procedure_link_pointer(regs));
#endif
	return is_exec(id);
}

/* An exec returns under the id that it began with, or its slice would stay open. */
static void amend_exit(const struct pbt_event *event, void *record)
{
	u64 exec = READ_ONCE(*last_exec());

	mark_compat(event, record);
	if (ends_exec(id_of(event, record)) && exec >> 32 == current->tgid &&
	    !pbt_value(&event->keys[PBT_KEY_VALUES], record))
		*(long *)(record + event->keys[PBT_KEY_ID].offset) = (u32)exec;
}

static bool enter_fits(const struct pbt_event *event)
{
	return event->format.nr_fields == 2 && pbt_syscall_keys_fit(event->keys, true);
}

static bool exit_fits(const struct pbt_event *event)
{
	return event->format.nr_fields == 2 && pbt_syscall_keys_fit(event->keys, false);
}

const struct pbt_special pbt_sys_enter_special = {
	.group = "raw_syscalls", .name = "sys_enter", .keys = { PBT_SYS_ENTER_KEYS },
	.fits = enter_fits, .prepare = prepare, .amend = amend_enter, .write = write_enter,
};

const struct pbt_special pbt_sys_exit_special = {
	.group = "raw_syscalls", .name = "sys_exit", .keys = { PBT_SYS_EXIT_KEYS },
	.fits = exit_fits, .amend = amend_exit, .write = write_exit,
};
