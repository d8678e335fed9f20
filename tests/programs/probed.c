// SPDX-License-Identifier: GPL-2.0
/* probed [--offset]: call doubled() three times, or say where it is in this file. */
#include <stdio.h>

/* The linker's name for the start of the file's image. */
extern const char __executable_start[];

static int doubled(int value)
{
	return 2 * value;
}

int main(int argc, char **argv)
{
	int (*volatile call)(int value) = doubled;

	if (argc > 1)
		return printf("%#tx\n", (const char *)doubled - __executable_start) < 0;
	for (int value = -1; value <= 1; value++)
		call(value);
	return 0;
}
