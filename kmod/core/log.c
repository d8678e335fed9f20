// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <pbtrace/source.h>
#include <pbtrace/decode.h>

#include "core/log.h"

#define LOG_MAX SZ_32M

static int log_append(struct pbt_log *log, const void *packets, size_t size)
{
	if (size > LOG_MAX - log->size)
		return -ENOSPC;
	if (log->size + size > log->capacity) {
		size_t capacity = roundup_pow_of_two(log->size + size);
		u8 *data = kvmalloc(capacity, GFP_KERNEL);

		if (!data)
			return -ENOMEM;
		memcpy(data, log->data, log->size);
		kvfree(log->data);
		log->data = data;
		log->capacity = capacity;
	}
	memcpy(log->data + log->size, packets, size);
	log->size += size;
	return 0;
}

int pbt_log_append(struct pbt_log *log, const void *packets, size_t size)
{
	int err;

	mutex_lock(&log->lock);
	err = log_append(log, packets, size);
	mutex_unlock(&log->lock);
	return err;
}

static bool log_holds(const struct pbt_log *log, const void *packets, size_t size)
{
	struct pb_span rest = { log->data, log->data + log->size };
	struct pb_field packet;

	while (rest.end - rest.pos >= size) {
		if (!memcmp(rest.pos, packets, size))
			return true;
		if (!pb_get_field(&rest, &packet))
			break;
	}
	return false;
}

/* Turning one thing on and off for ever must not grow the log. */
int pbt_log_append_once(struct pbt_log *log, const void *packets, size_t size)
{
	int err = 0;

	mutex_lock(&log->lock);
	if (!log_holds(log, packets, size))
		err = log_append(log, packets, size);
	mutex_unlock(&log->lock);
	return err;
}

static void *log_copy(const struct pbt_log *log, struct pbtrace_read *read)
{
	void *copy;

	if (read->cursor > log->size)
		return ERR_PTR(-EINVAL);
	read->size = min_t(u64, read->size, log->size - read->cursor);
	copy = kvmalloc(read->size, GFP_KERNEL);
	return copy ? memcpy(copy, log->data + read->cursor, read->size) : ERR_PTR(-ENOMEM);
}

/* Through a copy: a reader's page fault can last for ever, and other sessions need the lock. */
int pbt_log_read(struct pbt_log *log, struct pbtrace_read *read)
{
	void *copy;
	int err;

	mutex_lock(&log->lock);
	copy = log_copy(log, read);
	mutex_unlock(&log->lock);
	if (IS_ERR(copy))
		return PTR_ERR(copy);
	err = copy_to_user(u64_to_user_ptr(read->buffer), copy, read->size) ? -EFAULT : 0;
	read->cursor += read->size;
	kvfree(copy);
	return err;
}

void pbt_log_clear(struct pbt_log *log)
{
	mutex_lock(&log->lock);
	kvfree(log->data);
	log->data = NULL;
	log->size = 0;
	log->capacity = 0;
	mutex_unlock(&log->lock);
}
