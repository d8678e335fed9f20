// SPDX-License-Identifier: GPL-2.0
/*
 * hot user|kernel|remap MS: spend that much CPU time under known functions.
 *
 * Also built as hot32. "kernel" reads /dev/zero, and "remap" holds the lock on
 * its own mappings.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Not static either, or the compiler would make copies under other names. */
#define __framed __attribute__((__noinline__))
#define AREA_SIZE (1 << 20)

static char area[AREA_SIZE] __attribute__((__aligned__(1 << 16)));
static int zero;

/* Between two calls it has a frame record, which a compiler may otherwise spare it. */
__framed void hot_spin(void)
{
	getppid();
	for (int i = 0; i < 500000; i++)
		__asm__ volatile("");
	getppid();
}

__framed void hot_read(void)
{
	if (read(zero, area, AREA_SIZE) < 0)
		exit(EXIT_FAILURE);
}

__framed void hot_remap(void)
{
	for (int i = 0; i < 20; i++)
		mprotect(area, AREA_SIZE, i % 2 ? PROT_READ | PROT_WRITE : PROT_READ);
}

__framed void hot_middle(void (*work)(void))
{
	work();
}

__framed void hot_outer(void (*work)(void), long ms)
{
	while (clock() < ms * (CLOCKS_PER_SEC / 1000))
		hot_middle(work);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	zero = open("/dev/zero", O_RDONLY);
	memset(area, 1, AREA_SIZE);
	hot_outer(!strcmp(argv[1], "kernel") ? hot_read :
		  !strcmp(argv[1], "remap") ? hot_remap : hot_spin, atol(argv[2]));
	return EXIT_SUCCESS;
}
