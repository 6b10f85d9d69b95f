// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/lines.h"

#include <string.h>

#include "tests/unit/test.h"

static struct strings taken;
static const char *error;

static const char *take(void *refused, struct line line)
{
	ck_assert_uint_eq(strlen(line.text), line.length);
	PUSH(taken, fmt("%zu:%s", line.number, line.text));
	return text_equal(line.text, refused) ? "enough" : NULL;
}

static bool read_bytes(const char *bytes, size_t size)
{
	FILE *in = fmemopen((char *)bytes, size, "r");
	bool complete = lines_read("log", in, take, "stop", &error);

	fclose(in);
	return complete;
}

#define READ(literal) read_bytes(literal, sizeof(literal) - 1)

TEST(any_line_end_will_do_and_only_line_feeds_are_counted)
{
	ck_assert(READ("a\r\n\n \t\n  b\rc\nd\0\0e"));
	ck_assert_str_eq(strings_join(taken, " "), "1:a 4:b 4:c 5:de");
}

TEST(lines_across_the_ends_of_the_buffer_stay_whole)
{
	struct strings lines = { 0 };

	for (int i = 1; i <= 200000; i++)
		PUSH(lines, fmt("%d", i));

	const char *text = strings_join(lines, "\n");
	ck_assert(read_bytes(text, strlen(text)));
	ck_assert_uint_eq(taken.n, lines.n);
	for (size_t i = 0; i < lines.n; i++)
		if (!text_equal(taken.at[i], fmt("%s:%s", lines.at[i], lines.at[i])))
			ck_abort_msg("%s", taken.at[i]);
}

TEST(a_very_long_line_keeps_both_ends)
{
	const char *text = fmt("start%03000000dend\nnext", 0);

	ck_assert(read_bytes(text, strlen(text)));
	ck_assert(text_after(taken.at[0], "1:start0"));
	ck_assert_str_eq(strchr(taken.at[0], 'e'), "end");
	ck_assert_str_eq(taken.at[1], "2:next");
}

TEST(a_refusal_ends_the_reading)
{
	ck_assert(!READ("a\nstop\nb\nc"));
	ck_assert_uint_eq(taken.n, 2);
	ck_assert_str_eq(error, "log: enough");
}

TEST(a_compressed_log_is_refused_as_such)
{
	ck_assert(!READ("\037\213\010\nab\n"));
	ck_assert_uint_eq(taken.n, 0);
	assert_contains(error, "compressed");
}

TEST(files_are_read_in_turn_until_one_cannot_be)
{
	const char *paths[] = { test_file("a", "1\n"), test_file("b", "2"), test_folder(),
				test_file("c", "3"), NULL };

	ck_assert(!lines_read_files(paths, take, NULL, &error));
	ck_assert_str_eq(strings_join(taken, " "), "1:1 1:2");
	assert_contains(error, "Is a directory");
}
