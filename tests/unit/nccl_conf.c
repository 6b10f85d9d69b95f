// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nccl/node.h"
#include "tests/unit/test.h"

static struct settings read_path(const char *path)
{
	struct settings settings = { 0 };

	nccl_conf_read(path, LAYER_USER_FILE, &settings);
	return settings;
}

TEST(the_first_value_of_a_name_wins_and_keeps_its_line)
{
	const char *path = test_file("nccl.conf", "# site\nNCCL_IB_TC=104\nNCCL_IB_TC=96\n"
						  "NCCL_IB_HCA==mlx5_0\r\nNCCL_NET=");
	struct settings settings = read_path(path);

	ck_assert_uint_eq(settings.n, 3);
	ck_assert_str_eq(settings.at[0].value, "104");
	ck_assert_str_eq(settings.at[0].source, fmt("%s:2", path));
	ck_assert_int_eq(settings.at[0].layer, LAYER_USER_FILE);
	ck_assert_str_eq(settings.at[1].value, "=mlx5_0");
	ck_assert_str_eq(settings.at[2].value, "");
}

TEST(lines_that_nccl_misreads_are_misread_alike)
{
	struct settings settings = read_path(test_file(
		"nccl.conf", "\xef\xbb\xbfNCCL_A=1\nexport NCCL_B=1\n NCCL_C=1\nNCCL_D = 1\n"
			     "#NCCL_E=1\n=1\nNCCL_F\nNCCL_G=\"3\" # three\n"));

	ck_assert_uint_eq(settings.n, 1);
	ck_assert_str_eq(settings.at[0].name, "NCCL_G");
	ck_assert_str_eq(settings.at[0].value, "\"3\" # three");
}

TEST(a_long_value_is_cut_where_nccl_cuts_it)
{
	struct settings settings = read_path(test_file("nccl.conf", fmt("A=%02000d\nB=1\n", 0)));

	ck_assert_uint_eq(strlen(settings.at[0].value), NCCL_CONF_MAX_FIELD);
	ck_assert_str_eq(settings.at[1].name, "B");
}

TEST(what_is_not_a_small_regular_file_adds_nothing)
{
	const char *pipe = fmt("%s/pipe", test_folder());
	const char *large = test_file("large", "NCCL_DEBUG=INFO\n");

	ck_assert_int_eq(mkfifo(pipe, 0600), 0);
	ck_assert_int_eq(truncate(large, NCCL_CONF_MAX_SIZE + 1), 0);
	ck_assert_uint_eq(read_path(pipe).n, 0);
	ck_assert_uint_eq(read_path(large).n, 0);
	ck_assert_uint_eq(read_path(test_folder()).n, 0);
	ck_assert_uint_eq(read_path(fmt("%s/absent", test_folder())).n, 0);
}
