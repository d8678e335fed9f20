// SPDX-License-Identifier: GPL-2.0
/*
 * Block requests as slices, from issue to completion, under their submitters.
 *
 * Only block_getrq is sure to run in the submitter, and it knows only the bio;
 * so the submitter is kept by bio until the issue, and by request after it.
 * Both ends of a slice are written at completion, and are kept or lost as one.
 */
#ifdef CONFIG_BLOCK
#include <linux/blk-mq.h>
#include <linux/slab.h>
#include <trace/events/block.h>

#include "core/clock.h"
#include "core/stream.h"
#include "sources/hooks.h"
#include "sources/requests.h"
#include "sources/sources.h"

#define LANE_SETS	256
#define LANES		1024

struct block {
	struct pbt_selection *selection;
	struct pbt_requests requests;
	/* Slices on one track must nest, so each request in flight has a track to itself. */
	DECLARE_BITMAP(lanes[LANE_SETS], LANES);
};

/* Threads that share a set only skip some lanes. */
static unsigned long *lanes_of(struct block *block, const struct pbt_request *request)
{
	return block->lanes[(u32)request->tid % LANE_SETS];
}

/* LANES if there is none. */
static u32 take_lane(struct block *block, const struct pbt_request *request)
{
	unsigned long *lanes = lanes_of(block, request);
	u32 lane;

	do {
		lane = find_first_zero_bit(lanes, LANES);
	} while (lane < LANES && test_and_set_bit_lock(lane, lanes));
	return lane;
}

static void release_lane(struct block *block, const struct pbt_request *request)
{
	if (request->issued_ns && request->wanted && request->lane < LANES)
		clear_bit_unlock(request->lane, lanes_of(block, request));
}

/* Without an @end_ns the slice stays open. */
static void write_slice(struct pbt_instance *instance, const struct pbt_request *request,
			u64 end_ns, int error)
{
	static const char track_name[] = "block requests";
	const struct pbtrace_track track = {
		request->tid ? PBTRACE_ON_THREAD : PBTRACE_ON_MACHINE, track_name,
		request->lane < LANES ? request->lane : (unsigned long)request->key,
		request->tid, request->tgid,
	};
	const struct pbtrace_arg args[] = {
		PBTRACE_CATEGORY("block"),
		PBTRACE_UINT("dev", new_encode_dev(request->device)),
		PBTRACE_UINT("sector", request->sector),
		PBTRACE_UINT("bytes", request->bytes),
		PBTRACE_UINT("queued_ns", request->issued_ns - request->submitted_ns),
		PBTRACE_INT("error", error),
	};
	const struct pbtrace_track_event begin = {
		PF_SLICE_BEGIN, ARRAY_SIZE(args) - !error, &track,
		blk_op_str((__force enum req_op)request->operation), args,
	};
	const struct pbtrace_track_event end = { PF_SLICE_END, 0, &track };
	struct pbtrace_writer *w = pbt_stream_enter(instance);

	if (!w)
		return;
	pbtrace_write_track_event(w, &begin, request->issued_ns);
	if (end_ns)
		pbtrace_write_track_event(w, &end, end_ns);
	pbt_stream_leave(w);
}

static struct pbt_request submitted_by(struct block *block, struct task_struct *task)
{
	struct pbt_request request = { .submitted_ns = pbt_now() };

	if (task) {
		request.tid = task->pid;
		request.tgid = task->tgid;
	}
	/* No filter by pid or cgroup has a thread -1. */
	request.wanted = pbt_wants_thread(block->selection, request.tid ?: -1);
	return request;
}

static void remember(struct block *block, struct pbt_instance *instance, const void *key,
		     struct pbt_request request)
{
	request.key = key;
	if (!pbt_requests_put(&block->requests, &request) || !request.wanted)
		return;
	release_lane(block, &request);
	/* One that has yet to be issued loses only its submitter, unless a filter asks for that. */
	if (request.issued_ns || !submitted_by(block, NULL).wanted)
		pbt_writer_lose(instance);
}

static void note_submitter(struct block *block, struct pbt_instance *instance, struct bio *bio)
{
	struct pbt_request request = submitted_by(block, current);

	/* The block layer flushes with a request of its own, for whoever asked last. */
	if (op_is_flush(bio->bi_opf))
		remember(block, instance, bdev_get_queue(bio->bi_bdev), request);
	if (bio->bi_iter.bi_size || !op_is_flush(bio->bi_opf))
		remember(block, instance, bio, request);
}

/* Merging may have put the bio that made the request anywhere, and others like it beside it. */
static bool take_submitter(struct block *block, struct request *rq, struct pbt_request *request)
{
	struct pbt_request other;
	bool found = false;
	struct bio *bio;

	__rq_for_each_bio(bio, rq)
		found |= pbt_requests_take(&block->requests, bio, found ? &other : request);
	return found;
}

static struct pbt_request find_submitter(struct block *block, struct pbt_instance *instance,
					 struct request *rq)
{
	struct pbt_request request;
	/* A request that was put back in the queue is issued again. */
	bool found = pbt_requests_take(&block->requests, rq, &request);

