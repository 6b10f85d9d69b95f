// SPDX-License-Identifier: GPL-2.0-or-later
/* Unit tests run under Check. Each file is a suite, which CK_RUN_SUITE=NAME runs alone. */
#pragma once

#include <check.h>

#include "util/address.h"
#include "util/text.h"

/* Defines a test and adds it to its file's suite. TEST_LOOP runs with _i from 0 to count - 1. */
#define TEST_LOOP(name, count)                                                 \
	static void name(int _i);                                              \
	__attribute__((constructor)) static void name##_add(void)              \
	{                                                                      \
		static const TTest test = { #name, name, __FILE__, __LINE__ }; \
		test_add(&test, (int)(count));                                 \
	}                                                                      \
	static void name(__attribute__((unused)) int _i)
#define TEST(name) TEST_LOOP(name, 1)

#define assert_contains(text, part) test_contains((text), (part), __FILE__, __LINE__)

/* The page in docs/ ends in this text, after a line that names the file which generates it. */
#define assert_page(name, generated) test_page((name), (generated), __FILE__)

void test_add(const TTest *test, int count);
void test_contains(const char *text, const char *part, const char *file, int line);
void test_page(const char *name, const char *generated, const char *file);

/* Fails the test if the text is no address. */
struct address test_address(const char *text);

/* A path below the top of the source tree. */
const char *test_source(const char *path);

/* A folder of this test's own, which is removed when it ends. */
const char *test_folder(void);

/* Writes a file in that folder, making the folders on its way, and returns its path. */
const char *test_file(const char *name, const char *content);
