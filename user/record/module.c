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

	uname(&system);
	has_headers = exists(format_text("/lib/modules/%s/build", system.release));
	if (has_source && has_headers)
		return format_text("DKMS has not built it for Linux %s; run 'dkms autoinstall'",
				   system.release);
	if (has_source)
		return format_text("DKMS cannot build it without this kernel's headers; install linux-headers-%s",
				   system.release);
	return format_text("it is not installed for Linux %s; install %spbtrace-dkms, run 'make install', or run 'insmod pbtrace.ko'",
			   system.release,
			   has_headers ? "" : format_text("linux-headers-%s and ", system.release));
}

static const char *why_not_loaded(const char *said)
{
	const char *enroll = "run 'mokutil --import " DKMS_PATH "/mok.pub', and reboot to enroll that key";
	bool needs_signature = locked_down("[integrity]") ||
			       file_says("/sys/module/module/parameters/sig_enforce", "Y");
	bool denied = strstr(said, "not permitted");

	if (file_says("/proc/sys/kernel/modules_disabled", "1"))
		return "kernel.modules_disabled forbids that until the next boot";
	if (strstr(said, "not found") || strstr(said, "No such file"))
		return needs_signature ?
		       format_text("%s; this kernel loads only signed modules, so once DKMS has signed it, %s",
				   why_not_installed(), enroll) : why_not_installed();
	if (strcasestr(said, "key") || (denied && needs_signature))
		return exists(DKMS_PATH "/mok.pub") ?
		       format_text("this kernel does not trust its signature; %s", enroll) :
		       "this kernel loads only signed modules; install pbtrace-dkms, which signs it, or give 'make install' SIGN_KEY and SIGN_CERT";
	if (denied)
		return "this process may not load modules; run 'modprobe pbtrace' as root on the host";
	return format_text("dmesg may say why loading failed (%.*s)", (int)strcspn(said, "\n"), said);
}

const char *module_open(int *fd, bool may_load)
{
	const char *lockdown =
		"kernel lockdown is set to confidentiality, which forbids tracing; boot with lockdown=integrity";

	if (locked_down("[confidentiality]"))
		return lockdown;
	*fd = open(DEVICE_PATH, O_RDONLY | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (geteuid())
		return "tracing needs root; run this with sudo";
	if (errno == EACCES)
		return "tracing needs root with CAP_SYS_ADMIN; run this on the host or in a privileged container";
	if (errno == EPERM)
		return format_text("%s, or allow the device if this is a container", lockdown);
	if (exists(SESSIONS_PATH))
		return format_text("the module is loaded but %s cannot be opened (%m); in a container, pass that device in",
				   DEVICE_PATH);

	char *said = modprobe(may_load);

	if (said)
		return format_text("the module is not loaded, and %s", why_not_loaded(said));
	return may_load ? module_open(fd, false) :
			  "the module is not loaded; 'pbtrace record' or 'modprobe pbtrace' loads it";
}
