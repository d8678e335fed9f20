// SPDX-License-Identifier: GPL-2.0
/* /dev/pbtrace. uapi/pbtrace/abi.h describes it. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "control/device.h"
#include "control/processes.h"
#include "control/settings.h"
#include "core/ring.h"
#include "core/symbols.h"
#include "sources/profile.h"

static_assert(sizeof(struct pbtrace_chunk) == 40 && sizeof(struct pbtrace_ring) == 48);
static_assert(sizeof(struct pbtrace_status) == 336 && sizeof(struct pbtrace_process) == 40);

struct reader {
	struct mutex lock;		/* one ioctl at a time */
	struct pbt_control *control;	/* set once */
	bool owns, consumes;
	bool promised_one_file;		/* and has yet to read the processes */
	bool saw_trigger;		/* a status has told of the one that is pending */
	bool saw_crowding;
	union {
		struct pbtrace_attach attach;
		struct pbtrace_setting setting;
		struct pbtrace_status status;
		struct pbtrace_cpu cpu;
		struct pbtrace_read read;
	} arg;
};

static struct pbt_session *session_of(struct file *file)
{
	struct reader *reader = file->private_data;
	/* session_of:A, pairs with attach:A. */
	struct pbt_control *control = smp_load_acquire(&reader->control);

	return control ? &control->session : NULL;
}

static bool cpu_exists(u64 cpu)
{
	return cpu < nr_cpu_ids && cpu_possible(array_index_nospec(cpu, (u64)nr_cpu_ids));
}

static int attach(struct reader *reader, struct pbtrace_attach *arg)
{
	struct pbt_control *control;

	if (arg->version != PBTRACE_ABI_VERSION) {
		arg->version = PBTRACE_ABI_VERSION;
		return -EPROTO;
	}
	if (reader->control)
		return -EBUSY;
	if (arg->flags & ~(arg->name[0] ? 0 : PBTRACE_ATTACH_ONE_FILE) ||
	    !memchr(arg->name, '\0', sizeof(arg->name)))
		return -EINVAL;
	control = arg->name[0] ? pbt_control_get(arg->name) : pbt_control_create_private();
	if (IS_ERR(control))
		return PTR_ERR(control);

	reader->owns = !arg->name[0];
	reader->promised_one_file = arg->flags & PBTRACE_ATTACH_ONE_FILE;
	mutex_lock(&pbt_config_lock);
	/* A second reader makes a second file. */
	WRITE_ONCE(control->session.one_file, false);
	pbt_session_add_reader(&control->session);
	mutex_unlock(&pbt_config_lock);
	/* attach:A, the rings are pinned before mmap() and poll() look. Pairs with session_of:A. */
	smp_store_release(&reader->control, control);
	return 0;
}

static int access_setting(struct pbt_control *control, struct pbtrace_setting *arg, bool store)
{
	const struct pbt_setting *setting;
	int length;

	if (!memchr(arg->name, '\0', sizeof(arg->name)) ||
	    !memchr(arg->value, '\0', sizeof(arg->value)))
		return -EINVAL;
	setting = pbt_setting_find(arg->name);
	if (!setting)
		return -EINVAL;
	arg->error[0] = '\0';
	if (store)
		return pbt_setting_store(setting, control, arg->value, arg->error);
	arg->value[0] = '\0';
	length = pbt_setting_show(setting, control, arg->value);
	return min(length, 0);
}

static int get_status(struct reader *reader, struct pbtrace_status *status)
{
	struct pbt_session *session = &reader->control->session;
	struct pbt_trigger *trigger = &session->trigger;
	/* Read first: once it has stopped, the totals that follow are final. */
	bool enabled = READ_ONCE(session->enabled);
	struct pbt_totals totals = pbt_session_totals(session);

	*status = (struct pbtrace_status){
		.flags = enabled ? PBTRACE_STATUS_ENABLED : 0,
		.nr_cpus = nr_cpu_ids,
		.nr_rings = totals.nr_rings,
		.events = totals.events,
		.lost = totals.lost,
	};
	if (totals.nr_rings) {
		status->chunk_size = session->chunk_size;
		status->ring_size = pbt_ring_size(session->chunk_size, session->nr_chunks);
	}
	preempt_disable();
	status->boot_ns = ktime_get_boottime_ns();
	status->monotonic_ns = ktime_get_ns();
	status->raw_ns = ktime_get_raw_ns();
	status->real_ns = ktime_get_real_ns();
	preempt_enable();

	WRITE_ONCE(reader->saw_trigger, pbt_trigger_fired(trigger));
	WRITE_ONCE(reader->saw_crowding, reader->saw_trigger && READ_ONCE(trigger->crowded));
	if (reader->saw_trigger) {
		status->flags |= PBTRACE_STATUS_TRIGGERED;
		status->flags |= reader->saw_crowding ? PBTRACE_STATUS_CROWDED : 0;
		status->trigger_ns = trigger->fired_ns;
		strscpy(status->trigger_cause, trigger->cause, sizeof(status->trigger_cause));
	}
	return 0;
}

static int consume(struct reader *reader)
{
	int err = reader->consumes ? 0 : pbt_session_consume(&reader->control->session);

	WRITE_ONCE(reader->consumes, !err);
	pbt_control_update_recorder(reader->control);
	return err;
}

static int access_cpu(struct reader *reader, struct pbtrace_cpu *arg, bool release)
{
	struct pbt_session *session = &reader->control->session;
	struct pbt_ring *ring;

	if (arg->reserved || !cpu_exists(arg->cpu))
		return -EINVAL;
	if (!release) {
		arg->value = READ_ONCE(per_cpu_ptr(session->cpus, arg->cpu)->lost);
		return 0;
	}
	if (!reader->consumes)
		return -EPERM;
	ring = pbt_session_ring(session, arg->cpu);
	return ring ? pbt_ring_release(ring, arg->value) : -ENXIO;
}

