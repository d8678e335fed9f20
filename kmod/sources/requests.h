/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of block I/O in flight, by the address of its bio or request. */
#ifndef PBT_REQUESTS_H
#define PBT_REQUESTS_H

#include <linux/spinlock.h>

#define PBT_REQUEST_BUCKET_BITS	11
#define PBT_REQUEST_WAYS	8

struct pbt_request {
	const void *key;	/* NULL in a free entry */
	u64 submitted_ns;
	u64 issued_ns;		/* 0 until the driver has it */
	u64 sector;
	u32 bytes;
	dev_t device;
	pid_t tid, tgid;	/* the submitter, or 0 if it is unknown */
	u32 lane;
	u8 operation;
	bool wanted;		/* the submitter was in the session's scope */
};

struct pbt_requests {
	struct pbt_request_bucket {
		raw_spinlock_t lock;	/* guards the entries */
		struct pbt_request entries[PBT_REQUEST_WAYS];
	} buckets[BIT(PBT_REQUEST_BUCKET_BITS)];
};

void pbt_requests_init(struct pbt_requests *requests);

/* Any context but an NMI. */
bool pbt_requests_put(struct pbt_requests *requests, struct pbt_request *request);
bool pbt_requests_take(struct pbt_requests *requests, const void *key, struct pbt_request *request);
bool pbt_requests_take_next(struct pbt_requests *requests, unsigned int *cursor,
			    struct pbt_request *request);

#endif
