// SPDX-License-Identifier: GPL-2.0
/* pbtrace open */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/command.h"
#include "common/message.h"
#include "common/units.h"
#include "read/base/io.h"
#include "read/open/server.h"
#include "read/trace/input.h"

#define DEFAULT_UI	"https://ui.perfetto.dev"
/* The only port of loopback from which the UI's security policy lets it fetch. */
#define UI_PORT		9001

enum { OPTION_ORIGIN = OPTION_LONG_ONLY, OPTION_PORT };

static const struct command_option options[] = {
	{ "no-browser", 'n', NULL, "only print how to reach the trace" },
	{ "origin", OPTION_ORIGIN, "URL", "another copy of the UI (" DEFAULT_UI ")" },
	{ "port", OPTION_PORT, "PORT", "listen here, behind an ssh forward; 0 for any (9001)" },
	{}
};

/* The scheme, host and port of @ui, as a browser sends them. */
static char *origin_of(const char *ui)
{
	bool secure = !strncasecmp(ui, "https://", strlen("https://"));
	const char *usual_port = secure ? ":443" : ":80";
	char *origin = format_text("%s", ui), *host, *port;

	for (char *c = origin; *c; c++) {
		if (!isgraph((unsigned char)*c) || *c == '#' || *c == '?')
			die_usage("--origin: '%s' is not a plain URL", ui);
		*c = tolower(*c);
	}
	if (!secure && strncmp(origin, "http://", strlen("http://")))
		die_usage("--origin: '%s' does not start with http:// or https://", ui);
	host = strchr(origin, '/') + 2;
	host[strcspn(host, "/")] = '\0';
	port = strrchr(host, ':');
	if (port && !strcmp(port, usual_port))
		*port = '\0';
	return origin;
}

/* Other users of the machine can reach the port and forge an Origin, but not guess this. */
static char *secret_path(const char *file)
{
	uint64_t secret[2];
	char *path;

	fill_random(secret, sizeof(secret));
	path = format_text("/%016" PRIx64 "%016" PRIx64 "/%s", secret[0], secret[1],
			   basename(file));
	/* The UI shows the name, which must pass through two URLs unchanged. */
	for (char *c = strrchr(path, '/') + 1; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr(".-", *c))
			*c = '_';
	return path;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

static bool start_browser(char *link)
{
	char *browser = is_set("BROWSER") ? getenv("BROWSER") : "xdg-open";
	pid_t pid;

	if (!is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
		return false;
	return !posix_spawnp(&pid, browser, NULL, NULL, (char *[]){ browser, link, NULL }, environ);
}

static void explain_forward(uint16_t port)
{
	char host[HOST_NAME_MAX + 1] = "HOST", safe[ESCAPED_MAX(sizeof(host))];

	gethostname(host, sizeof(host) - 1);
	*escape(safe, host, strlen(host)) = '\0';
	printf("If your browser is on another machine, run this there:\n\n");
	printf("    ssh -N -L %u:127.0.0.1:%u %s\n\n", UI_PORT, port, safe);
	printf("Then open:\n\n");
}

static void offer_trace(const struct input *input, const char *ui, uint16_t port, bool browse)
{
	char *origin = origin_of(ui), *path = secret_path(input->name), *link;
	int listener = server_listen(&port);

	link = format_text("%.*s/#!/?url=http://127.0.0.1:%u%s&referrer=open_trace_in_ui",
			   (int)strlen(ui) - (ui[strlen(ui) - 1] == '/'), ui, UI_PORT, path);
	if (browse && port == UI_PORT && start_browser(link))
		printf("If no browser appears, open:\n\n");
	else
		explain_forward(port);
	printf("    %s\n\n", link);
	fflush(stdout);

	server_deliver(listener, &(struct offer){ input->fd, input->size, path, origin });
	printf("Sent %s to the browser.\n", show_size(input->size).text);
	close(listener);
	free(link);
	free(path);
	free(origin);
}

static int run(int argc, char **argv)
{
	const char *ui = DEFAULT_UI;
	uint16_t port = UI_PORT;
	struct input input;
	bool browse = true;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		if (key == 'n')
			browse = false;
		else if (key == OPTION_ORIGIN)
			ui = optarg;
		else
			port = parse_count("--port", optarg, 0, UINT16_MAX);
	}
	expect_operands(argc, argv, 1);
	if (!input_open(&input, argv[optind]))
		return EXIT_FAILURE;
	if (!input.rereadable)
		die("open needs a regular file, which %s is not; save it first", input.name);
	offer_trace(&input, ui, port, browse);
	input_close(&input);
	return EXIT_SUCCESS;
}

COMMAND(open, .operands = "FILE", .summary = "Show a trace in Perfetto's UI, in a browser",
	.options = options, .run = run);
