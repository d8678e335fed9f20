// SPDX-License-Identifier: GPL-2.0
/*
 * Times our encoder on this CPU beside a plain copy and packaged protobuf
 * writers. Each fills a 64 KiB chunk with the same events, over and over. There
 * are too many events for a branch predictor to learn their lengths.
 */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include <protozero/pbf_writer.hpp>

#include "encoder.h"

namespace {

constexpr size_t kEvents = 1 << 16;
constexpr int kRounds = 200;

std::vector<event> make_events()
{
	static const char *const names[] = { "postgres", "kworker/3:1", "sh", "nginx", "rcu_sched" };
	std::mt19937_64 random(1);
	std::vector<event> events(kEvents);
	uint64_t now = 400'000'000'000'000; // four days of uptime
	auto of_any_length = [&](unsigned bits) { return random() >> (63 - random() % bits); };

	for (event &e : events) {
		now += of_any_length(20);
		e.ns = now;
		e.pid = 1 + random() % 4'000'000;
		e.address = 0xffff888000000000 | (random() >> 28);
		e.size = of_any_length(24);
		e.flags = of_any_length(28);
		e.node = random() % 4 ? -1 : random() % 2;
		strcpy(e.name, names[random() % std::size(names)]);
		e.name_length = strlen(e.name);
	}
	return events;
}

size_t with_copy(const event *events, size_t count, unsigned char *chunk)
{
	size_t used = 0, total = 0;

	for (size_t i = 0; i < count; i++, used += sizeof(event), total += sizeof(event)) {
		if (used + sizeof(event) > CHUNK_SIZE)
			used = 0;
		memcpy(chunk + used, &events[i], sizeof(event));
		asm volatile("" ::: "memory");
	}
	return total;
}

void add_fields(protozero::pbf_writer &message, const event &e)
{
	message.add_uint64(3, e.address);
	message.add_uint64(4, e.size);
	message.add_uint64(5, e.flags);
	message.add_sint64(6, e.node);
	message.add_string(7, e.name, e.name_length);
}

template <bool nested> size_t with_protozero(const event *events, size_t count, unsigned char *)
{
	static std::string chunk(CHUNK_SIZE, '\0');
	size_t total = 0;

	chunk.clear();
	for (const event *e = events; e < events + count; e++) {
		if (chunk.size() + EVENT_MAX > CHUNK_SIZE) {
			total += chunk.size();
			chunk.clear();
		}
		protozero::pbf_writer top(chunk);

		if (nested) {
			protozero::pbf_writer outer(top, 2);

			outer.add_uint64(1, e->ns);
			outer.add_uint32(2, e->pid);
			protozero::pbf_writer inner(outer, 93);

			add_fields(inner, *e);
		} else {
			top.add_uint64(1, e->ns);
			top.add_uint32(2, e->pid);
			add_fields(top, *e);
		}
	}
	return total + chunk.size();
}

using encoder = size_t(const event *, size_t, unsigned char *);

// The fastest round, which is the one that nothing else disturbed.
void print_cell(encoder *encode, const std::vector<event> &events)
{
	static unsigned char chunk[CHUNK_SIZE];
	double best = 1e9;
	size_t bytes = 0;

	for (int round = 0; round < kRounds; round++) {
		auto start = std::chrono::steady_clock::now();

		bytes = encode(events.data(), events.size(), chunk);
		best = std::min(best, std::chrono::duration<double, std::nano>(
					      std::chrono::steady_clock::now() - start).count());
	}
	printf(" %.1f ns, %.1f bytes |", best / kEvents, double(bytes) / kEvents);
}

} // namespace

int main()
{
	const struct { const char *name; encoder *flat, *nested; } rows[] = {
		{ "plain copy", with_copy, with_copy },
		{ "pbtrace", pbtrace_flat, pbtrace_nested },
		{ "pbtrace without BMI2", portable_flat, portable_nested },
		{ "libprotozero", with_protozero<false>, with_protozero<true> },
	};
	const std::vector<event> events = make_events();

	printf("| encoder | flat | nested |\n| --- | --- | --- |\n");
	for (const auto &row : rows) {
		printf("| %s |", row.name);
		print_cell(row.flat, events);
		print_cell(row.nested, events);
		printf("\n");
	}
}
