// SPDX-License-Identifier: GPL-2.0
/* ring probe|drain BUFFER_KB OUT EVENT...: records until SIGTERM. OUT ends with the loss count. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char buf[1 << 18];
static size_t used;
static int out;

static void flush(void)
{
	if (write(out, buf, used) != used)
		err(1, "write");
	used = 0;
}

static int record(void *ctx, void *data, size_t size)
{
	if (used + size > sizeof(buf))
		flush();
	memcpy(buf + used, data, size);
	used += size;
	return 0;
}

int main(int argc, char **argv)
{
	struct bpf_object *obj = bpf_object__open("/ring.bpf.o");
	struct bpf_link *links[argc];
	struct ring_buffer *rb;
	struct bpf_map *map;
	struct timespec period = { 0, 5000000 };
	const int key = 0;
	sigset_t term;
	__u64 lost, staged[4096];	/* the guest has one CPU */

	if (argc < 5 || !obj)
		errx(2, "usage: ring probe|drain BUFFER_KB OUT EVENT...");
	out = open(argv[3], O_WRONLY | O_CREAT, 0644);
	if (out < 0)
		err(1, "%s", argv[3]);
	map = bpf_object__find_map_by_name(obj, "ring");
	bpf_map__set_max_entries(map, atoi(argv[2]) * 1024);
	if (bpf_object__load(obj))
		errx(1, "cannot load");
	rb = ring_buffer__new(bpf_map__fd(map), record, NULL, NULL);
	if (!rb)
		errx(1, "cannot map the ring");
	for (int i = 4; i < argc; i++) {
		links[i] = bpf_program__attach(bpf_object__find_program_by_name(obj, argv[i]));
		if (!links[i])
			errx(1, "cannot attach %s", argv[i]);
	}
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	write(1, "\n", 1);
	while (sigtimedwait(&term, NULL, strcmp(argv[1], "drain") ? NULL : &period) < 0)
		ring_buffer__consume(rb);
	for (int i = 4; i < argc; i++)
		bpf_link__destroy(links[i]);
	ring_buffer__consume(rb);
	if (!bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(obj, "batch"), &key, staged))
		record(NULL, staged + 1, staged[0]);
	if (bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(obj, ".bss"), &key, &lost))
		err(1, "loss count");
	record(NULL, &lost, sizeof(lost));
	flush();
	return 0;
}
