// SPDX-License-Identifier: GPL-2.0
/* Starts a session with the tool's own code, as if that were built for a later ABI. */
#include <pbtrace/abi.h>

#undef PBTRACE_ABI_VERSION
#define PBTRACE_ABI_VERSION 99

#include "common/message.c"
#include "record/module.c"
#include "record/session.c"

int main(void)
{
	struct session session;

	session_open(&session, NULL, 0);
	return 0;
}
