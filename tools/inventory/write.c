// SPDX-License-Identifier: GPL-2.0-or-later
/* An inventory as JSON. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "tools/inventory/fields.h"
#include "tools/inventory/saved.h"
#include "util/json_value.h"

static json_t *with_fields(json_t *object, const struct field *fields, const char *owner);

/* A driver may say more than the reader takes, and escapes add to it. No letter is split. */
static json_t *bounded(const char *text)
{
	const char *printable = text_printable(text ? text : "");
	size_t length = strnlen(printable, LONGEST_TEXT);

	while ((printable[length] & 0xc0) == 0x80)
		length--;
	return json_stringn(printable, length);
}

static int64_t number_at(const struct field *field, const void *member)
{
	return field->highest > INT_MAX ? (int64_t) * (const uint32_t *)member :
					  *(const int *)member;
}

static json_t *value_at(const struct field *field, const void *member)
{
	switch (field->type) {
	case FIELD_NUMBER:
		return json_integer(number_at(field, member));
	case FIELD_HEX:
		return bounded(fmt("0x%04x", (unsigned)number_at(field, member)));
	case FIELD_WORD:
		return bounded(field->words[number_at(field, member)]);
	case FIELD_FLAG:
		return json_boolean(*(const bool *)member);
	case FIELD_ADDRESS:
		return bounded(address_cidr(*(const struct address *)member));
	case FIELD_BYTES:
		return *(const int64_t *)member == MEMLOCK_UNLIMITED ?
			       bounded(UNLIMITED_WORD) :
			       json_integer(*(const int64_t *)member);
	case FIELD_OBJECT:
		return with_fields(json_object(), field->fields, member);
	case FIELD_ROW:
		return with_fields(json_array(), field->fields, member);
	default:
		return bounded(*(const char *const *)member);
	}
}

static struct any_vector vector_at(const void *member)
{
	struct any_vector items;

	memcpy(&items, member, sizeof(items));
	return items;
}

static json_t *list_at(const struct field *field, const void *member)
{
	struct any_vector items = vector_at(member);
	json_t *list = json_array();

	for (size_t i = 0; i < items.n; i++)
		json_array_append_new(
			list, mem_checked(value_at(field, items.at + i * field->item_size)));
	return list;
}

/* Leaving these out halves the time to read a large cluster. */
static bool goes_without_saying(const struct field *field, const void *member)
{
	if (field->required || field->always_written)
		return false;
	if (field->item_size)
		return !vector_at(member).n;
	switch (field->type) {
	case FIELD_NUMBER:
	case FIELD_HEX:
	case FIELD_WORD:
		return number_at(field, member) == field->usual;
	case FIELD_FLAG:
		return !*(const bool *)member;
	case FIELD_ADDRESS:
		return !((const struct address *)member)->family;
	default:
		return !*(const char *const *)member || !**(const char *const *)member;
	}
}

static json_t *with_fields(json_t *object, const struct field *fields, const char *owner)
{
	for (const struct field *field = fields; field->key; field++) {
		const void *member = owner + field->offset;

		if (field->type == FIELD_EMBEDDED)
			with_fields(object, field->fields, member);
		else if (json_is_array(object))
			json_array_append_new(object, mem_checked(value_at(field, member)));
		else if (!goes_without_saying(field, member))
			json_object_set_new(object, field->key,
					    mem_checked((field->item_size ? list_at : value_at)(
						    field, member)));
	}
	return object;
}

json_t *inventory_json(const struct inventory *inventory)
{
	return with_fields(json_pack("{si}", "version", INVENTORY_VERSION), inventory_fields,
			   (const char *)inventory);
}

void inventory_print(json_t *inventory, FILE *out)
{
	size_t layout = isatty(fileno(out)) ? JSON_INDENT(2) : JSON_COMPACT;

	fputs(fmt("%s\n", json_dumped(inventory, layout)), out);
}
