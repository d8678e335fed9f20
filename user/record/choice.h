/* SPDX-License-Identifier: GPL-2.0 */
/* Turns -e, -f and --trigger into a session's settings. */
#ifndef PBTRACE_CHOICE_H
#define PBTRACE_CHOICE_H

#include <stddef.h>

#include "record/session.h"

enum request_kind { REQUEST_EVENTS, REQUEST_FILTER, REQUEST_TRIGGER, REQUEST_STACKS };

struct request {
	enum request_kind kind;
	const char *text;
};

/* Takes them in the order typed. Returns the events that could not be attached, or NULL. */
char *choose(struct session *session, const struct request *requests, size_t count);

#endif
