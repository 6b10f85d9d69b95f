// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/fleet.h"

#include <jansson.h>

/* With their keys, and with what growing vectors leave behind. */
#define BYTES_OF_CAUSE 160
#define BYTES_OF_ROW 320
#define BYTES_OF_NUMBER 12

#define LONGEST_CAUSE 4096

/*
 * A fault that would need more rows is listed as one that its nodes share. Once half the memory is
 * used, the lower limit holds, so that wide faults cannot take the room of a single node's.
 */
#define WIDEST_FAULT 16384
#define WIDEST_LATE_FAULT 18

/* The variables that can keep NCCL from a rail. */
static const char *const rail_variables[] = { "NCCL_IB_HCA", "NCCL_IB_DISABLE", "NCCL_NET" };

/* A row's texts are those in its key. */
uint32_t causes_row(struct fleet *fleet, struct row like)
{
	const char *key = fmt("%d%s%c%s", like.kind, like.name, '\0', like.detail);
	size_t size = strlen(key) + strlen(like.detail) + 2;
	struct arena *scratch = mem_use(NULL);
	size_t number = index_of(&fleet->names, key, size);

	if (number == fleet->rows.n) {
		like.name = (const char *)LAST(fleet->names.keys)->bytes + 1;
		like.detail = like.name + strlen(like.name) + 1;
		APPEND(fleet->rows, like);
		fleet->bytes += BYTES_OF_ROW + size;
	}
	fleet->rows.at[number].company = MIN(fleet->rows.at[number].company, like.company);
	mem_use(scratch);
	return number;
}

static void add_row(struct fleet *fleet, struct row like)
{
	uint32_t number = causes_row(fleet, like);
	struct arena *scratch = mem_use(NULL);

	PUSH(LAST(fleet->causes)->rows, number);
	fleet->bytes += BYTES_OF_NUMBER;
	mem_use(scratch);
}

static bool parse_fault(struct fleet *fleet, json_t *fault)
{
	struct cause *cause = LAST(fleet->causes);
	struct strings ports = { 0 };
	struct strings nodes = { 0 };
	const char *code, *list, *error;
	json_t *names;
	int blamed;

	if (json_unpack(fault, "{ss ss so sb}", "code", &code, "nodes", &list, "ports", &names,
			"blamed", &blamed))
		return false;
	for (size_t i = 0; i < json_array_size(names); i++) {
		if (!json_is_string(json_array_get(names, i)))
			return false;
		PUSH(ports, text_printable(json_string_value(json_array_get(names, i))));
	}

	size_t most =
		(fleet->bytes < MOST_BYTES / 2 ? WIDEST_FAULT : WIDEST_LATE_FAULT) / (ports.n + 1);
	bool narrow = hostlist_expand_up_to(list, most, &nodes, &error);
	if (!narrow && nodes.n < most)
		return false;

	enum finding_code known = finding_by_name(code);
	struct arena *scratch = mem_use(NULL);
	cause->code = known == FINDING_COUNT ? text_printable(code) : finding_kinds[known].name;
	mem_use(scratch);
	cause->ports = ports.n;
	cause->blamed = blamed && narrow;
	cause->lost_link = narrow && ports.n &&
			   (known == FINDING_LINK_DOWN || known == FINDING_LINK_FLAPPED ||
			    known == FINDING_SWITCH_SUSPECTED);
	/* Had that many lost it at one time, their own step would have blamed the switch. */
	cause->witness = cause->lost_link && (!blamed || nodes.n < SWITCH_NODES);
	if (!cause->blamed)
		add_row(fleet, (struct row){ ROW_SHARED, .name = text_printable(list),
					     strings_join(ports, ",") });
	for (size_t i = 0; i < nodes.n && (cause->blamed || cause->lost_link); i++) {
		add_row(fleet, (struct row){ ROW_NODE, nodes.n, nodes.at[i], .detail = "" });
		EACH(port, ports)
			add_row(fleet,
				(struct row){ ROW_PORT, nodes.n, nodes.at[i], .detail = *port });
	}
	return true;
}

/* From [USER, OVERRIDES]. */
static bool parse_overrides(struct fleet *fleet, json_t *pair)
{
	const char *user = json_string_value(json_array_get(pair, 0));

	for (size_t i = 0; i < COUNT(rail_variables); i++) {
		const char *name = rail_variables[i];
		const char *value =
			json_string_value(json_object_get(json_array_get(pair, 1), name));

		if (value)
			add_row(fleet,
				(struct row){ ROW_SETTING,
					      .name = text_printable(user ? user : "unknown"),
					      text_printable(fmt("%s=%s", name, value)) });
	}
	return pair != NULL;
}

/* What is parsed lives in a scratch arena. */
struct cause *causes_find(struct fleet *fleet, struct span text, bool room)
{
	if (text.n > LONGEST_CAUSE)
		return NULL;

	size_t number = index_find(&fleet->texts, text.at, text.n);
	if (number == fleet->causes.n && !room)
		return NULL;
	if (number == fleet->causes.n) {
		struct arena scratch = { 0 };
		json_t *value = json_loadb(text.at, text.n, 0, NULL);

		index_of(&fleet->texts, text.at, text.n);
		APPEND(fleet->causes, (struct cause){ 0 });
		fleet->bytes += BYTES_OF_CAUSE + text.n;

		struct arena *outer = mem_use(&scratch);
		LAST(fleet->causes)->broken =
			!(*text.at == '{' ? parse_fault : parse_overrides)(fleet, value);
		mem_use(outer);
		mem_free(&scratch);
		json_decref(value);
	}
	return fleet->causes.at[number].broken ? NULL : &fleet->causes.at[number];
}

struct cause *causes_overrides(struct fleet *fleet, const struct entry *entry, bool room)
{
	struct span user = entry->user.n ? entry->user : (struct span){ "null", strlen("null") };
	char pair[LONGEST_CAUSE + 1];
	int length = snprintf(pair, sizeof(pair), "[%.*s,%.*s]", (int)user.n, user.at,
			      (int)entry->overrides.n, entry->overrides.at);

	return causes_find(fleet, (struct span){ pair, length }, room);
}
