// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/base/pool.h"
#include "read/ctf/folder.h"

static struct folder {
	const char *path;
	mode_t mode;
	int parent;
	char *name;	/* in @parent */
	int fd;
	bool is_new;
	struct pool pool;
	char **files;
	size_t nr_files;
} folder;

static void remove_unfinished(void)
{
	while (folder.nr_files)
		unlinkat(folder.fd, folder.files[--folder.nr_files], 0);
	if (folder.is_new)
		unlinkat(folder.parent, folder.name, AT_REMOVEDIR);
}

static __noreturn void open_failed(void)
{
	die("cannot export to %s: %m", folder.path);
}

/* Follows a link only if it is root's or our own: anyone else's may have been planted. */
static int enter_folder(int parent, const char *name)
{
	int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		open_failed();
	if (S_ISLNK(status.st_mode)) {
		char target[PATH_MAX] = "";

		if (status.st_uid && status.st_uid != geteuid())
			die("cannot export to %s: %s is another user's symbolic link", folder.path,
			    name);
		if (readlinkat(fd, "", target, sizeof(target) - 1) < 0)
			open_failed();
		close(fd);
		fd = openat(parent, target, O_PATH | O_CLOEXEC);
		if (fd < 0)
			open_failed();
	}
	close(parent);
	return fd;
}

static void find_parent(void)
{
	char *path = strcpy(pool_alloc(&folder.pool, strlen(folder.path) + 2), folder.path);
	char *rest, *next;

	errno = ENOENT;
	folder.parent = *path ? open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC) : -1;
	if (folder.parent < 0)
		open_failed();
	folder.name = strtok_r(path, "/", &rest) ?: strcpy(path, ".");
	while ((next = strtok_r(NULL, "/", &rest))) {
		folder.parent = enter_folder(folder.parent, folder.name);
		folder.name = next;
	}
}

static bool is_empty(void)
{
	DIR *listing = fdopendir(dup(folder.fd));
	const struct dirent *entry;

	if (!listing)
		open_failed();
	do {
		entry = readdir(listing);
	} while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	closedir(listing);
	return !entry;
}

void folder_open(const char *path, mode_t mode)
{
	static bool registered;
	struct stat status;

	if (!registered)
		registered = !atexit(remove_unfinished);
	folder = (struct folder){ .path = path, .mode = (mode & 0666) | 0600 };
	find_parent();
	/* Whoever may read the files may search the folder. */
	folder.is_new = !mkdirat(folder.parent, folder.name,
				 folder.mode | (folder.mode & 0444) >> 2);
	if (!folder.is_new && errno != EEXIST)
		open_failed();
	if (!fstatat(folder.parent, folder.name, &status, AT_SYMLINK_NOFOLLOW) &&
	    S_ISLNK(status.st_mode))
		die("cannot export to %s: it is a symbolic link; name the folder itself", path);
	folder.fd = openat(folder.parent, folder.name,
			   O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder.fd < 0)
		open_failed();
	if (!is_empty())
		die("cannot export to %s: it is not empty", path);
}

int folder_create(const char *name)
{
	int fd = openat(folder.fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, folder.mode);

	if (fd < 0)
		folder_write_failed(name);
	folder.files = array_extend(folder.files, folder.nr_files, sizeof(*folder.files));
	folder.files[folder.nr_files++] = pool_name(&folder.pool, text_of(name));
	return fd;
}

void folder_write_failed(const char *name)
{
	die("cannot write %s/%s: %m", folder.path, name);
}

void folder_keep(void)
{
	close(folder.fd);
	close(folder.parent);
	pool_free(&folder.pool);
	free(folder.files);
	folder = (struct folder){};
}
