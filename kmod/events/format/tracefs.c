// SPDX-License-Identifier: GPL-2.0
/*
 * The running kernel's events and their fields, read from tracefs.
 *
 * Those files are ABI. The structures behind them are private, and the public
 * struct trace_event_fields says nothing of kprobes, uprobes or system calls.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <linux/uio.h>
#include <pbtrace/source.h>

#include "events/format/tracefs.h"

#define FORMAT_MAX	SZ_32K
#define LIST_MAX	SZ_1M
#define FIELDS_MAX	255

static struct vfsmount *tracefs;

static struct file *tracefs_open(const char *path)
{
	if (!tracefs) {
		struct file_system_type *type = get_fs_type("tracefs");
		struct vfsmount *mount;

		if (!type)
			return ERR_PTR(-ENODEV);
		mount = kern_mount(type);
		module_put(type->owner);
		if (IS_ERR(mount))
			return ERR_CAST(mount);
		tracefs = mount;
	}
	return file_open_root_mnt(tracefs, path, O_RDONLY, 0);
}

void pbt_tracefs_exit(void)
{
	if (tracefs)
		kern_unmount(tracefs);
}

/* These files have no ->read_iter, which kernel_read() needs, but they are seq_files. */
static ssize_t read_seq_file(struct file *file, char *text, size_t size)
{
	static struct lock_class_key private_file __maybe_unused;
	struct kvec vector = { text, size };
	struct iov_iter iter;
	struct kiocb kiocb;
	ssize_t got;

	if (file->f_op->read != seq_read)
		return -EOPNOTSUPP;
	/* Whoever reads our sysfs files takes a seq_file's lock first, but never this one's. */
	lockdep_set_class(&((struct seq_file *)file->private_data)->lock, &private_file);
	init_sync_kiocb(&kiocb, file);
	iov_iter_kvec(&iter, ITER_DEST, &vector, 1, size);
	do {
		got = seq_read_iter(&kiocb, &iter);
	} while (got > 0);
	return got ?: size - iov_iter_count(&iter);
}

/* The first @max - 1 bytes, to be freed with kvfree(). */
static char *tracefs_read(const char *path, size_t max)
{
	struct file *file = tracefs_open(path);
	ssize_t size = -ENOMEM;
	char *text;

	if (IS_ERR(file))
		return ERR_CAST(file);
	text = kvmalloc(max, GFP_KERNEL);
	if (text)
		size = read_seq_file(file, text, max - 1);
	fput(file);
	if (size < 0) {
		kvfree(text);
		return ERR_PTR(size);
	}
	text[size] = '\0';
	return text;
}

/* "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;" */
static int parse_field(char *line, bool user_pointers, struct pbt_field *field)
{
	char *declaration = line + strlen("\tfield:"), *rest = strchr(declaration, ';');
	unsigned int offset, size, is_signed, length = 0;
	char type[96], *name, *bracket = NULL;

	if (!rest || sscanf(rest, "; offset:%u; size:%u; signed:%u;", &offset, &size,
			    &is_signed) != 3 || offset + size > U16_MAX)
		return -EBADMSG;
	*rest = '\0';
	if (rest[-1] == ']') {
		bracket = strchr(declaration, '[');
		if (!bracket)
			return -EBADMSG;
		rest[-1] = '\0';
		/* Older kernels may print an expression. */
		if (kstrtouint(bracket + 1, 0, &length))
			length = 0;
		*bracket = '\0';
	}
	name = strrchr(declaration, ' ');
	if (!name)
		return -EBADMSG;
	*name++ = '\0';

	snprintf(type, sizeof(type), "%s%s", declaration, bracket ? "[]" : "");
	*field = pbt_field(type, name, offset, size,
			   length ? size / length : pbt_element_size(type), is_signed);
	if (user_pointers && field->kind == PBT_TEXT_POINTER)
		field->kind = PBT_POINTER;
	return 0;
}

static int parse_fields(char *text, bool user_pointers, struct pbt_format *format)
{
	unsigned int count = 0;
	char *line;

	for (line = text; (line = strstr(line, "\tfield:")); line++)
		count++;
	if (count > FIELDS_MAX)
		return -E2BIG;
	format->fields = kcalloc(count, sizeof(*format->fields), GFP_KERNEL);
	if (!format->fields)
		return -ENOMEM;

	while ((line = strsep(&text, "\n"))) {
		struct pbt_field field;

		if (!str_has_prefix(line, "\tfield:"))
			continue;
		if (parse_field(line, user_pointers, &field))
			return -EBADMSG;
		if (field.offset >= sizeof(struct trace_entry))
			format->fields[format->nr_fields++] = field;
	}
	return 0;
}

/* Fills in the fields, even on failure, and returns the text of their names. kfree() both. */
char *pbt_tracefs_format(const char *group, const char *name, struct pbt_format *format)
{
	char *path = kasprintf(GFP_KERNEL, "events/%s/%s/format", group, name);
	char *whole = path ? tracefs_read(path, FORMAT_MAX) : ERR_PTR(-ENOMEM);
	char *end, *text;
	int err;

	kfree(path);
	if (IS_ERR(whole))
		return whole;
	end = strstr(whole, "\nprint fmt:");
	text = end ? kmemdup_nul(whole, end - whole, GFP_KERNEL) : NULL;
	kvfree(whole);
	if (!text)
		return ERR_PTR(end ? -ENOMEM : -E2BIG);
	err = parse_fields(text, !strcmp(group, "syscalls"), format);
	if (err)
		kfree(text);
	return err ? ERR_PTR(err) : text;
}

/* Stops at the first visit that does not return 0, and returns that. */
int pbt_tracefs_visit_events(pbt_event_visitor_t visit, void *data)
{
	char *list = tracefs_read("available_events", LIST_MAX), *rest = list, *line;
	int err = 0;

	if (IS_ERR(list))
		return PTR_ERR(list);
	while (!err && (line = strsep(&rest, "\n"))) {
		char *group = strsep(&line, ":");

		if (line)
			err = visit(group, line, data);
	}
	kvfree(list);
	return err;
}
