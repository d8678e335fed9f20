/* SPDX-License-Identifier: GPL-2.0 */
/* The description, in CTF 1.8's language, of what stream.c and record.c write. */
#ifndef PBTRACE_READ_METADATA_H
#define PBTRACE_READ_METADATA_H

#include "read/ctf/class.h"
#include "read/ctf/stream.h"

void metadata_write(const struct ctf_format *format, const struct ctf_classes *classes);

#endif
