// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/index.h"

#include "tests/unit/test.h"

TEST(keys_keep_their_numbers_as_the_index_grows)
{
	struct index index = { 0 };

	for (size_t pass = 0; pass < 2; pass++)
		for (size_t key = 0; key < 1000; key++)
			ck_assert_uint_eq(index_of(&index, &key, sizeof(key)), key);
	ck_assert_uint_eq(index.keys.n, 1000);
}

TEST(keys_differ_by_any_byte_and_by_length_even_if_their_hashes_agree)
{
	struct index index = { 0 };

	ck_assert_uint_eq(index_of(&index, "", 0), 0);
	ck_assert_uint_eq(index_of(&index, "a\0b", 3), 1);
	ck_assert_uint_eq(index_of(&index, "a\0c", 3), 2);
	ck_assert_uint_eq(index_of(&index, "a", 1), 3);
	ck_assert_uint_eq(index_of(&index, "costarring", 10), 4);
	ck_assert_uint_eq(index_of(&index, "liquid", 6), 5);
	ck_assert_uint_eq(index_of(&index, "", 0), 0);
}

/* Among so many, about ten pairs have the same 32-bit hash, whatever the function. */
TEST(no_two_of_300000_keys_get_the_same_number)
{
	struct index index = { 0 };

	for (uint64_t key = 0; key < 300000; key++)
		index_of(&index, &key, sizeof(key));
	ck_assert_uint_eq(index.keys.n, 300000);
}
