// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "record/binary.h"

#define FUNCTION_NAME_MAX 4096

struct segment {
	uint64_t offset, size, address;
};

struct function {
	uint64_t address, size;
	char *name;
};

/* Device numbers are no help: overlayfs and btrfs report others than the kernel's own. */
static bool is_same(const struct stat *status, const struct mapped_file *file)
{
	return S_ISREG(status->st_mode) && status->st_ino == file->inode &&
	       (uint64_t)status->st_size == file->size;
}

/* The traced program chose the path, so nothing is opened until it is known to be the file. */
static int open_if_same(char *path, const struct mapped_file *file)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;

	free(path);
	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && is_same(&status, file)) {
		path = format_text("/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		free(path);
	}
	close(handle);
	return fd;
}

/* While its process lives, a container's file and a deleted program can be reached too. */
static int open_mapped(const struct mapped_file *file)
{
	int fd = open_if_same(format_text("/%s", file->path), file);

	if (fd < 0)
		fd = open_if_same(format_text("/proc/%" PRIu64 "/root/%s", file->pid, file->path),
				  file);
	if (fd < 0)
		fd = open_if_same(format_text("/proc/%" PRIu64 "/exe", file->pid), file);
	return fd;
}

static void load_segments(struct binary *binary, Elf *elf, GElf_Addr bias)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		binary->segments = must(reallocarray(binary->segments, binary->nr_segments + 1,
						     sizeof(*binary->segments)));
		binary->segments[binary->nr_segments++] =
			(struct segment){ header.p_offset, header.p_filesz, header.p_vaddr + bias };
	}
}

/* Of several names for one function, the plainest comes last. */
static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (int)strspn(b->name, "_") - (int)strspn(a->name, "_") ?:
	       (int)strlen(b->name) - (int)strlen(a->name) ?: strcmp(b->name, a->name);
}

/* libdw would search the whole table for each address. */
static void load_functions(struct binary *binary, Dwfl_Module *module)
{
	int count = dwfl_module_getsymtab(module);

	if (count <= 0)
		return;
	binary->functions = must(calloc(count, sizeof(*binary->functions)));
	for (int i = 0; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL,
							   NULL);

		if (name && *name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			binary->functions[binary->nr_functions++] = (struct function){
				address, symbol.st_size, must(strndup(name, FUNCTION_NAME_MAX))
			};
	}
	qsort(binary->functions, binary->nr_functions, sizeof(*binary->functions),
	      compare_functions);
}

static void load_module(struct binary *binary, Dwfl_Module *module)
{
	const unsigned char *build_id;
	GElf_Addr bias, unused;
	Elf *elf = dwfl_module_getelf(module, &bias);
	int size = dwfl_module_build_id(module, &build_id, &unused);

	if (!elf)
		return;
	load_segments(binary, elf, bias);
	load_functions(binary, module);
	if (size > 0 && (size_t)size <= sizeof(binary->build_id)) {
		memcpy(binary->build_id, build_id, size);
		binary->build_id_size = size;
	}
}

void binary_load(struct binary *binary, const struct mapped_file *file)
{
	/* Separate symbols come from /usr/lib/debug/.build-id, and never from the network. */
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };
	int fd = open_mapped(file);
	Dwfl_Module *module;
	Dwfl *dwfl;

	*binary = (struct binary){};
	if (fd < 0)
		return;
	dwfl = must(dwfl_begin(&callbacks));
	module = dwfl_report_elf(dwfl, file->path, file->path, fd, 0, true);
	dwfl_report_end(dwfl, NULL, NULL);
	if (module)
		load_module(binary, module);
	else
		close(fd);
	dwfl_end(dwfl);
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
	for (size_t i = 0; i < binary->nr_segments; i++)
		if (offset - binary->segments[i].offset < binary->segments[i].size)
			return offset - binary->segments[i].offset + binary->segments[i].address;
	return offset;
}

/* NULL if no symbol covers the address. */
const char *binary_function(const struct binary *binary, uint64_t address)
{
	size_t low = 0, high = binary->nr_functions;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (binary->functions[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - binary->functions[low - 1].address >= binary->functions[low - 1].size)
		return NULL;
	return binary->functions[low - 1].name;
}
