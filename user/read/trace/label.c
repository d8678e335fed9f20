// SPDX-License-Identifier: GPL-2.0
#include <asm/unistd.h>
#include <sys/sysmacros.h>

#include "common/message.h"
#include "read/base/spell.h"
#include "read/trace/label.h"

const char *syscall_label(const struct reader *reader, uint64_t id)
{
	/* Some architectures have two names for a call, or private calls far above the rest. */
	static const struct {
		unsigned int id;
		const char *name;
	} calls[] = {
#define SYSCALL(name) { __NR_##name, #name },
#include "syscall_names.h"
	};
	static const char *names[SYSCALLS_MAX];
	static bool filled;

	for (size_t i = 0; !filled && i < ARRAY_SIZE(calls); i++)
		if (calls[i].id < SYSCALLS_MAX)
			names[calls[i].id] = calls[i].name;
	filled = true;
	return reader->info.native && id < SYSCALLS_MAX ? names[id] : NULL;
}

/* The kernel has reported one bit at a time since Linux 4.14. */
static const char *task_state_label(uint64_t state)
{
	static const char * const names[] = { "S", "D", "T", "t", "X", "Z", "P", "I", "R+" };

	if (state & (state - 1) || state >> ARRAY_SIZE(names))
		return NULL;
	return state ? names[__builtin_ctzll(state)] : "R";
}

static const char *softirq_label(uint64_t vector)
{
	static const char * const names[] = {
		"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED",
		"HRTIMER", "RCU",
	};

	return vector < ARRAY_SIZE(names) ? names[vector] : NULL;
}

static const char *device_label(uint64_t device, struct label_buffer *buffer)
{
	char *end = spell_unsigned(buffer->text, major(device));

	*end++ = ',';
	*spell_unsigned(end, minor(device)) = '\0';
	return buffer->text;
}

const char *value_label(const struct reader *reader, enum field_style style, uint64_t value,
			struct label_buffer *buffer)
{
	switch (style) {
	case STYLE_CODE:
		return map_get(&reader->schema.symbols, value);
	case STYLE_DEVICE:
		return device_label(value, buffer);
	case STYLE_TASK_STATE:
		return task_state_label(value);
	case STYLE_SYSCALL:
		return syscall_label(reader, value);
	case STYLE_SOFTIRQ:
		return softirq_label(value);
	default:
		return NULL;
	}
}
