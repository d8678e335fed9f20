// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "record/output.h"

#define LINKS_MAX 8

static char *abandoned;

static void remove_abandoned(void)
{
	if (abandoned)
		unlink(abandoned);
}

static id_t sudo_id(const char *variable)
{
	return getenv(variable) ? strtoul(getenv(variable), NULL, 10) : (id_t)-1;
}

/* Anyone else could have planted it to get at the trace, or to aim our write. */
static bool is_trusted(const struct stat *st)
{
	return !st->st_uid || st->st_uid == geteuid() || st->st_uid == sudo_id("SUDO_UID");
}

static char *in_same_folder(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	int length = slash && *name != '/' ? slash + 1 - path : 0;

	return format_text("%.*s%s", length, path, name);
}

/* Follows the user's own links, one step at a time. Takes over @path. */
static char *follow_trusted_links(char *path, struct stat *st)
{
	for (int links = 0;; links++) {
		int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		char target[4096] = "", *next;
		bool follow;

		st->st_mode = 0;
		follow = fd >= 0 && !fstat(fd, st) && S_ISLNK(st->st_mode) && is_trusted(st) &&
			 links < LINKS_MAX && readlinkat(fd, "", target, sizeof(target) - 1) > 0;
		if (fd >= 0)
			close(fd);
		if (!follow)
			return path;
		next = in_same_folder(path, target);
		free(path);
		path = next;
	}
}

static void open_draft(struct output *output)
{
	static bool registered;

	if (!registered)
		registered = !atexit(remove_abandoned);
	output->draft = in_same_folder(output->path, ".pbtrace-XXXXXX");
	output->fd = mkostemp(output->draft, O_CLOEXEC);
	if (output->fd < 0)
		die("cannot create %s: %m; choose another place with -o", output->path);
	abandoned = output->draft;
	output->is_file = true;
	if (fchown(output->fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID")))
		notice("%s stays root's: %m", output->path);
}

static void open_special(struct output *output, const struct stat *expected)
{
	struct stat st;

	if (!is_trusted(expected))
		die("%s is no regular file and belongs to another user; choose another with -o",
		    output->path);
	output->fd = open(output->path, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	if (output->fd < 0)
		die("cannot write to %s: %m; choose another file with -o", output->path);
	if (fstat(output->fd, &st) || st.st_ino != expected->st_ino ||
	    st.st_dev != expected->st_dev)
		die("%s was replaced as it was being opened", output->path);
}

bool names_standard_output(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

static bool names_descriptor(const char *path)
{
	return !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/"));
}

bool names_stream(const char *path)
{
	struct stat st;

	return names_standard_output(path) || names_descriptor(path) ||
	       (!stat(path, &st) && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode));
}

void output_open(struct output *output, const char *path)
{
	struct stat st;

	*output = (struct output){ .fd = STDOUT_FILENO };
	output->path = must(strdup(names_standard_output(path) ? "-" : path));
	if (names_descriptor(path)) {
		output->fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
		if (output->fd < 0)
			die("cannot write to %s: %m", path);
	} else if (!names_standard_output(path)) {
		output->path = follow_trusted_links(output->path, &st);
		if (!st.st_mode && errno == ENAMETOOLONG)
			die("cannot create %s: %m", path);
		if (!st.st_mode || S_ISREG(st.st_mode) || S_ISLNK(st.st_mode))
			open_draft(output);
		else
			open_special(output, &st);
	}
	if (isatty(output->fd))
		die_usage("a trace is binary and %s is a terminal; redirect it or use -o FILE",
			  output->fd == STDOUT_FILENO ? "standard output" : path);
}

/* Renaming follows no link at either end. */
void output_commit(struct output *output)
{
	char *old;

	if (!output->draft)
		return;
	old = format_text("%s.old", output->path);
	if (rename(output->path, old) && errno != ENOENT)
		die("cannot keep the existing file as %s: %m; choose another name with -o", old);
	if (rename(output->draft, output->path))
		die("cannot create %s: %m; choose another name with -o", output->path);
	free(old);
	free(output->draft);
	output->draft = NULL;
	abandoned = NULL;
}

void output_close(struct output *output)
{
	if (output->draft) {
		remove_abandoned();
		abandoned = NULL;
	}
	if (output->fd != STDOUT_FILENO && close(output->fd))
		die("cannot write %s: %m", output->path);
	free(output->draft);
	free(output->path);
}

char *numbered_path(const char *path, unsigned int number)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	const char *dot = strrchr(name, '.');

	if (!dot || dot == name)
		dot = name + strlen(name);
	return format_text("%.*s.%04u%s", (int)(dot - path), path, number, dot);
}
