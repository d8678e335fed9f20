// SPDX-License-Identifier: GPL-2.0
/* The encoder and the decoder, against the format's own examples and a one-bit-at-a-time model. */
#include <kselftest_harness.h>

static bool use_pdep;
#define pb_cpu_has_pdep() use_pdep

#include <pbtrace/buffer.h>
#include <pbtrace/decode.h>

#define ROUNDS 200000

#define EXPECT_BYTES(start, end, literal) do {			\
	ASSERT_EQ((end) - (start), (long)sizeof(literal) - 1);	\
	EXPECT_EQ(memcmp(start, literal, sizeof(literal) - 1), 0); \
} while (0)

FIXTURE(protobuf) {
	__u8 out[512];
	unsigned short seed[3];
};

FIXTURE_VARIANT(protobuf) {
	bool pdep;
};

FIXTURE_VARIANT_ADD(protobuf, portable) { false };
FIXTURE_VARIANT_ADD(protobuf, native) { true };

FIXTURE_SETUP(protobuf)
{
#ifdef __x86_64__
	use_pdep = variant->pdep && __builtin_cpu_supports("bmi2");
#endif
	self->seed[0] = 1;
}

FIXTURE_TEARDOWN(protobuf)
{
}

/* Of every length equally often, and often just at the edge of one. */
static __u64 random_value(unsigned short *seed)
{
	__u64 value = (__u64)jrand48(seed) << 32 ^ jrand48(seed);
	unsigned int shift = nrand48(seed) % 64;

	return nrand48(seed) % 4 ? value >> shift : (1ULL << shift) - nrand48(seed) % 2;
}

static size_t model_varint(__u8 *to, __u64 value, size_t width)
{
	size_t length = width;

	memset(to, 0, PB_VARINT_MAX);
	for (size_t bit = 0; bit < 64; bit++) {
		if (value >> bit & 1) {
			to[bit / 7] |= 1 << bit % 7;
			length = bit / 7 + 1 > width ? bit / 7 + 1 : width;
		}
	}
	for (size_t i = 0; i + 1 < length; i++)
		to[i] |= 0x80;
	return length;
}

static bool is_varint(const __u8 *start, const __u8 *end, __u64 value, size_t width)
{
	struct pb_span span = { start, end };
	__u8 expected[PB_VARINT_MAX];
	__u64 decoded;

	return (size_t)(end - start) == model_varint(expected, value, width) &&
	       !memcmp(start, expected, end - start) && pb_get_varint(&span, &decoded) &&
	       decoded == value && span.pos == end;
}

TEST_F(protobuf, every_varint_encoder_agrees_with_the_model)
{
	__u8 *out = self->out;

	for (int round = 0; round < ROUNDS; round++) {
		__u64 value = random_value(self->seed), low = value & ((1ULL << 56) - 1);
		/* It may spend all ten bytes on what would fit nine. */
		size_t quick_width = value >> 56 ? PB_VARINT_MAX : 1;

		ASSERT_TRUE(is_varint(out, pb_put_varint(out, value), value, 1));
		ASSERT_TRUE(is_varint(out, pb_put_varint_quick(out, value), value, quick_width));
		ASSERT_TRUE(is_varint(out, pb_put_varint_long(out, value), value, PB_VARINT_MAX));
		ASSERT_TRUE(is_varint(out, pb_put_padded56(out, low), low, 8));
		ASSERT_TRUE(is_varint(out, pb_put_padded28(out, low >> 28), low >> 28, 4));
		ASSERT_TRUE(is_varint(out, pb_put_padded(out, low >> 35, 3), low >> 35, 3));
		ASSERT_EQ(pb_unzigzag(pb_zigzag(value)), (__s64)value);
	}
}

TEST_F(protobuf, no_encoder_stores_past_its_slack)
{
	for (int round = 0; round < ROUNDS; round++) {
		__u64 value = random_value(self->seed);
		__u8 *end;

		memset(self->out, 0xaa, 32);
		end = pb_put_varint_quick(self->out, value);
		for (end += PB_SLACK; end < self->out + 32; end++)
			ASSERT_EQ(*end, 0xaa);
	}
}

