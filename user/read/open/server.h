/* SPDX-License-Identifier: GPL-2.0 */
/* An HTTP server on loopback that hands one file to one web origin, once. */
#ifndef PBTRACE_READ_SERVER_H
#define PBTRACE_READ_SERVER_H

#include <stdint.h>

struct offer {
	int fd;
	uint64_t size;
	const char *path;	/* in the URL */
	const char *origin;
};

/* Returns the socket, and in *@port the one chosen if that was 0. */
int server_listen(uint16_t *port);

/* Returns when the whole file has been sent. */
void server_deliver(int listener, const struct offer *offer);

#endif
