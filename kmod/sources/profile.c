// SPDX-License-Identifier: GPL-2.0
/*
 * A profile is one sequence, shared by all CPUs and never cleared. Its stacks
 * are defined in the chunks that use them. Its frames are only collected by
 * probes; a task names them and appends them to the session's definitions,
 * which every file gets whole.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <pbtrace/source.h>
#include <pbtrace/messages.h>
#include <pbtrace/perfetto_stacks.h>

#include "compat.h"
#include "sources/profile.h"
#include "sources/sources.h"

#define KERNEL_FRAME_BITS	16
#define ALL_FRAME_BITS		18
#define FILE_BITS		13
#define FUNCTION_BITS		12
/* Addresses this close share a place in the cache of functions. */
#define FUNCTION_GRAIN		128

enum { KERNEL_MAPPING = 1, LABEL_MAPPING, FIRST_FILE_MAPPING };

struct pbt_new_file {
	struct file *file;	/* held until its path is known */
	pid_t pid;
};

struct pbt_function {
	unsigned long start;
	u32 size;
	u32 name_id;
};

/* Guards the list, the taking side of each profile's sets, and the buffers. */
static DEFINE_MUTEX(naming_lock);
static LIST_HEAD(profiles);
static char text_buffer[PATH_MAX];
static u8 packet_buffer[PATH_MAX + 128];
static_assert(sizeof(text_buffer) >= KSYM_SYMBOL_LEN);

struct definition {
	struct pb_buffer b;
	u8 *packet, *interned;
};

static struct definition begin_definition(u32 sequence)
{
	struct definition d = { pb_buffer(packet_buffer, sizeof(packet_buffer)) };

	lockdep_assert_held(&naming_lock);
	d.packet = pb_begin(&d.b, PF_TRACE_PACKET);
	pb_add_uint(&d.b, PF_PACKET_SEQUENCE_ID, sequence);
	d.interned = pb_begin(&d.b, PF_PACKET_INTERNED_DATA);
	return d;
}

static int append(struct pbt_profile *profile, const struct pb_buffer *b)
{
	return pbt_log_append(&profile->selection->session->definitions, b->start,
			      pb_buffer_size(b));
}

static int end_definition(struct pbt_profile *profile, struct definition *d)
{
	pb_end(&d->b, d->interned);
	pb_end(&d->b, d->packet);
	return append(profile, &d->b);
}

/* Perfetto puts a slash before @path. */
static int define_mapping(struct pbt_profile *profile, u32 id, const char *path,
			  const struct pbt_new_file *new)
{
	struct definition d = begin_definition(profile->sequence);
	u8 *mapping;

	pf_intern_string(&d.b, PF_INTERNED_MAPPING_PATHS, id, path + (*path == '/'));
	mapping = pf_begin_entry(&d.b, PF_INTERNED_MAPPINGS, id);
	pb_add_uint(&d.b, PF_MAPPING_PATH, id);
	if (new) {
		const struct inode *inode = d_inode(pbt_user_path(new->file)->dentry);

		pb_add_uint(&d.b, PBTRACE_MAPPING_PID, new->pid);
		pb_add_uint(&d.b, PBTRACE_MAPPING_INODE, inode->i_ino);
		pb_add_uint(&d.b, PBTRACE_MAPPING_SIZE, i_size_read(inode));
	}
	pb_end(&d.b, mapping);
	return end_definition(profile, &d);
}

/* @function is 0 or the id of a name; if that is new, @name is its text. */
static int define_frame(struct pbt_profile *profile, u32 id, u32 mapping, u64 address, u32 function,
			const char *name)
{
	struct definition d = begin_definition(profile->sequence);
	u8 *frame;

	if (name)
		pf_intern_string(&d.b, PF_INTERNED_FUNCTION_NAMES, function, name);
	frame = pf_begin_entry(&d.b, PF_INTERNED_FRAMES, id);
	if (function)
		pb_add_uint(&d.b, PF_FRAME_FUNCTION, function);
	pb_add_uint(&d.b, PF_FRAME_MAPPING, mapping);
	pb_add_uint(&d.b, PF_FRAME_ADDRESS, address);
	pb_end(&d.b, frame);
	return end_definition(profile, &d);
}

static int define_symbol(struct pbt_profile *profile, u32 id, const char *name)
{
	struct definition d = begin_definition(PBTRACE_KERNEL_SEQUENCE);

	pf_intern_string(&d.b, PF_INTERNED_KERNEL_SYMBOLS, id, name);
	return end_definition(profile, &d);
}

/* Once the definitions are full, what is new stays nameless and recording goes on. */
static int unless_full(int err)
{
	if (err == -ENOSPC)
		pr_notice_ratelimited("a session has no room left for the names of frames\n");
	return err == -ENOSPC ? 0 : err;
}

