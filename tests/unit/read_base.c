// SPDX-License-Identifier: GPL-2.0
/* The readers' map, spool and number spelling, each against something simpler. */
#include <inttypes.h>

#define SPOOL_MEMORY 1000

#include "common/map.c"
#include "common/message.c"
#include "read/base/io.c"
#include "read/base/spell.c"
#include "read/base/spool.c"

#include <kselftest_harness.h>

TEST(map_agrees_with_an_array)
{
	static char present[500];
	struct map map = {};
	size_t count = 0;

	srandom(1);
	for (int step = 0; step < 200000; step++) {
		size_t index = random() % sizeof(present);
		void *expected = present[index] ? &present[index] : NULL;
		uint64_t key = index << 12;

		ASSERT_EQ(expected, map_get(&map, key));
		count -= present[index];
		present[index] = random() % 2;
		count += present[index];
		if (present[index])
			map_put(&map, key, &present[index]);
		else
			ASSERT_EQ(expected, map_take(&map, key));
		ASSERT_EQ(count, map.count);
	}
	map_clear(&map, NULL);
}

TEST(spool_gives_back_any_range)
{
	static uint8_t data[50000], copy[3000];
	struct spool spool = {};
	size_t size = 0;

	srandom(2);
	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = random();
	while (size + 300 < sizeof(data)) {
		size_t more = 1 + random() % 300, length;

		ASSERT_EQ(size, spool_append(&spool, data + size, more));
		size += more;
		length = random() % MIN(size, sizeof(copy));
		spool_read(&spool, size - length, copy, length / 2);
		spool_read(&spool, size - length + length / 2, copy + length / 2,
			   length - length / 2);
		ASSERT_EQ(0, memcmp(copy, data + size - length, length));
	}
	EXPECT_GT(spool.flushed, 0);
	spool_free(&spool);
}

static bool spells_as_printf(uint64_t value)
{
	char expected[128], actual[128], *p = actual;

	sprintf(expected, "%" PRIu64 " %" PRId64 " 0x%" PRIx64 " %09" PRIu64, value,
		(int64_t)value, value, value % 1000000000);
	p = spell_literal(spell_unsigned(p, value), " ");
	p = spell_literal(spell_signed(p, value), " ");
	p = spell_literal(spell_hex(p, value), " ");
	*spell_nanoseconds(p, value % 1000000000) = '\0';
	return !strcmp(expected, actual);
}

TEST(numbers_are_spelt_as_by_printf)
{
	srandom(3);
	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10)
		ASSERT_TRUE(spells_as_printf(power) && spells_as_printf(power - 1));
	for (int shift = 0; shift < 64; shift++)
		ASSERT_TRUE(spells_as_printf(1ULL << shift) && spells_as_printf(-1ULL >> shift));
	/* Every value of each half of a group of eight digits. */
	for (uint64_t value = 0; value < 10000; value++)
		ASSERT_TRUE(spells_as_printf(value * 10001));
	for (int i = 0; i < 100000; i++)
		ASSERT_TRUE(spells_as_printf(((uint64_t)random() << 33 ^ random()) >> i % 64));
}

TEST_HARNESS_MAIN
