// SPDX-License-Identifier: GPL-2.0-or-later
/* One inventory from its JSON object. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "model/pci.h"
#include "tools/inventory/fields.h"
#include "tools/inventory/saved.h"
#include "util/hostlist.h"

/*
 * Each reader stores a value of one type, or says what is wrong with it. A value that is left out
 * or null reaches it as NULL.
 */
static const char *read_fields(const struct field *fields, const json_t *object, char *owner);

static const char *fault(const struct field *field, const char *cause)
{
	return fmt("\"%s\" %s", field->key, cause);
}

static const char *read_text(const struct field *field, const json_t *value, const char **text)
{
	*text = "";
	if (!value)
		return NULL;
	if (!json_is_string(value) || json_string_length(value) > LONGEST_TEXT)
		return fault(field, fmt("must be a string of at most %d bytes", LONGEST_TEXT));
	*text = text_trim(json_string_value(value));
	return NULL;
}

static const char *read_word(const struct field *field, const char *text, int *place)
{
	struct strings known = { 0 };

	for (*place = 0; field->words[*place]; ++*place)
		if (strcasecmp(text, field->words[*place]) == 0)
			return NULL;
	for (const char *const *word = field->words; *word; word++)
		if (**word)
			PUSH(known, *word);
	*place = 0;
	return fault(field, fmt("is \"%s\", not one of %s", text, strings_join(known, ", ")));
}

/* Any name that the kernel allows, so that whatever "snccl show" saved can be read. */
static const char *check_name(const struct field *field, const char *name)
{
	for (const char *at = name; *at; at++)
		if ((unsigned char)*at <= ' ' || *at == '/' || *at == 0x7f)
			return fault(field, fmt("is \"%s\", which is no device's name", name));
	return *name ? NULL : fault(field, "is empty");
}

