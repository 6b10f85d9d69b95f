// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Text for a variable that every script has. Some copy their environment with "env | xargs" or into
 * a shell line, so it must be one word that needs no quotes.
 */
#pragma once

const char *as_one_word(const char *text);
char *from_one_word(const char *word);
