// SPDX-License-Identifier: GPL-2.0-or-later
/* Strings. Every result is taken from mem.h and never NULL, unless its comment says so. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/vec.h"

/* What some editors put at the start of a file in UTF-8. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct strings {
	VEC(const char *);
};

char *fmt(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *text_copy(const char *text);
char *text_slice(const char *text, size_t length);

/* Leaves a message for the caller and returns false: "return failure(error, ...);". */
#define failure(error, ...) failure_of((error), fmt(__VA_ARGS__))
bool failure_of(const char **error, const char *message);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);

char *text_trim(const char *text);

/* Whether it has from 1 to "longest" bytes, each a letter, a digit or one of the signs. */
bool text_is_word(const char *text, const char *signs, size_t longest);

/* "1 rail", "8 rails" */
char *text_counted(size_t count, const char *noun);

/* The whole text as a decimal or 0x number within the bounds. A leading 0 is not octal. */
bool text_to_long(const char *text, long lowest, long highest, long *number);

/* Safe for a terminal, a log line or JSON: control bytes and broken UTF-8 become \xNN. */
char *text_printable(const char *text);

/* One word of a POSIX shell line, quoted only where it must be. */
char *text_shell_word(const char *text);

/* The known word that this is a likely misspelling of, ignoring case, or NULL. */
const char *text_closest(const char *word, struct strings known);

/* Splits at any of the separators, trims each piece and leaves out the empty ones. */
struct strings text_split(const char *text, const char *separators);
char *strings_join(struct strings list, const char *separator);
bool strings_have(struct strings list, const char *text);
void strings_append(struct strings *list, struct strings more);
void strings_add_once(struct strings *list, const char *text);

/* Whether any of the shell patterns matches the text. */
bool strings_match(struct strings patterns, const char *text);

/* Sorts as people count: mlx5_2 before mlx5_10. */
void strings_sort(struct strings *list);

/* The text that occurs most, and how often; on a tie, the one that sorts last. NULL if none. */
const char *strings_commonest(struct strings list, size_t *count);

/* Builds a string with stdio: "FILE *out = text_open(&text); ...; return text_close(&text);". */
struct text {
	FILE *stream;
	char *bytes;
	size_t size;
};

FILE *text_open(struct text *text);
char *text_close(struct text *text);

/*
 * Text for a variable that every script has. Some copy their environment with "env | xargs" or into
 * a shell line, so it must be one word that needs no quotes.
 */
const char *as_one_word(const char *text);
char *from_one_word(const char *word);

/* In local time, and as Slurm writes it, so that it can be found in the job's other logs. */
const char *timestamp_text(int64_t seconds_since_1970);
