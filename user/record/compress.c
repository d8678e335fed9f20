// SPDX-License-Identifier: GPL-2.0
/* Wraps chunks in Perfetto's compressed_packets. Each stands alone, so a cut file still opens. */
#include <libdeflate.h>
#include <pbtrace/encode.h>
#include <pbtrace/perfetto.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "record/compress.h"
#include "record/write.h"

/* The drain must keep up with the machine, and higher levels gain little on protobuf. */
#define LEVEL		1
#define JOB_BYTES	(128 << 10)
#define HEAD_MAX	(2 * PB_FIELD_MAX)
#define THREADS_MAX	8
#define CPUS_PER_THREAD	4

struct job {
	const struct chunk *chunks;
	size_t count, size;
	void *packet;
};

struct work {
	struct job *jobs;
	struct iovec *results;
	size_t nr_jobs, next;
};

static struct iovec compress_job(struct libdeflate_compressor *compressor, struct job *job)
{
	size_t bound = libdeflate_zlib_compress_bound(compressor, job->size);
	__u8 *input = must(malloc(job->size)), *p = input, *packet, *stream;

	for (size_t i = 0; i < job->count; i++)
		p = pb_put_raw(p, job->chunks[i].data, job->chunks[i].size);
	job->packet = must(malloc(HEAD_MAX + bound));
	packet = pb_open(job->packet, PF_TRACE_PACKET, PB_SIZE_MAX);
	stream = pb_open(packet, PF_PACKET_COMPRESSED, PB_SIZE_MAX);
	p = stream + libdeflate_zlib_compress(compressor, input, job->size, stream, bound);
	pb_close(stream, p, PB_SIZE_MAX);
	pb_close(packet, p, PB_SIZE_MAX);
	free(input);
	return (struct iovec){ job->packet, p - (__u8 *)job->packet };
}

static void *take_jobs(void *argument)
{
	struct libdeflate_compressor *compressor = must(libdeflate_alloc_compressor(LEVEL));
	struct work *work = argument;
	size_t i;

	while ((i = __atomic_fetch_add(&work->next, 1, __ATOMIC_RELAXED)) < work->nr_jobs)
		work->results[i] = compress_job(compressor, &work->jobs[i]);
	libdeflate_free_compressor(compressor);
	return NULL;
}

/* The threads inherit our CPUs, which leave out the isolated ones. */
static void run_jobs(struct work *work)
{
	pthread_t helpers[THREADS_MAX - 1];
	size_t nr_helpers = 0;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	while (nr_helpers < ARRAY_SIZE(helpers) && nr_helpers + 1 < work->nr_jobs &&
	       (nr_helpers + 2) * CPUS_PER_THREAD <= (size_t)CPU_COUNT(&cpus) &&
	       !pthread_create(&helpers[nr_helpers], NULL, take_jobs, work))
		nr_helpers++;
	take_jobs(work);
	while (nr_helpers)
		pthread_join(helpers[--nr_helpers], NULL);
}

void write_compressed(struct output *output, const struct chunk *chunks, size_t count)
{
	struct work work = {
		must(calloc(count, sizeof(*work.jobs))), must(calloc(count, sizeof(*work.results))),
	};
	struct job *job = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!job || (job->size >= JOB_BYTES && !chunks[i].continuation)) {
			job = &work.jobs[work.nr_jobs++];
			job->chunks = &chunks[i];
		}
		job->count++;
		job->size += chunks[i].size;
	}
	run_jobs(&work);
	write_all(output, work.results, work.nr_jobs);

	for (size_t i = 0; i < work.nr_jobs; i++)
		free(work.jobs[i].packet);
	free(work.jobs);
	free(work.results);
}