TEST_F(protobuf, fields_have_their_known_encodings)
{
	const double one = 1.0;
	const float minus_two = -2.0f;
	__u8 *out = self->out;
	__u64 double_bits;
	__u32 float_bits;

	memcpy(&double_bits, &one, sizeof(one));
	memcpy(&float_bits, &minus_two, sizeof(minus_two));
	EXPECT_BYTES(out, pb_put_uint(out, 1, 150), "\x08\x96\x01");
	EXPECT_BYTES(out, pb_put_uint(out, 1, -2), "\x08\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01");
	EXPECT_BYTES(out, pb_put_uint(out, 16, pb_zigzag(-2)), "\x80\x01\x03");
	EXPECT_BYTES(out, pb_put_uint(out, 65536, 0), "\x80\x80\x20\x00");
	EXPECT_BYTES(out, pb_put_uint(out, PB_NUMBER_MAX, 1), "\xf8\xff\xff\xff\x0f\x01");
	EXPECT_BYTES(out, pb_put_fixed32(out, 2, float_bits), "\x15\x00\x00\x00\xc0");
	EXPECT_BYTES(out, pb_put_fixed64(out, 3, double_bits), "\x19\0\0\0\0\0\0\xf0\x3f");
	EXPECT_BYTES(out, pb_put_bytes(out, 2, "trace", 5), "\x12\x05trace");
}

TEST_F(protobuf, sizes_are_patched_or_compacted)
{
	__u8 *out = self->out, *body = pb_open(out, 4, PB_SIZE_MAX);
	__u8 *end = pb_put_varint(pb_put_varint(body, 3), 270);

	pb_close(body, end, PB_SIZE_MAX);
	EXPECT_BYTES(out, end, "\x22\x83\x80\x80\x00\x03\x8e\x02");
	end = pb_close_compact(body, end, PB_SIZE_MAX);
	EXPECT_BYTES(out, end, "\x22\x03\x03\x8e\x02");

	end = pb_close_compact(body, body + 128, PB_SIZE_MAX);
	EXPECT_EQ(end, body + 128);
	EXPECT_BYTES(out, body, "\x22\x80\x81\x80\x00");
}

static void add_sample(struct pb_buffer *b)
{
	__u8 *nested = pb_begin(b, 1);

	pb_add_uint(b, 2, -1);
	pb_add_string(b, 3, "some text that takes up room");
	pb_end(b, nested);
	pb_add_uint(b, 4, 7);
}

/* Each buffer is exactly as large as it claims, so the sanitizer sees any byte too many. */
TEST_F(protobuf, a_buffer_of_any_size_holds_all_or_says_overflow)
{
	struct pb_buffer whole = pb_buffer(self->out, sizeof(self->out));
	size_t overflows = 0;

	add_sample(&whole);
	ASSERT_EQ(pb_buffer_size(&whole), 45UL);
	for (size_t size = 1; size < 100; size++) {
		struct pb_buffer b = pb_buffer(malloc(size), size);

		add_sample(&b);
		overflows += b.overflow;
		EXPECT_TRUE(b.overflow ||
			    (pb_buffer_size(&b) == 45 && !memcmp(b.start, whole.start, 45)));
		free(b.start);
	}
	EXPECT_GE(overflows, 44UL);
	EXPECT_LT(overflows, 99UL);
}

TEST_F(protobuf, the_decoder_stops_at_the_field_that_is_cut)
{
	static const size_t ends[] = { 0, 3, 12, 17, 24 };
	__u8 *p = pb_put_fixed64(pb_put_uint(self->out, 1, 150), 2, 1ULL << 63);

	p = pb_put_bytes(pb_put_fixed32(p, 3, 5), 4, "trace", 5);
	for (size_t size = 1; size <= (size_t)(p - self->out); size++) {
		__u8 *copy = memcpy(malloc(size), self->out, size);
		struct pb_span in = { copy, copy + size };
		struct pb_field field;
		size_t count = 0;

		while (pb_get_field(&in, &field))
			EXPECT_EQ(field.number, ++count);
		EXPECT_EQ((size_t)(in.pos - copy), ends[count]);
		EXPECT_TRUE(count == 4 || size < ends[count + 1]);
		free(copy);
	}
}

TEST_F(protobuf, the_decoder_refuses_what_is_no_field)
{
	static const char *const damaged[] = {
		"\x00\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01",	/* number 0 */
		"\x0b\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01",	/* a group */
		"\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01",	/* eleven bytes */
		"\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01",	/* a size of 2^64 - 1 */
		"\x80\x80\x80\x80\x10\x01\x01\x01\x01\x01\x01\x01",	/* number 2^29 */
	};

	for (size_t i = 0; i < ARRAY_SIZE(damaged); i++) {
		struct pb_span in = { (const __u8 *)damaged[i], (const __u8 *)damaged[i] + 12 };
		struct pb_field field;

		EXPECT_FALSE(pb_get_field(&in, &field));
		EXPECT_EQ(in.end - in.pos, 12);
	}
}

TEST_HARNESS_MAIN
