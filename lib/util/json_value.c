// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/json_value.h"

json_t *json_text(const char *text)
{
	json_t *value = json_string(text);

	return value ? value : json_printable(text);
}

json_t *json_printable(const char *text)
{
	return text ? json_string(text_printable(text)) : json_null();
}

static json_t *array_of(struct strings list, json_t *(*convert)(const char *))
{
	json_t *array = json_array();

	EACH(item, list)
		json_array_append_new(array, convert(*item));
	return array;
}

json_t *json_texts(struct strings list)
{
	return array_of(list, json_text);
}

json_t *json_printables(struct strings list)
{
	return array_of(list, json_printable);
}

void json_print(json_t *value, FILE *out)
{
	json_dumpf(mem_checked(value), out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	fputc('\n', out);
	json_decref(value);
}

char *json_dumped(json_t *value, size_t flags)
{
	char *dumped = mem_checked(json_dumps(value, flags));
	char *text = text_copy(dumped);

	free(dumped);
	json_decref(value);
	return text;
}
