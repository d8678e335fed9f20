/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel session, through /dev/pbtrace. Every failure is fatal unless it says otherwise. */
#ifndef PBTRACE_SESSION_H
#define PBTRACE_SESSION_H

#include <pbtrace/abi.h>
#include <stdbool.h>

#define DEVICE_PATH	"/dev/pbtrace"
#define SESSIONS_PATH	"/sys/kernel/pbtrace/sessions"
#define DEFAULT_SESSION	"default"

struct session {
	int fd;
	struct pbtrace_status status;	/* as of the last session_refresh() */
	struct pbtrace_setting setting;
};

/* A new private session if @name is NULL. */
void session_open(struct session *session, const char *name, unsigned int flags);
void session_refresh(struct session *session);
void session_call(struct session *session, unsigned long request, void *argument);
void session_consume(struct session *session);

/* Returns 0, or an errno with its reason in session_error(). */
int session_try_set(struct session *session, const char *name, const char *value);
const char *session_error(const struct session *session);
void session_set(struct session *session, const char *name, const char *value);
const char *session_get(struct session *session, const char *name);

static inline bool session_has(const struct session *session, unsigned int status_flag)
{
	return session->status.flags & status_flag;
}

#endif
