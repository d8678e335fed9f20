// SPDX-License-Identifier: GPL-2.0
/* The CTF bit writer, against a model that stores one bit at a time. */
#include <kselftest_harness.h>

#include "read/ctf/bits.h"

#define BUFFER_SIZE 256

FIXTURE(bits) {
	uint8_t actual[BUFFER_SIZE];
	uint8_t expected[BUFFER_SIZE];
	struct bit_cursor cursor;
	uint64_t model_at;
	unsigned short seed[3];
};

FIXTURE_VARIANT(bits) {
	bool big_endian;
};

FIXTURE_VARIANT_ADD(bits, little) { false };
FIXTURE_VARIANT_ADD(bits, big) { true };

static uint64_t random_bits(FIXTURE_DATA(bits) * self)
{
	return (uint64_t)jrand48(self->seed) << 32 ^ jrand48(self->seed);
}

/* Noise in both, which shows any bit that is stored outside a value. */
static void restart(FIXTURE_DATA(bits) * self, uint64_t at)
{
	for (int i = 0; i < BUFFER_SIZE; i++)
		self->actual[i] = random_bits(self);
	memcpy(self->expected, self->actual, BUFFER_SIZE);
	self->cursor.at = at;
	self->model_at = at;
}

static void model_put(FIXTURE_DATA(bits) * self, uint64_t value, unsigned int width)
{
	bool big = self->cursor.big_endian;

	for (unsigned int i = 0; i < width; i++, self->model_at++) {
		unsigned int bit = value >> (big ? width - 1 - i : i) & 1;
		unsigned int place = big ? 7 - self->model_at % 8 : self->model_at % 8;
		uint8_t *byte = &self->expected[self->model_at / 8];

		*byte = (*byte & ~(1 << place)) | bit << place;
	}
}

static void model_align(FIXTURE_DATA(bits) * self, unsigned int alignment)
{
	while (self->model_at % alignment)
		model_put(self, 0, 1);
}

static bool agree(FIXTURE_DATA(bits) * self)
{
	return self->cursor.at == self->model_at &&
	       !memcmp(self->actual, self->expected, BUFFER_SIZE);
}

FIXTURE_SETUP(bits)
{
	self->cursor = (struct bit_cursor){ self->actual, 0, variant->big_endian };
	self->seed[0] = 1;
}

FIXTURE_TEARDOWN(bits)
{
}

TEST_F(bits, known_layout)
{
	bits_put(&self->cursor, 0x15, 5);
	bits_put(&self->cursor, 0x123, 11);
	EXPECT_EQ(0, memcmp(self->actual, variant->big_endian ? "\xa9\x23" : "\x75\x24", 2));
}

TEST_F(bits, every_width_at_every_offset)
{
	for (unsigned int width = 1; width <= 64; width++) {
		for (unsigned int at = 0; at < 64; at++) {
			uint64_t values[] = { 0, -1ULL, 1ULL << (width - 1), random_bits(self) };

			restart(self, at);
			for (int i = 0; i < 4; i++) {
				bits_put(&self->cursor, values[i], width);
				model_put(self, values[i], width);
			}
			ASSERT_TRUE(agree(self)) TH_LOG("%u bits at %u", width, at);
		}
	}
}

static void random_step(FIXTURE_DATA(bits) * self)
{
	uint64_t value = random_bits(self);
	unsigned int width = 1 + random_bits(self) % 63;

	switch (random_bits(self) % 6) {
	case 0:
		bits_align(&self->cursor, 1 << width % 7);
		return model_align(self, 1 << width % 7);
	case 1:
		bits_put_float(&self->cursor, value);
		return model_put(self, value, 32);
	case 2:
		bits_put_double(&self->cursor, value);
		return model_put(self, value, 64);
	case 3:
		bits_put_string(&self->cursor, (struct text){ "abcdefgh", width % 8 });
		model_align(self, 8);
		for (unsigned int i = 0; i < width % 8; i++)
			model_put(self, 'a' + i, 8);
		return model_put(self, 0, 8);
	case 4:
		bits_put_pair(&self->cursor, value, width, ~value, 64 - width);
		model_put(self, value, width);
		return model_put(self, ~value, 64 - width);
	default:
		bits_put(&self->cursor, value, width);
		return model_put(self, value, width);
	}
}

TEST_F(bits, random_sequences)
{
	for (int round = 0; round < 5000; round++) {
		restart(self, round % 8);
		for (int step = 0; step < 20; step++)
			random_step(self);
		ASSERT_TRUE(agree(self)) TH_LOG("round %d", round);
	}
}

TEST_HARNESS_MAIN
