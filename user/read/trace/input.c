// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "read/trace/input.h"

/* Small enough to be still in the cache when it is parsed. */
#define READ_SIZE	(128 << 10)
#define SNIFF_SIZE	512
#define PACKET_TAG	(PF_TRACE_PACKET << 3 | PB_BYTES)

/* Reads until @size bytes are unread. False if the input ends first. */
static bool fill(struct input *input, size_t size)
{
	size_t have = span_size(input->unread);

	if (have >= size)
		return true;
	memmove(input->buffer, input->unread.pos, have);
	if (size > input->capacity) {
		input->capacity = size;
		input->buffer = must(realloc(input->buffer, size));
	}
	while (have < size) {
		ssize_t got = read(input->fd, input->buffer + have, MAX(size, READ_SIZE) - have);

		if (got < 0)
			die("cannot read %s: %m", input->name);
		if (!got)
			break;
		have += got;
	}
	input->unread = (struct pb_span){ input->buffer, input->buffer + have };
	return have >= size;
}

static bool is_text(struct pb_span start)
{
	for (const uint8_t *c = start.pos; c < start.end; c++)
		if (*c < ' ' && !isspace(*c))
			return false;
	return true;
}

/* What the file is, if it is not a Perfetto trace. */
static const char *other_kind(struct pb_span start)
{
	static const struct {
		const char *magic;
		const char *kind;
	} kinds[] = {
		{ "\x17\x08\x44tracing", "a trace.dat file; read it with trace-cmd report" },
		{ "PERFILE2", "a perf.data file; read it with perf script" },
		{ "\xc1\x1f\xfc\xc1", "a CTF stream; read its folder with babeltrace2" },
		{ "\xc1\xfc\x1f\xc1", "a CTF stream; read its folder with babeltrace2" },
		{ "\x57\x1d\xd1\x75", "CTF metadata; read its folder with babeltrace2" },
		{ "/* CTF", "CTF metadata; read its folder with babeltrace2" },
		{ "\x1f\x8b", "a gzip file; unpack it first" },
		{ "\x28\xb5\x2f\xfd", "a Zstandard file; unpack it first" },
		{ "\3757zXZ", "an xz file; unpack it first" },
		{ "PK\3\4", "a zip archive; unpack it first" },
		{ "\177ELF", "an ELF file" },
		{ "\x89PNG", "a PNG image" },
		{ "# tracer", "ftrace's text output" },
		{ "{\"", "JSON" },
		{ "[{", "JSON" },
	};

	if (!span_size(start))
		return "empty";
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (span_size(start) >= strlen(kinds[i].magic) &&
		    !memcmp(start.pos, kinds[i].magic, strlen(kinds[i].magic)))
			return kinds[i].kind;
	if (is_text(start))
		return "text";
	return *start.pos == PACKET_TAG ? NULL : "data of an unknown kind";
}

static const char *inspect(struct input *input)
{
	struct stat status;

	if (fstat(input->fd, &status))
		die("cannot read %s: %m", input->name);
	if (S_ISDIR(status.st_mode))
		return "a folder";
	if (isatty(input->fd))
		return "a terminal";
	input->mode = status.st_mode;
	input->rereadable = S_ISREG(status.st_mode) && !lseek(input->fd, 0, SEEK_CUR);
	input->size = input->rereadable ? status.st_size : 0;
	fill(input, SNIFF_SIZE);
	return other_kind(input->unread);
}

bool input_open(struct input *input, const char *path)
{
	bool standard = !strcmp(path, "-");
	const char *kind;

	*input = (struct input){ .name = standard ? "standard input" : path };
	input->fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0) {
		notice("cannot open %s: %m", input->name);
		return false;
	}
	input->capacity = READ_SIZE;
	input->buffer = must(malloc(input->capacity));
	input->unread = (struct pb_span){ input->buffer, input->buffer };
	kind = inspect(input);
	if (kind) {
		notice("%s is not a Perfetto trace: it is %s", input->name, kind);
		input_close(input);
	}
	return !kind;
}

/* Buffers the next packet, and says how its bytes divide. Returns the problem, if any. */
static const char *frame(struct input *input, size_t *head_size, __u64 *body_size)
{
	bool whole = fill(input, PB_FIELD_MAX);
	struct pb_span rest = input->unread;

	if (*rest.pos++ != PACKET_TAG)
		return "is damaged";
	if (!pb_get_varint(&rest, body_size))
		return whole ? "is damaged" : "is cut short";
	if (*body_size > PACKET_MAX)
		return "has a packet over the limit of 32 MiB";
	*head_size = rest.pos - input->unread.pos;
	return fill(input, *head_size + *body_size) ? NULL : "is cut short";
}

bool input_next(struct input *input, struct pb_span *packet, const char **problem)
{
	size_t head_size;
	__u64 body_size;

	*problem = NULL;
	if (!fill(input, 1))
		return false;
	*problem = frame(input, &head_size, &body_size);
	if (*problem)
		return false;
	packet->pos = input->unread.pos + head_size;
	packet->end = packet->pos + body_size;
	input->unread.pos = packet->end;
	input->offset += head_size + body_size;
	return true;
}

void input_close(struct input *input)
{
	close(input->fd);
	free(input->buffer);
}
