// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/message.h"
#include "read/base/text.h"
#include "read/open/server.h"

/* Browsers open connections that they never use, so one must not hold up the next. */
#define CLIENTS_MAX	16
#define REQUEST_MAX	8192
#define SEND_STEP	(4 << 20)
#define STALL_SECONDS	60

struct request {
	size_t size;
	char text[REQUEST_MAX];
};

int server_listen(uint16_t *port)
{
	struct sockaddr_in address = { AF_INET, htons(*port), { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
	socklen_t size = sizeof(address);

	if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(listener, (void *)&address, size) || listen(listener, CLIENTS_MAX) ||
	    getsockname(listener, (void *)&address, &size))
		die("cannot listen on 127.0.0.1:%u: %m%s", *port, errno == EADDRINUSE ?
		    "; is another 'pbtrace open' or a trace_processor running?" : "");
	*port = ntohs(address.sin_port);
	return listener;
}

static bool asks(const char *request, const char *method, const struct offer *offer)
{
	size_t path_at = strlen(method) + 1;

	return text_is((struct text){ request, strcspn(request, " ") }, method) &&
	       text_is((struct text){ request + path_at, strcspn(request + path_at, " ") },
		       offer->path);
}

static bool comes_from(const char *request, const char *origin)
{
	static const char key[] = "\r\nOrigin:";
	const char *value = strcasestr(request, key);

	if (!value)
		return false;
	value += strlen(key);
	value += strspn(value, " \t");
	return text_is((struct text){ value, strcspn(value, " \t\r") }, origin);
}

static void refuse(int client, const char *status)
{
	dprintf(client, "HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
}

static void send_head(int client, const struct offer *offer, uint64_t size)
{
	dprintf(client, "HTTP/1.1 200 OK\r\n"
		"Access-Control-Allow-Origin: %s\r\n"
		"Access-Control-Allow-Private-Network: true\r\n"
		"Cache-Control: no-store\r\n"
		"Content-Type: application/octet-stream\r\n"
		"Content-Length: %" PRIu64 "\r\n"
		"Connection: close\r\n\r\n", offer->origin, size);
}

static bool send_file(int client, const struct offer *offer)
{
	struct timeval patience = { STALL_SECONDS };
	off_t done = 0;

	setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	send_head(client, offer, offer->size);
	while ((uint64_t)done < offer->size) {
		ssize_t sent = sendfile(client, offer->fd, &done,
					MIN(offer->size - done, SEND_STEP));

		if (!sent)
			die("the file shrank while it was being sent");
		if (sent < 0) {
			notice("the browser stopped reading (%m); waiting for it to try again");
			return false;
		}
		progress("sending: %" PRIu64 "%%", 100 * done / offer->size);
	}
	progress_clear();
	return true;
}

/* True once the file has gone. */
static bool answer(int client, const char *request, const struct offer *offer)
{
	bool wants_file = asks(request, "GET", offer);

	if (!wants_file && !asks(request, "OPTIONS", offer)) {
		refuse(client, "404 Not Found");
	} else if (!comes_from(request, offer->origin)) {
		notice("refused a request whose Origin is not %s", offer->origin);
		refuse(client, "403 Forbidden");
	} else if (!wants_file) {
		send_head(client, offer, 0);
	} else {
		return send_file(client, offer);
	}
	return false;
}

static void hang_up(struct pollfd *client)
{
	if (client->fd >= 0)
		close(client->fd);
	client->fd = -1;
}

/* Reads what has arrived, and answers a whole request. True once the file has gone. */
static bool serve(struct pollfd *client, struct request *request, const struct offer *offer)
{
	ssize_t got = read(client->fd, request->text + request->size,
			   REQUEST_MAX - 1 - request->size);
	bool delivered = false;

	if (got > 0) {
		request->size += got;
		request->text[request->size] = '\0';
		if (!strstr(request->text, "\r\n\r\n"))
			return false;
		delivered = answer(client->fd, request->text, offer);
	}
	hang_up(client);
	return delivered;
}

void server_deliver(int listener, const struct offer *offer)
{
	static struct request requests[CLIENTS_MAX];
	struct pollfd polled[CLIENTS_MAX + 1];
	unsigned int oldest = 0;

	signal(SIGPIPE, SIG_IGN);
	for (int i = 0; i <= CLIENTS_MAX; i++)
		polled[i] = (struct pollfd){ i == CLIENTS_MAX ? listener : -1, POLLIN };
	for (;;) {
		if (poll(polled, ARRAY_SIZE(polled), -1) < 0)
			die("cannot wait for the browser: %m");
		for (int i = 0; i < CLIENTS_MAX; i++)
			if (polled[i].revents && serve(&polled[i], &requests[i], offer))
				return;
		if (!polled[CLIENTS_MAX].revents)
			continue;
		hang_up(&polled[oldest]);
		polled[oldest].fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		requests[oldest].size = 0;
		oldest = (oldest + 1) % CLIENTS_MAX;
	}
}
