// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges the words of a script that hold assignments, and mends them in the script's spelling. */
#pragma once

#include "tools/lint/review.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

/* Whether a word, or the file that it names, matches one of the shell patterns "a|b|c". */
bool word_is(const char *text, const char *patterns);

/* Whether the text is NAME=... */
bool is_assignment(const char *text);

/* Whether the text is a list such as ALL,NAME=VALUE, in which commas separate variables. */
bool is_export_list(const char *text);

/* Judges the NAME=VALUE that is the word's text, or its end. */
void review_word(struct lint_review *review, const struct word *word, const char *assignment);

/* Judges a name and a value that are two words, as after setenv or -genv. */
void review_pair(struct lint_review *review, const struct word *name, const struct word *value);

/* Judges the list of Slurm's --export, which is the word's text or its end. */
void review_export_list(struct lint_review *review, const struct word *word, const char *list);

/*
 * Objects to an assignment that spaces cut apart, and returns how many words it takes up, or 0.
 * After "export", a word that follows a value is meant as part of it.
 */
size_t review_spaces(struct lint_review *review, const struct word *words, size_t count,
		     bool exporting);