static int take_file(unsigned int slot, void *data)
{
	struct pbt_profile *profile = data;
	struct pbt_new_file *new = &profile->new_files[slot];
	const char *path = d_path(pbt_user_path(new->file), text_buffer, sizeof(text_buffer));
	int err = unless_full(define_mapping(profile, FIRST_FILE_MAPPING + slot,
					     IS_ERR(path) ? "[unknown]" : path, new));

	if (!err)
		fput(xchg(&new->file, NULL));
	return err;
}

/* Leaves the name in text_buffer, and returns the function's bounds; empty if it has none. */
static struct pbt_function look_up(unsigned long address, u32 id)
{
	unsigned int offset, size;
	int length;
	char *plus;

	sprint_symbol(text_buffer, address);
	plus = strchr(text_buffer, '+');
	if (!plus || sscanf(plus, "+%x/%x%n", &offset, &size, &length) != 2)
		return (struct pbt_function){};
	memmove(plus, plus + length, strlen(plus + length) + 1);
	return (struct pbt_function){ address - offset, size, id };
}

/* A lookup takes thousands of instructions, and most new addresses are in a known function. */
static int define_kernel_frame(struct pbt_profile *profile, u32 id, unsigned long frame)
{
	unsigned int place = hash_long(frame / FUNCTION_GRAIN, FUNCTION_BITS);
	struct pbt_function function = profile->functions[place];
	int err;

	if (frame - function.start < function.size && !profile->names_symbols)
		return define_frame(profile, id, KERNEL_MAPPING, frame, function.name_id, NULL);
	function = look_up(frame, id);
	err = define_frame(profile, id, KERNEL_MAPPING, frame, id, text_buffer);
	if (!err)
		profile->functions[place] = function;
	if (!err && profile->names_symbols)
		err = define_symbol(profile, lower_32_bits(frame), text_buffer);
	return err;
}

static int take_frame(unsigned int slot, void *data)
{
	struct pbt_profile *profile = data;
	unsigned long frame = profile->frames.keys[slot];
	u32 id = PBT_FIRST_FRAME_ID + slot;

	if ((long)frame < 0)
		return unless_full(define_kernel_frame(profile, id, frame));
	/* A reader learns of a file before it meets a frame in it. */
	return pbt_set_take(&profile->files, take_file, profile) ?:
	       unless_full(define_frame(profile, id,
					FIRST_FILE_MAPPING + (frame >> PBT_OFFSET_BITS) - 1,
					frame & (BIT(PBT_OFFSET_BITS) - 1), 0, NULL));
}

static int define_new(struct pbt_profile *profile)
{
	return pbt_set_take(&profile->files, take_file, profile) ?:
	       pbt_set_take(&profile->frames, take_frame, profile);
}

/* Brings every session's definitions up to date with what its chunks refer to. */
int pbt_profiles_define(void)
{
	struct pbt_profile *profile;
	int err = 0;

	mutex_lock(&naming_lock);
	list_for_each_entry(profile, &profiles, node)
		err = define_new(profile) ?: err;
	mutex_unlock(&naming_lock);
	return err;
}

/* A file that we hold keeps its file system from being unmounted. */
static void let_files_go(struct work_struct *work)
{
	pbt_profiles_define();
}

static DECLARE_WORK(files_work, let_files_go);

u32 __pbt_profile_frame_id(struct pbt_profile *profile, unsigned long frame)
{
	int slot;

	if (frame < PBT_FIRST_FRAME_ID)
		return frame;
	slot = pbt_set_add(&profile->frames, frame);
	return slot < 0 ? PBT_FRAME_NO_ROOM : PBT_FIRST_FRAME_ID + slot;
}

/* Not its address, which a later inode may get. A program that is rebuilt differs too. */
static unsigned long file_key(const struct pbt_profile *profile, const struct inode *inode)
{
	u64 key = pbt_hash_more(profile->seed, (u64)inode->i_sb->s_dev << 32 | inode->i_generation);

	return pbt_hash_more(pbt_hash_more(key, inode->i_ino), i_size_read(inode)) | 1;
}

/* The file's number for PBT_FILE_FRAME(), or an error if it has none yet. */
int pbt_profile_find_file(struct pbt_profile *profile, const struct inode *inode)
{
	return pbt_set_find(&profile->files, file_key(profile, inode), NULL);
}

/* The number of a file that process @pid has mapped, or an error if there is no room. */
int pbt_profile_add_file(struct pbt_profile *profile, struct file *file, pid_t pid)
{
	bool claimed = false;
	int slot = pbt_set_find(&profile->files, file_key(profile, file->f_mapping->host),
				&claimed);

	if (claimed) {
		get_file(file);
		profile->new_files[slot] = (struct pbt_new_file){ file, pid };
		pbt_set_announce(&profile->files, slot);
		queue_work(pbt_unbound_wq, &files_work);
	}
	return slot;
}

/* Returns a new frame that has this name, or an error. */
long pbt_profile_label(struct pbt_profile *profile, const char *text)
{
	u32 id = profile->last_label + 1;
	int err = -ENOSPC;

	mutex_lock(&naming_lock);
	if (id < PBT_FIRST_FRAME_ID)
		err = define_frame(profile, id, LABEL_MAPPING, id, id, text);
	mutex_unlock(&naming_lock);
	if (err)
		return err;
	profile->last_label = id;
	return id;
}

