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

#define MODPROBE "PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C modprobe "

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

static const char *why_not_loaded(const char *said)
{
	struct utsname system;

	uname(&system);
	if (file_says("/proc/sys/kernel/modules_disabled", "1"))
		return "the module is not loaded, and kernel.modules_disabled forbids that until the next boot";
	if (strcasestr(said, "key") || locked_down("[integrity]") ||
	    file_says("/sys/module/module/parameters/sig_enforce", "Y"))
		return "the module is not loaded, and this kernel loads only signed modules; enroll the signing key with 'mokutil --import /var/lib/dkms/mok.pub', reboot, and try again";
	if (!strstr(said, "not found") && !strstr(said, "No such file"))
		return format_text("the module is not loaded (%s); see dmesg, or run 'insmod pbtrace.ko'",
				   said);
	if (access(format_text("/lib/modules/%s/build", system.release), F_OK))
		return format_text("the module is not loaded; run 'insmod pbtrace.ko', or install linux-headers-%s and pbtrace-dkms",
				   system.release);
	return "the module is not loaded; run 'insmod pbtrace.ko', or install it with pbtrace-dkms or 'make install'";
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
	if (!access(SESSIONS_PATH, F_OK))
		return format_text("the module is loaded but %s cannot be opened (%m); in a container, pass that device in",
				   DEVICE_PATH);

	char *said = modprobe(may_load);

	if (said)
		return why_not_loaded(said);
	return may_load ? module_open(fd, false) :
			  "the module is not loaded; 'pbtrace record' or 'modprobe pbtrace' loads it";
}
