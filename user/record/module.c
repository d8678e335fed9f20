// SPDX-License-Identifier: GPL-2.0
/* Getting at the module, and saying exactly what stands in the way. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/message.h"
#include "record/module.h"
#include "record/session.h"

#define DKMS_PATH "/var/lib/dkms"
#define MODPROBE "LC_ALL=C /sbin/modprobe "

#define SIGNED_ONLY "this kernel loads only signed modules"
#define ENROLL "run 'mokutil --import " DKMS_PATH "/mok.pub', and reboot to enroll that key"
#define LOCKDOWN "kernel lockdown is set to confidentiality, which forbids tracing; " \
		 "boot with lockdown=integrity"

static char *read_stream(FILE *from)
{
	size_t capacity = 0;
	char *text = NULL;
	ssize_t size = getdelim(&text, &capacity, '\0', from);

	if (size <= 0) {
		free(text);
		return must(strdup(""));
	}
	if (text[size - 1] == '\n')
		text[size - 1] = '\0';
	return text;
}

char *read_text(const char *path)
{
	FILE *from = fopen(path, "re");
	char *text = from ? read_stream(from) : NULL;

	if (from)
		fclose(from);
	return text;
}

static bool file_says(const char *path, const char *what)
{
	char *text = read_text(path);
	bool found = text && strstr(text, what);

	free(text);
	return found;
}

static bool locked_down(const char *level)
{
	return file_says("/sys/kernel/security/lockdown", level);
}

/* What modprobe said, if it failed; otherwise NULL. */
static char *modprobe(bool for_real)
{
	FILE *from = popen(for_real ? MODPROBE "pbtrace 2>&1" : MODPROBE "-D pbtrace 2>&1", "re");
	char *said = read_stream(must(from));

	if (pclose(from))
		return said;
	free(said);
	return NULL;
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static const char *why_not_installed(void)
{
	bool has_source = exists(DKMS_PATH "/pbtrace"), has_headers;
	struct utsname system;
	const char *release = system.release;

	uname(&system);
	has_headers = exists(format_text("/lib/modules/%s/build", release));
	if (has_source && has_headers)
		return format_text("DKMS has not built it for %s; run 'dkms autoinstall'", release);
	if (has_source)
		return format_text("DKMS lacks this kernel's headers; install linux-headers-%s",
				   release);
	return format_text("it is not installed for Linux %s; install %spbtrace-dkms, %s", release,
			   has_headers ? "" : format_text("linux-headers-%s and ", release),
			   "run 'make install', or run 'insmod pbtrace.ko'");
}

static const char *how_to_sign(void)
{
	return exists(DKMS_PATH "/mok.pub") ? ENROLL : "have pbtrace-dkms sign it, " ENROLL;
}

static const char *why_not_loaded(const char *said)
{
	bool needs_signature = locked_down("[integrity]") ||
			       file_says("/sys/module/module/parameters/sig_enforce", "Y");
	bool absent = strstr(said, "not found") || strstr(said, "No such file");
	bool denied = strstr(said, "not permitted");

	if (file_says("/proc/sys/kernel/modules_disabled", "1"))
		return "kernel.modules_disabled forbids that until the next boot";
	if (absent && needs_signature)
		return format_text("%s; " SIGNED_ONLY ": %s", why_not_installed(), how_to_sign());
	if (absent)
		return why_not_installed();
	if (strcasestr(said, "key") || (denied && needs_signature))
		return format_text(SIGNED_ONLY "; %s", how_to_sign());
	if (denied)
		return "this process may not load modules; run 'modprobe pbtrace' on the host";
	return format_text("dmesg may say why (%.*s)", (int)strcspn(said, "\n"), said);
}

static const char *why_not_opened(void)
{
	if (geteuid())
		return "tracing needs root; run this with sudo";
	if (errno == EACCES)
		return "tracing needs root with CAP_SYS_ADMIN; in a container, add that right";
	if (errno == EPERM)
		return LOCKDOWN ", or allow the device if this is a container";
	if (exists(SESSIONS_PATH))
		return format_text("the module is loaded but %s cannot be opened (%m); %s",
				   DEVICE_PATH, "in a container, pass that device in");
	return NULL;
}

const char *module_open(int *fd, bool may_load)
{
	const char *obstacle, *said;

	if (locked_down("[confidentiality]"))
		return LOCKDOWN;
	*fd = open(DEVICE_PATH, O_RDONLY | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	obstacle = why_not_opened();
	if (obstacle)
		return obstacle;
	said = modprobe(may_load);
	if (said)
		return format_text("the module is not loaded, and %s", why_not_loaded(said));
	if (may_load)
		return module_open(fd, false);
	return "the module is not loaded; 'pbtrace record' or 'modprobe pbtrace' loads it";
}
