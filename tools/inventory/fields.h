// SPDX-License-Identifier: GPL-2.0-or-later
/* The format of a saved inventory as tables, which both the reader and the writer follow. */
#pragma once

#include <jansson.h>

#include "model/inventory.h"

#define LONGEST_TEXT 255
#define MOST_ITEMS 4096 /* in a list, unless its field says otherwise */
#define UNLIMITED_WORD "unlimited"

enum field_type {
	FIELD_TEXT,	/* const char *; one of the words, if the field has any */
	FIELD_NAME,	/* const char *, which the kernel would allow for a device */
	FIELD_PCI,	/* const char *, a PCI address */
	FIELD_NUMBER,	/* int, or uint32_t if it can be higher than that */
	FIELD_HEX,	/* the same, written as "0xffff" */
	FIELD_WORD,	/* an enum, written as its word */
	FIELD_FLAG,	/* bool */
	FIELD_ADDRESS,	/* struct address */
	FIELD_BYTES,	/* int64_t, which may be MEMLOCK_UNLIMITED */
	FIELD_OBJECT,	/* a struct with fields of its own */
	FIELD_ROW,	/* the same, written as a list of its values */
	FIELD_EMBEDDED, /* the same, with its fields among those of the struct that holds it */
};

struct field {
	const char *key; /* NULL ends a table */
	enum field_type type;
	size_t offset;
	size_t item_size; /* if the member is a vector of this type */
	size_t most_items;
	bool required;
	bool always_written; /* others are left out when they are empty, false or as usual */
	int64_t lowest, highest, usual;
	const char *const *words; /* ends with NULL */
	const struct field *fields;
};

/* How any VEC() is laid out. */
struct any_vector {
	char *at;
	size_t n;
};

extern const struct field inventory_fields[];

/* Checks every value. An error names the field and the cause. */
bool inventory_decode(const json_t *object, struct inventory *inventory, const char **error);