/* Until the file has the whole list, chunks must name the processes that may end meanwhile. */
static int read_processes(struct reader *reader, struct pbtrace_read *read)
{
	struct pbt_session *session = &reader->control->session;
	int err = pbt_processes_read(read);

	if (err || read->size || !reader->promised_one_file)
		return err;
	reader->promised_one_file = false;
	mutex_lock(&pbt_config_lock);
	WRITE_ONCE(session->one_file, session->nr_readers == 1);
	mutex_unlock(&pbt_config_lock);
	return 0;
}

static int dispatch(struct reader *reader, unsigned int command)
{
	struct pbt_control *control = reader->control;

	if (command == PBTRACE_ATTACH)
		return attach(reader, &reader->arg.attach);
	if (!control)
		return -ENOTCONN;

	switch (command) {
	case PBTRACE_SET:
	case PBTRACE_GET:
		return access_setting(control, &reader->arg.setting, command == PBTRACE_SET);
	case PBTRACE_STATUS:
		return get_status(reader, &reader->arg.status);
	case PBTRACE_LOST:
	case PBTRACE_RELEASE:
		return access_cpu(reader, &reader->arg.cpu, command == PBTRACE_RELEASE);
	case PBTRACE_CONSUME:
		return consume(reader);
	case PBTRACE_FLUSH:
		pbt_session_flush(&control->session);
		return 0;
	case PBTRACE_NUDGE:
		pbt_session_nudge(&control->session);
		return 0;
	case PBTRACE_REARM:
		WRITE_ONCE(reader->saw_trigger, false);
		WRITE_ONCE(reader->saw_crowding, false);
		pbt_trigger_rearm(&control->session.trigger);
		return 0;
	case PBTRACE_DEFINITIONS:
		return pbt_profiles_define() ?:
		       pbt_log_read(&control->session.definitions, &reader->arg.read);
	case PBTRACE_SYMBOLS:
		return pbt_symbols_read(&reader->arg.read);
	case PBTRACE_PROCESSES:
		return read_processes(reader, &reader->arg.read);
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct reader *reader = file->private_data;
	void __user *arg = (void __user *)address;
	size_t size = _IOC_SIZE(command);
	int err = -EFAULT;

	if (_IOC_TYPE(command) != PBTRACE_IOCTL || size > sizeof(reader->arg))
		return -ENOTTY;
	if (mutex_lock_killable(&reader->lock))
		return -EINTR;
	if (!(_IOC_DIR(command) & _IOC_WRITE) || !copy_from_user(&reader->arg, arg, size))
		err = dispatch(reader, command);
	/* Failures answer too: with the module's version, or the reason for a refusal. */
	if (err != -EFAULT && err != -ENOTTY && (_IOC_DIR(command) & _IOC_READ) &&
	    copy_to_user(arg, &reader->arg, size))
		err = -EFAULT;
	mutex_unlock(&reader->lock);
	return err;
}

/* Takes no lock of ours, since it runs under the mmap lock. The file pins the rings. */
static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	u64 cpu = vma->vm_pgoff >> (PBTRACE_RING_SHIFT - PAGE_SHIFT);
	struct pbt_session *session = session_of(file);
	struct pbt_ring *ring;

	if (!session)
		return -ENOTCONN;
	if (vma->vm_pgoff != PBTRACE_RING_OFFSET(cpu) >> PAGE_SHIFT)
		return -EINVAL;
	ring = cpu_exists(cpu) ? pbt_session_ring(session, cpu) : NULL;
	return ring ? pbt_ring_map(ring, vma) : -ENXIO;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct pbt_session *session = session_of(file);
	struct reader *reader = file->private_data;
	__poll_t events = 0;
	unsigned int cpu;

	if (!session)
		return EPOLLERR;
	poll_wait(file, &session->wait, table);
	if (!READ_ONCE(session->enabled))
		events |= EPOLLHUP;
	if (pbt_trigger_fired(&session->trigger) &&
	    (!READ_ONCE(reader->saw_trigger) ||
	     READ_ONCE(session->trigger.crowded) != READ_ONCE(reader->saw_crowding)))
		events |= EPOLLPRI;
	for_each_possible_cpu(cpu) {
		struct pbt_ring *ring = pbt_session_ring(session, cpu);

		if (READ_ONCE(reader->consumes) && ring && pbt_ring_wants_reader(ring))
			return events | EPOLLIN | EPOLLRDNORM;
	}
	return events;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct reader *reader;

	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	if (security_locked_down(LOCKDOWN_TRACEFS))
		return -EPERM;
	reader = kzalloc(sizeof(*reader), GFP_KERNEL);
	if (!reader)
		return -ENOMEM;
	mutex_init(&reader->lock);
	file->private_data = reader;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;
	struct pbt_control *control = reader->control;

	if (reader->owns)
		pbt_control_delete(control);
	if (reader->consumes) {
		pbt_session_end_consuming(&control->session);
		pbt_control_update_recorder(control);
	}
	if (control) {
		pbt_control_remove_reader(control);
		pbt_control_put(control);
	}
	kfree(reader);
	return 0;
}

static const struct file_operations device_fops = {
	.owner		= THIS_MODULE,
	.open		= device_open,
	.release	= device_release,
	.unlocked_ioctl	= device_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.mmap		= device_mmap,
	.poll		= device_poll,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "pbtrace",
	.fops	= &device_fops,
	.mode	= 0600,
};

int pbt_device_init(void)
{
	return misc_register(&device);
}

void pbt_device_exit(void)
{
	misc_deregister(&device);
}
