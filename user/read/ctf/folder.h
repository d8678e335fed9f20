/* SPDX-License-Identifier: GPL-2.0 */
/* The folder of an export. If the tool dies first, what it made there is removed. */
#ifndef PBTRACE_READ_FOLDER_H
#define PBTRACE_READ_FOLDER_H

#include <sys/types.h>

#include "common/message.h"

/* Makes @path or finds it empty, or dies. Its files get no permission beyond @mode. */
void folder_open(const char *path, mode_t mode);

/* A new file, open for reading and writing. */
int folder_create(const char *name);

/* Dies of errno. */
__noreturn void folder_write_failed(const char *name);

void folder_keep(void);

#endif
