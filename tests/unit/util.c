// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/test.h"
#include "util/address.h"
#include "util/file.h"
#include "util/hostlist.h"
#include "util/table.h"

static const char *const host_lists[][2] = {
	{ "n1", "n1" },
	{ "n[1-3]", "n1 n2 n3" },
	{ "n[9-11,14]", "n9 n10 n11 n14" },
	{ "gpu[07,31],login", "gpu07 gpu31 login" },
	{ "n[098-100]", "n098 n099 n100" },
	{ "n,n[1,01]", "n n1 n01" },
	{ "r1n[1-2],r2n[1-2]", "r1n1 r1n2 r2n1 r2n2" },
};

TEST_LOOP(host_lists_expand_and_fold_back, COUNT(host_lists))
{
	struct strings hosts = { 0 };
	const char *error;

	ck_assert(hostlist_expand(host_lists[_i][0], &hosts, &error));
	ck_assert_str_eq(strings_join(hosts, " "), host_lists[_i][1]);
	ck_assert_str_eq(hostlist_fold(hosts), host_lists[_i][0]);
}

TEST(a_name_may_hold_several_ranges)
{
	struct strings hosts = { 0 };
	const char *error;

	ck_assert(hostlist_expand("r[1-2]n[1-2]-ib, x", &hosts, &error));
	ck_assert_str_eq(strings_join(hosts, " "), "r1n1-ib r1n2-ib r2n1-ib r2n2-ib x");
}

static const char *const broken_host_lists[][2] = {
	{ "n[1-3", "not closed" },    { "n[3-1]", "no range" },	       { "n[]", "no range" },
	{ "n$(id)", "no host name" }, { "n[1-999999999]", "at most" },
};

TEST_LOOP(a_broken_host_list_names_its_cause, COUNT(broken_host_lists))
{
	struct strings hosts = { 0 };
	const char *error;

	ck_assert(!hostlist_expand(broken_host_lists[_i][0], &hosts, &error));
	assert_contains(error, broken_host_lists[_i][1]);
}

TEST(a_thousand_scattered_hosts_stay_brief)
{
	struct strings hosts = { 0 };

	for (int i = 0; i < 1000; i++)
		PUSH(hosts, fmt("gpu%04d", 2 * i));
	assert_contains(hostlist_brief(hosts), ",0048] and 975 more");
}

TEST(subnets_hold_and_cover_addresses)
{
	ck_assert_str_eq(address_cidr(address_subnet(test_address("192.168.5.13/20"))),
			 "192.168.0.0/20");
	ck_assert(address_within(test_address("10.107.0.1"), test_address("10.96.0.0/12")));
	ck_assert(!address_within(test_address("a60::1"), test_address("10.96.0.0/12")));
	ck_assert_str_eq(address_cidr(address_cover(test_address("10.100.0.1/24"),
						    test_address("10.107.0.2/24"))),
			 "10.96.0.0/12");
}

static const int prefixes[] = { 0, 1, 31, 63, 64, 65, 127, 128 };

TEST_LOOP(a_subnet_ends_at_exactly_its_last_bit, COUNT(prefixes))
{
	int prefix = prefixes[_i];
	struct address ones =
		test_address(fmt("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff/%d", prefix));
	struct address subnet = address_subnet(ones);

	for (int bit = 0; bit < 128; bit++) {
		struct address other = ones;
		uint8_t mask = 0x80 >> bit % 8;

		other.bytes[bit / 8] ^= mask;
		ck_assert(address_within(other, ones) == (bit >= prefix) &&
			  !(subnet.bytes[bit / 8] & mask) == (bit >= prefix) &&
			  address_compare(other, ones) < 0);
	}
}

TEST(loopback_and_link_local_addresses_are_not_routable)
{
	ck_assert(address_routable(test_address("10.0.0.1")) &&
		  address_routable(test_address("fd00::1")));
	ck_assert(!address_routable(test_address("127.0.1.1")) &&
		  !address_routable(test_address("::1")));
	ck_assert(!address_routable(test_address("169.254.3.1")) &&
		  !address_routable(test_address("fe80::1")));
}

TEST(control_bytes_and_broken_utf8_are_escaped)
{
	ck_assert_str_eq(text_printable("café \033[2J\n\xff\xc2\x9b"),
			 "café \\x1b[2J\\x0a\\xff\\xc2\\x9b");
}

TEST(a_shell_word_stays_text)
{
	ck_assert_str_eq(text_shell_word("mlx5_0:1,eth0"), "mlx5_0:1,eth0");
	ck_assert_str_eq(text_shell_word("=eth0"), "'=eth0'");
	ck_assert_str_eq(text_shell_word("it's $(id)"), "'it'\\''s $(id)'");
	ck_assert_str_eq(text_shell_word(""), "''");
}

TEST(a_misspelling_finds_its_word)
{
	struct strings known = text_split("NCCL_IB_HCA NCCL_IB_TC dscp", " ");

	ck_assert_str_eq(text_closest("NCCL_IB_HAC", known), "NCCL_IB_HCA");
	ck_assert_ptr_null(text_closest("pkey", known));
}

TEST(a_file_past_its_limit_is_refused)
{
	const char *error;

	ck_assert_ptr_null(file_read("/dev/zero", 4096, NULL, &error));
	ck_assert_str_eq(error, "/dev/zero: larger than the limit of 4 KiB");
}

TEST(a_file_of_exactly_its_limit_is_read_whole)
{
	const char *text = fmt("%40000s", "end");
	const char *path = test_file("long", text);
	const char *error;

	ck_assert(text_equal(file_read(path, 40000, NULL, &error), text));
	ck_assert_ptr_null(file_read(path, 39999, NULL, &error));
}

TEST(columns_line_up)
{
	struct table table = { 0 };
	struct text text;

	table_row(&table, "a\tb\t");
	table_row(&table, "café\t\tc");
	table_print(&table, " ", text_open(&text));
	ck_assert_str_eq(text_close(&text), " a     b\n café     c\n");
}

TEST(of_two_texts_that_are_as_common_the_later_counts)
{
	size_t count;

	ck_assert_str_eq(strings_commonest(text_split("v9 v10 v11 v10 v9", " "), &count), "v10");
	ck_assert_uint_eq(count, 2);
	ck_assert_str_eq(strings_commonest(text_split("b a a", " "), &count), "a");
	ck_assert_ptr_null(strings_commonest((struct strings){ 0 }, &count));
	ck_assert_uint_eq(count, 0);
}
