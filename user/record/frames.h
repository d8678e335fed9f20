/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_FRAMES_H
#define PBTRACE_FRAMES_H

#include <stddef.h>

/* Replaces malloc()ed definitions from the kernel with ones whose user frames have names. */
void name_user_frames(char **definitions, size_t *size);

#endif
