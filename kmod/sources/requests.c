// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/minmax.h>

#include "sources/requests.h"

/* @requests is zeroed. */
void pbt_requests_init(struct pbt_requests *requests)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(requests->buckets); i++)
		raw_spin_lock_init(&requests->buckets[i].lock);
}

static struct pbt_request_bucket *bucket_of(struct pbt_requests *requests, const void *key)
{
	return &requests->buckets[hash_ptr(key, PBT_REQUEST_BUCKET_BITS)];
}

static struct pbt_request *find(struct pbt_request_bucket *bucket, const void *key)
{
	for (unsigned int i = 0; i < PBT_REQUEST_WAYS; i++)
		if (bucket->entries[i].key == key)
			return &bucket->entries[i];
	return NULL;
}

static struct pbt_request *oldest(struct pbt_request_bucket *bucket)
{
	struct pbt_request *best = bucket->entries;

	for (unsigned int i = 1; i < PBT_REQUEST_WAYS; i++)
		if (bucket->entries[i].submitted_ns < best->submitted_ns)
			best = &bucket->entries[i];
	return best;
}

/* True if another had to make room; @request is then that one. */
bool pbt_requests_put(struct pbt_requests *requests, struct pbt_request *request)
{
	struct pbt_request_bucket *bucket = bucket_of(requests, request->key);
	struct pbt_request *entry;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	entry = find(bucket, request->key) ?: find(bucket, NULL);
	if (entry)
		*entry = *request;
	else
		swap(*oldest(bucket), *request);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return !entry;
}

static bool take(struct pbt_request *entry, struct pbt_request *request)
{
	if (!entry || !entry->key)
		return false;
	*request = *entry;
	entry->key = NULL;
	return true;
}

/* Removes the entry for @key into @request, if there is one. */
bool pbt_requests_take(struct pbt_requests *requests, const void *key, struct pbt_request *request)
{
	struct pbt_request_bucket *bucket = bucket_of(requests, key);
	unsigned long flags;
	bool found;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	found = take(find(bucket, key), request);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return found;
}

/* Empties the table, one entry for each call. @cursor starts at 0. */
bool pbt_requests_take_next(struct pbt_requests *requests, unsigned int *cursor,
			    struct pbt_request *request)
{
	bool found = false;

	for (; !found && *cursor < ARRAY_SIZE(requests->buckets); *cursor += !found) {
		struct pbt_request_bucket *bucket = &requests->buckets[*cursor];
		unsigned long flags;

		raw_spin_lock_irqsave(&bucket->lock, flags);
		for (unsigned int i = 0; !found && i < PBT_REQUEST_WAYS; i++)
			found = take(&bucket->entries[i], request);
		raw_spin_unlock_irqrestore(&bucket->lock, flags);
	}
	return found;
}
