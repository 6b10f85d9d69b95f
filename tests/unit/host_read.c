// SPDX-License-Identifier: GPL-2.0-or-later
/* What the host checks read beyond sysfs: a card's priorities, and libraries. */
#include <linux/dcbnl.h>
#include <string.h>

#include "probe/netlink.h"
#include "probe/probe.h"
#include "probe/software.h"
#include "tests/unit/tree.h"

/* An answer as the kernel's dcbnl_ieee_fill() lays it out, with PFC on priority 3. */
static struct dcb decode(const char *driver, struct dcb_app app)
{
	struct dcbmsg header = { .cmd = DCB_CMD_IEEE_GET };
	struct nl_msg *answer = netlink_question(RTM_GETDCB, 0, &header, sizeof(header));
	struct ieee_pfc pfc = { .pfc_en = 1 << 3 };

	nla_put_string(answer, DCB_ATTR_IFNAME, "ens1");
	struct nlattr *ieee = nla_nest_start(answer, DCB_ATTR_IEEE);
	nla_put(answer, DCB_ATTR_IEEE_PFC, sizeof(pfc), &pfc);
	struct nlattr *table = nla_nest_start(answer, DCB_ATTR_IEEE_APP_TABLE);
	nla_put(answer, DCB_ATTR_IEEE_APP, sizeof(app), &app);
	nla_nest_end(answer, table);
	nla_nest_end(answer, ieee);

	struct dcb dcb = dcb_decode(nlmsg_hdr(answer), driver);
	nlmsg_free(answer);
	return dcb;
}

TEST(only_mlx5_is_known_to_map_the_dscps_that_its_table_lacks)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DSCP, 5, 26 };
	struct dcb mlx5 = decode("mlx5_core", app);
	struct dcb bnxt = decode("bnxt_en", app);

	ck_assert(mlx5.pfc_known && mlx5.pfc == 8);
	ck_assert_int_eq(dcb_priority(&mlx5, 26), 5);
	ck_assert_int_eq(dcb_priority(&mlx5, 48), 6);
	ck_assert_int_eq(dcb_priority(&bnxt, 26), 5);
	ck_assert_int_eq(dcb_priority(&bnxt, 48), NO_PRIORITY);
}

TEST(a_table_without_dscp_means_pcp_on_mlx5_and_nothing_elsewhere)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DGRAM, 3, 26 };
	struct dcb mlx5 = decode("mlx5_core", app);

	ck_assert_int_eq(mlx5.trust, TRUST_PCP);
	ck_assert_int_eq(dcb_priority(&mlx5, 26), NO_PRIORITY);
	ck_assert_int_eq(decode("ionic", app).trust, TRUST_UNKNOWN);
}

static struct strings folders_of(const char *pattern)
{
	struct setting setting = { "PATH", fmt("%s/%s", test_folder(), pattern), .prepend = true };

	software_expand_folders(&(struct policy){ .settings = { { &setting, 1 } } });
	return text_split(setting.value, ":");
}

TEST(folders_are_sorted_as_people_count_and_files_are_left_out)
{
	tree_files("opt", "rocm-6.10/lib/a=;rocm-6.9/lib/a=;rocm-7/lib=");
	struct strings found = folders_of("opt/rocm-*/lib");

	ck_assert_uint_eq(found.n, 2);
	assert_contains(found.at[0], "rocm-6.9/lib");
	ck_assert_uint_eq(folders_of("none*").n, 0);
}

TEST(a_library_is_found_where_the_loader_would_find_it)
{
	const char *path =
		fmt("%s/none:%s/foreign:%s/own", test_folder(), test_folder(), test_folder());
	const char *own = test_file("own/libjansson.so.4", "");

	test_file("foreign/libjansson.so.4", fmt("\177ELF%64s", ""));
	ck_assert_pstr_eq(probe_library("libjansson.so.4", path), own);
	ck_assert_pstr_eq(probe_library(own, NULL), own);
	assert_contains(probe_library("libc.so.6", path), "/libc.so.6");
	assert_contains(library_in_cache("/etc/ld.so.cache", "libc.so.6"), "/libc.so.6");
	ck_assert_ptr_null(probe_library("libnccl-net-none.so", path));
}

TEST(the_cache_gives_only_a_library_of_that_very_name)
{
	const char *own = test_file("b/libx.so", "");
	char *bytes = fmt("cache|%s|%s|%s/gone/libx.so|%s|", test_file("a/libx.so.1", ""),
			  test_file("a/mylibx.so", ""), test_folder(), own);
	const char *cache = test_file("cache", "");
	FILE *out = fopen(cache, "we");

	for (; *bytes; bytes++)
		fputc(*bytes == '|' ? 0 : *bytes, out);
	fclose(out);
	ck_assert_pstr_eq(library_in_cache(cache, "libx.so"), own);
}

TEST(a_damaged_cache_finds_nothing)
{
	const char *cache = test_file("cache", fmt("glibc-ld.so.cache1.1%100s", ""));

	ck_assert_ptr_null(library_in_cache(cache, "libc.so.6"));
}