static const char *read_pci(const struct field *field, const char *text, const char **address)
{
	char *lowered = text_copy(text);

	for (char *at = lowered; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	*address = lowered;
	if (!*lowered || pci_address_valid(lowered))
		return NULL;
	return fault(field, fmt("holds \"%s\", not a PCI address like 0000:1a:00.0", lowered));
}

/* The types that JSON holds as a string. */
static const char *read_string(const struct field *field, const json_t *value, void *member)
{
	const char *text;
	const char *error = read_text(field, value, &text);
	int place;

	if (error)
		return error;
	if (field->type == FIELD_ADDRESS)
		return !value || address_parse(text, member) ?
			       NULL :
			       fault(field, fmt("holds \"%s\", which is no IP address", text));
	if (field->type == FIELD_WORD)
		return value ? read_word(field, text, member) : NULL;
	if (field->type == FIELD_PCI)
		return read_pci(field, text, member);
	if (field->words) {
		error = read_word(field, text, &place);
		text = field->words[place];
	}
	*(const char **)member = text;
	return field->type == FIELD_NAME ? check_name(field, text) : error;
}

static const char *read_number(const struct field *field, const json_t *value, uint32_t *number)
{
	double found = value ? json_number_value(value) : (double)field->usual;
	long parsed;

	if (field->type == FIELD_HEX && json_is_string(value)) {
		if (!text_to_long(text_trim(json_string_value(value)), 0, field->highest, &parsed))
			return fault(field, fmt("must be from \"0x0000\" to \"0x%" PRIx64 "\"",
						field->highest));
		found = (double)parsed;
	} else if ((value && !json_is_number(value)) || found < (double)field->lowest ||
		   found > (double)field->highest || found != (double)(int64_t)found) {
		return fault(field, fmt("must be a whole number from %" PRId64 " to %" PRId64,
					field->lowest, field->highest));
	}
	*number = (uint32_t)(int64_t)found;
	return NULL;
}

static const char *read_bytes(const struct field *field, const json_t *value, int64_t *bytes)
{
	double found = json_number_value(value);

	if (json_is_integer(value) && found >= 0)
		*bytes = json_integer_value(value);
	else if (json_is_real(value) && found >= 0 && found < (double)INT64_MAX)
		*bytes = (int64_t)found;
	else if (!value || (json_is_string(value) &&
			    strcasecmp(text_trim(json_string_value(value)), UNLIMITED_WORD) == 0))
		*bytes = MEMLOCK_UNLIMITED;
	else
		return fault(field, "must be a number of bytes or \"" UNLIMITED_WORD "\"");
	return NULL;
}

static const char *read_row(const struct field *field, const json_t *row, char *member)
{
	struct strings keys = { 0 };
	size_t columns = 0;

	while (field->fields[columns].key)
		columns++;
	if (json_array_size(row) >= columns) {
		const char *error = read_fields(field->fields, row, member);

		return error ? fmt("%s: %s", field->key, error) : NULL;
	}
	for (size_t i = 0; i < columns; i++)
		PUSH(keys, field->fields[i].key);
	return fault(field, fmt("must hold lists of %s", strings_join(keys, ", ")));
}

static const char *read_value(const struct field *field, const json_t *value, void *member)
{
	switch (field->type) {
	case FIELD_NUMBER:
	case FIELD_HEX:
		return read_number(field, value, member);
	case FIELD_FLAG:
		*(bool *)member = json_is_true(value);
		return !value || json_is_boolean(value) ? NULL :
							  fault(field, "must be true or false");
	case FIELD_BYTES:
		return read_bytes(field, value, member);
	case FIELD_ROW:
		return read_row(field, value, member);
	case FIELD_OBJECT:
	case FIELD_EMBEDDED:
		return json_is_object(value) ? read_fields(field->fields, value, member) :
					       fault(field, "must be a list of objects");
	default:
		return read_string(field, value, member);
	}
}

static const char *read_list(const struct field *field, const json_t *list, void *member)
{
	size_t most = field->most_items ? field->most_items : MOST_ITEMS;
	size_t count = json_array_size(list);

	if ((list && !json_is_array(list)) || count > most)
		return fault(field, fmt("must be a list of at most %zu items", most));

	struct any_vector items = { vec_of(count, field->item_size), count };
	memcpy(member, &items, sizeof(items));
	for (size_t i = 0; i < count; i++) {
		const char *error =
			read_value(field, json_array_get(list, i), items.at + i * field->item_size);

		if (error)
			return field->type == FIELD_OBJECT ?
				       fmt("%s[%zu]: %s", field->key, i, error) :
				       error;
	}
	return NULL;
}

static const json_t *value_of(const struct field *field, size_t place, const json_t *object)
{
	if (field->type == FIELD_EMBEDDED)
		return object;

	const json_t *value = json_is_array(object) ? json_array_get(object, place) :
						      json_object_get(object, field->key);
	return json_is_null(value) ? NULL : value;
}

static const char *read_fields(const struct field *fields, const json_t *object, char *owner)
{
	const char *error = NULL;

	for (const struct field *field = fields; field->key && !error; field++) {
		const json_t *value = value_of(field, field - fields, object);

		if (!value && field->required)
			return fault(field, "is missing");
		error = (field->item_size ? read_list : read_value)(field, value,
								    owner + field->offset);
	}
	return error;
}

static const char *check_version(const json_t *object)
{
	static const struct field field = { "version", FIELD_NUMBER, .lowest = 1,
					    .highest = INT32_MAX };
	const json_t *value = value_of(&field, 0, object);
	uint32_t version = 0;

	if (!value)
		return "no \"version\", so not what \"snccl show --json\" prints";

	const char *error = read_number(&field, value, &version);
	if (version > INVENTORY_VERSION)
		return fmt("version %u is newer than this snccl reads (%d); upgrade it", version,
			   INVENTORY_VERSION);
	return error;
}

static const char *check_names(const struct inventory *inventory)
{
	if (!hostlist_valid_name(inventory->node))
		return fmt("\"node\" is \"%s\", which is no host name", inventory->node);
	EACH(port, inventory->ports)
		if (inventory_port(inventory, port->device, port->number) != port)
			return fmt("\"ports\" repeats %s port %d", port->device, port->number);
	EACH(interface, inventory->interfaces)
		if (inventory_interface(inventory, interface->name) != interface)
			return fmt("\"interfaces\" repeats %s", interface->name);
	return NULL;
}

static int by_index(const void *a, const void *b)
{
	return ORDER(((const struct gid *)a)->index, ((const struct gid *)b)->index);
}

bool inventory_decode(const json_t *object, struct inventory *inventory, const char **error)
{
	*inventory = (struct inventory){ 0 };
	*error = check_version(object);
	if (!*error)
		*error = read_fields(inventory_fields, object, (char *)inventory);
	if (!*error)
		*error = check_names(inventory);
	if (*error)
		return false;
	EACH(port, inventory->ports) {
		SORT(port->gids, by_index);
		if (port->state == PORT_DOWN)
			port->rate = 0;
	}
	inventory_sort(inventory);
	return true;
}
