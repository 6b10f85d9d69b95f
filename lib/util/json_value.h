// SPDX-License-Identifier: GPL-2.0-or-later
/* Building blocks for the JSON that snccl prints. */
#pragma once

#include <jansson.h>

#include "util/text.h"

/* For a program to use. Only text that is not UTF-8 is made printable. NULL becomes null. */
json_t *json_text(const char *text);
json_t *json_texts(struct strings list);

/* For people to read: as text_printable() gives it. NULL becomes null. */
json_t *json_printable(const char *text);
json_t *json_printables(struct strings list);

/* Each takes the value over. The flags are those of json_dumps(). */
void json_print(json_t *value, FILE *out);
char *json_dumped(json_t *value, size_t flags);