static int define_sequence(struct pbt_profile *profile, const char *name, unsigned int hz)
{
	struct pb_buffer b = pb_buffer(packet_buffer, sizeof(packet_buffer));
	u8 *packet = pb_begin(&b, PF_TRACE_PACKET), *defaults, *sample, *timebase;

	pb_add_uint(&b, PF_PACKET_SEQUENCE_ID, profile->sequence);
	pb_add_uint(&b, PF_PACKET_SEQUENCE_FLAGS, PF_STATE_CLEARED);
	defaults = pb_begin(&b, PF_PACKET_DEFAULTS);
	sample = pb_begin(&b, PF_DEFAULTS_PERF_SAMPLE);
	timebase = pb_begin(&b, PF_SAMPLE_DEFAULTS_TIMEBASE);
	pb_add_string(&b, PF_TIMEBASE_NAME, name);
	if (hz)
		pb_add_uint(&b, PF_TIMEBASE_FREQUENCY, hz);
	pb_end(&b, timebase);
	pb_end(&b, sample);
	pb_end(&b, defaults);
	pb_end(&b, packet);
	return append(profile, &b);
}

static int define_beginning(struct pbt_profile *profile, const char *name, unsigned int hz)
{
	static const char *const labels[PBT_FIXED_LABELS] = {
		[PBT_FRAME_UNKNOWN]	= "[unknown]",
		[PBT_FRAME_ANONYMOUS]	= "[anonymous code]",
		[PBT_FRAME_VDSO]	= "[vdso]",
		[PBT_FRAME_NO_ROOM]	= "[too many frames]",
	};
	int err = define_sequence(profile, name, hz) ?:
		  define_mapping(profile, KERNEL_MAPPING, "kernel", NULL) ?:
		  define_mapping(profile, LABEL_MAPPING, "[label]", NULL);

	for (u32 id = 1; !err && id < PBT_FIXED_LABELS; id++)
		err = define_frame(profile, id, LABEL_MAPPING, id, id, labels[id]);
	profile->last_label = PBT_FIXED_LABELS - 1;
	return err;
}

static int allocate_tables(struct pbt_profile *profile, bool with_files)
{
	profile->functions = kvcalloc(BIT(FUNCTION_BITS), sizeof(*profile->functions), GFP_KERNEL);
	if (!profile->functions)
		return -ENOMEM;
	if (!with_files)
		return pbt_set_init(&profile->frames, KERNEL_FRAME_BITS);
	profile->new_files = kvcalloc(BIT(FILE_BITS), sizeof(*profile->new_files), GFP_KERNEL);
	if (!profile->new_files)
		return -ENOMEM;
	return pbt_set_init(&profile->files, FILE_BITS) ?:
	       pbt_set_init(&profile->frames, ALL_FRAME_BITS);
}

static void free_tables(struct pbt_profile *profile)
{
	for (unsigned int slot = 0; profile->new_files && slot < BIT(FILE_BITS); slot++)
		if (profile->new_files[slot].file)
			fput(profile->new_files[slot].file);
	kvfree(profile->new_files);
	kvfree(profile->functions);
	pbt_set_destroy(&profile->files);
	pbt_set_destroy(&profile->frames);
}

/* @profile is zeroed but for @names_symbols. */
int pbt_profile_init(struct pbt_profile *profile, struct pbtrace_instance *instance,
		     unsigned int hz)
{
	int err = allocate_tables(profile, hz);

	profile->selection = pbt_selection_of(instance);
	profile->seed = get_random_u64();
	profile->sequence = atomic_inc_return(&profile->selection->session->last_sequence);
	mutex_lock(&naming_lock);
	err = err ?: define_beginning(profile, instance->source->name, hz);
	if (!err)
		list_add(&profile->node, &profiles);
	mutex_unlock(&naming_lock);
	if (err)
		free_tables(profile);
	return err;
}

/* No probe uses it any more. The rings may still hold its stacks, so its names stay. */
void pbt_profile_destroy(struct pbt_profile *profile)
{
	mutex_lock(&naming_lock);
	define_new(profile);
	list_del(&profile->node);
	mutex_unlock(&naming_lock);
	free_tables(profile);
}

static int module_changes(struct notifier_block *block, unsigned long state, void *module)
{
	struct pbt_profile *profile;

	/* Code that goes is named first, and new code may come where it was. */
	pbt_profiles_define();
	mutex_lock(&naming_lock);
	list_for_each_entry(profile, &profiles, node)
		memset(profile->functions, 0, sizeof(*profile->functions) << FUNCTION_BITS);
	mutex_unlock(&naming_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changes };

int pbt_profiles_init(void)
{
	return register_module_notifier(&module_notifier);
}

void pbt_profiles_exit(void)
{
	unregister_module_notifier(&module_notifier);
	cancel_work_sync(&files_work);
}