	if (found)
		release_lane(block, &request);
	if (take_submitter(block, rq, &request) || found)
		return request;
	if (req_op(rq) == REQ_OP_FLUSH && pbt_requests_take(&block->requests, rq->q, &request)) {
		remember(block, instance, rq->q, request);
		return request;
	}
	return submitted_by(block, blk_rq_is_passthrough(rq) && in_task() ? current : NULL);
}

static void note_issue(struct block *block, struct pbt_instance *instance, struct request *rq)
{
	struct pbt_request request = find_submitter(block, instance, rq);
	bool has_place = !blk_rq_is_passthrough(rq) && blk_rq_pos(rq) != (sector_t)-1;

	if (request.wanted)
		request.lane = take_lane(block, &request);
	request.issued_ns = max(pbt_now(), request.submitted_ns);
	request.operation = (__force u8)req_op(rq);
	request.device = rq->q->disk ? disk_devt(rq->q->disk) : 0;
	request.sector = has_place ? blk_rq_pos(rq) : 0;
	request.bytes = blk_rq_bytes(rq);
	remember(block, instance, rq, request);
}

static void note_completion(struct block *block, struct pbt_instance *instance, struct request *rq,
			    blk_status_t status)
{
	struct pbt_request request;

	if (!pbt_requests_take(&block->requests, rq, &request)) {
		/* It failed before the driver saw it, and its bios will be used again. */
		take_submitter(block, rq, &request);
		return;
	}
	if (request.wanted)
		write_slice(instance, &request, max(pbt_now(), request.issued_ns),
			    blk_status_to_errno(status));
	release_lane(block, &request);
}

#define while_recording(note, block, ...)						\
do {											\
	struct block *__block = (block);						\
	struct pbt_instance *__instance;						\
											\
	preempt_disable_notrace();							\
	__instance = pbt_recording(&pbt_block_source, __block->selection);		\
	if (__instance)									\
		note(__block, __instance, __VA_ARGS__);					\
	preempt_enable_notrace();							\
} while (0)

static void on_getrq(void *block, struct bio *bio)
{
	while_recording(note_submitter, block, bio);
}

static void on_issue(void *block, struct request *rq)
{
	while_recording(note_issue, block, rq);
}

static void on_complete(void *block, struct request *rq, blk_status_t status, unsigned int bytes)
{
	/* A driver may complete a request in parts. */
	if (bytes >= blk_rq_bytes(rq))
		while_recording(note_completion, block, rq, status);
}

static struct pbt_hook hooks[] = {
	PBT_HOOK(block_rq_complete, on_complete),
	PBT_HOOK(block_rq_issue, on_issue),
	PBT_HOOK(block_getrq, on_getrq),
	{}
};

static void empty_table(struct pbtrace_instance *instance, u64 write_since_ns)
{
	struct block *block = instance->context;
	struct pbt_request request;
	unsigned int cursor = 0;

	while (pbt_requests_take_next(&block->requests, &cursor, &request)) {
		if (!request.wanted || request.issued_ns < write_since_ns) {
			release_lane(block, &request);
			continue;
		}
		/* The slice never ends, so its lane stays taken. */
		preempt_disable();
		write_slice(pbt_instance(instance), &request, 0, 0);
		preempt_enable();
	}
}

/* What slipped in as the session last stopped has long been completed. */
static void block_start(struct pbtrace_instance *instance)
{
	empty_table(instance, U64_MAX);
}

/* A request that hangs is the one most worth seeing. */
static void block_stop(struct pbtrace_instance *instance)
{
	empty_table(instance, 1);
}

static int block_setup(struct pbtrace_instance *instance)
{
	struct block *block;
	int err;

	if (*instance->config)
		return pbtrace_refuse(instance, -EINVAL, "takes no configuration");
	block = kvzalloc(sizeof(*block), GFP_KERNEL);
	if (!block)
		return -ENOMEM;
	block->selection = pbt_selection_of(instance);
	pbt_requests_init(&block->requests);
	instance->context = block;
	err = pbt_hooks_attach(instance, hooks);
	if (err)
		kvfree(block);
	return err;
}

static void block_destroy(struct pbtrace_instance *instance)
{
	pbt_hooks_detach(instance, hooks);
	kvfree(instance->context);
}

struct pbtrace_source pbt_block_source = {
	.enabled	= STATIC_KEY_FALSE_INIT,
	.name		= "block_requests",
	.description	= "A slice for each block request, under its submitter",
	.setup		= block_setup,
	.start		= block_start,
	.stop		= block_stop,
	.destroy	= block_destroy,
};

static bool is_chosen(struct pbt_selection *selection, const char *name)
{
	struct pbt_sub *sub = pbt_selection_find(selection, "block", name);

	return sub && sub->chosen;
}

/* The source comes and goes with both ends of a request. In between, users may switch it. */
int pbt_block_follow(struct pbt_selection *selection, struct pbt_followed *followed)
{
	bool chosen = is_chosen(selection, "block_rq_issue") &&
		      is_chosen(selection, "block_rq_complete");
	int err = 0;

	if (chosen && !followed->block_events)
		err = pbt_selection_enable_source(selection, &pbt_block_source, "");
	if (!chosen && followed->block_events)
		pbt_selection_disable_sources(selection, &pbt_block_source);
	followed->block_events = chosen && !err;
	return err;
}
#endif /* CONFIG_BLOCK */
