// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "common/message.h"
#include "record/module.h"
#include "record/session.h"

void session_open(struct session *session, const char *name, unsigned int flags)
{
	struct pbtrace_attach attach = { .version = PBTRACE_ABI_VERSION, .flags = flags };
	const char *obstacle = module_open(&session->fd, true);
	bool fits = !name || (*name && strlen(name) < sizeof(attach.name));

	if (obstacle)
		die("%s", obstacle);
	snprintf(attach.name, sizeof(attach.name), "%s", name ?: "");
	if (fits && !ioctl(session->fd, PBTRACE_ATTACH, &attach)) {
		session_refresh(session);
		return;
	}
	if (!fits || errno == ENOENT)
		die("no session '%s'; 'pbtrace status' lists them", name);
	if (errno == EPROTO)
		die("this tool speaks ABI version %d and the loaded module version %u; %s",
		    PBTRACE_ABI_VERSION, attach.version,
		    "install matching ones and reload the module");
	if (errno == EUSERS)
		die("all %d sessions are in use; 'pbtrace status' shows whose they are",
		    PBTRACE_SESSIONS_MAX);
	die("cannot start a session: %m");
}

void session_call(struct session *session, unsigned long request, void *argument)
{
	if (ioctl(session->fd, request, argument))
		die("the module refused request %#lx: %m", _IOC_NR(request));
}

void session_refresh(struct session *session)
{
	session_call(session, PBTRACE_STATUS, &session->status);
}

void session_consume(struct session *session)
{
	if (ioctl(session->fd, PBTRACE_CONSUME))
		die("pid %s is already draining this session; stop it, or take a snapshot",
		    session_get(session, "owner"));
}

static int access_setting(struct session *session, unsigned long request, const char *name,
			  const char *value)
{
	struct pbtrace_setting *setting = &session->setting;

	if (strlen(value) >= sizeof(setting->value))
		die("the value for %s is over %d bytes long", name, PBTRACE_VALUE_MAX - 1);
	snprintf(setting->name, sizeof(setting->name), "%s", name);
	snprintf(setting->value, sizeof(setting->value), "%s", value);
	setting->error[0] = '\0';
	if (!ioctl(session->fd, request, setting))
		return 0;
	if (!setting->error[0])
		snprintf(setting->error, sizeof(setting->error), "%s: %m", name);
	return errno;
}

int session_try_set(struct session *session, const char *name, const char *value)
{
	return access_setting(session, PBTRACE_SET, name, value);
}

const char *session_error(const struct session *session)
{
	return session->setting.error;
}

void session_set(struct session *session, const char *name, const char *value)
{
	if (session_try_set(session, name, value))
		die("%s", session_error(session));
}

/* On one line. Empty once the session has been deleted. */
const char *session_get(struct session *session, const char *name)
{
	char *value = session->setting.value;

	access_setting(session, PBTRACE_GET, name, "");
	for (char *end = value; (end = strchr(end, '\n'));)
		*end = end[1] ? ',' : '\0';
	return value;
}
