/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PBTRACE_MODULE_H
#define PBTRACE_MODULE_H

#include <stdbool.h>

/* Opens the device. Returns NULL, or one line on why tracing cannot start and what to do. */
const char *module_open(int *fd, bool may_load);

/* A short file's text without its last newline, to be freed; or NULL. */
char *read_text(const char *path);

#endif
