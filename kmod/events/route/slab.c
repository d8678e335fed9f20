// SPDX-License-Identifier: GPL-2.0
/* Finds four members of struct kmem_cache in BTF. No exported function can search it. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <uapi/linux/btf.h>

#include "events/route/slab.h"

struct pbt_slab_offsets pbt_slab_offsets __read_mostly;

struct btf_view {
	const void *types, *types_end;
	const char *names;
	u32 names_size;
};

/* NULL at the end, and at a kind that is newer than this code. */
static const struct btf_type *next_type(const struct btf_view *btf, const struct btf_type *type)
{
	static const struct { u8 fixed, each; } trailers[] = {
		[BTF_KIND_INT] = { sizeof(u32) },
		[BTF_KIND_ARRAY] = { sizeof(struct btf_array) },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { sizeof(struct btf_var) },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag) },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
	};
	unsigned int kind = BTF_INFO_KIND(type->info);
	const void *next = type + 1;

	if (kind >= ARRAY_SIZE(trailers))
		return NULL;
	next += trailers[kind].fixed + trailers[kind].each * BTF_INFO_VLEN(type->info);
	return next + sizeof(*type) <= btf->types_end ? next : NULL;
}

static bool is_named(const struct btf_view *btf, u32 offset, const char *name)
{
	return offset < btf->names_size && !strcmp(btf->names + offset, name);
}

static u32 size_of(const struct btf_view *btf, u32 id)
{
	for (;;) {
		const struct btf_type *type = btf->types;

		while (type && --id)
			type = next_type(btf, type);
		switch (type ? BTF_INFO_KIND(type->info) : BTF_KIND_UNKN) {
		case BTF_KIND_TYPEDEF:
		case BTF_KIND_CONST:
			id = type->type;
			break;
		case BTF_KIND_PTR:
			return sizeof(void *);
		case BTF_KIND_INT:
			return type->size;
		default:
			return 0;
		}
	}
}

static bool find_member(const struct btf_view *btf, const struct btf_type *type, const char *name,
			u32 size, unsigned long *offset)
{
	const struct btf_member *member = (const void *)(type + 1);

	for (unsigned int i = 0; i < BTF_INFO_VLEN(type->info); i++, member++) {
		if (!is_named(btf, member->name_off, name))
			continue;
		*offset = member->offset / 8;
		/* A bit field has its width in the top byte, and so fails the bound. */
		return member->offset % 8 == 0 && *offset + size <= type->size &&
		       size_of(btf, member->type) == size;
	}
	return false;
}

#define FIND(btf, type, member) \
	find_member(btf, type, #member, sizeof_field(struct pbt_slab, member), \
		    &pbt_slab_offsets.member)

static int find_offsets(const struct btf_header *header, size_t size)
{
	const void *data = (const void *)header + header->hdr_len;
	const struct btf_view btf = {
		data + header->type_off, data + header->type_off + header->type_len,
		data + header->str_off, header->str_len,
	};

	if (header->magic != BTF_MAGIC || header->version != BTF_VERSION ||
	    (u64)header->hdr_len + header->str_off + header->str_len > size)
		return -EBADMSG;
	for (const struct btf_type *type = btf.types; type; type = next_type(&btf, type))
		if (BTF_INFO_KIND(type->info) == BTF_KIND_STRUCT &&
		    is_named(&btf, type->name_off, "kmem_cache"))
			return FIND(&btf, type, name) && FIND(&btf, type, flags) &&
			       FIND(&btf, type, size) && FIND(&btf, type, object_size) ?
			       0 : -ENOENT;
	return -ENOENT;
}

static int read_btf(struct file *file)
{
	size_t size = i_size_read(file_inode(file));
	ssize_t got = 0;
	loff_t at = 0;
	void *data;

	/* Only the kernel's own word will do, whatever is mounted on that path. */
	if (file_inode(file)->i_sb->s_magic != SYSFS_MAGIC || size < sizeof(struct btf_header))
		return -ENOENT;
	data = vmalloc(size);
	if (!data)
		return -ENOMEM;
	do {
		got = kernel_read(file, data + at, size - at, &at);
	} while (got > 0 && at < size);
	got = at == size ? find_offsets(data, size) : -EIO;
	vfree(data);
	return got;
}

/* Under pbt_config_lock. */
int pbt_slab_learn(void)
{
	static bool learned;
	struct file *file;
	int err;

	if (learned)
		return 0;
	file = filp_open("/sys/kernel/btf/vmlinux", O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	err = read_btf(file);
	fput(file);
	learned = !err;
	return err;
}
