// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/fleet/causes.h"

#include <jansson.h>

#include "util/hostlist.h"

/* Any user can write to syslog. 8,192 nodes with 8 ports each take less than half of this. */
#define MOST_BYTES ((size_t)64 << 20)

/* With their keys, and with what growing vectors leave behind. */
#define BYTES_OF_CAUSE 160
#define BYTES_OF_TALLY 320
#define BYTES_OF_NUMBER 12

#define LONGEST_CAUSE 4096

/* The variables that can keep NCCL from a rail. */
static const char *const rail_variables[] = { "NCCL_IB_HCA", "NCCL_IB_DISABLE", "NCCL_NET" };

void period_add(struct period *period, int64_t time)
{
	if (time && (!period->first || time < period->first))
		period->first = time;
	if (time > period->last)
		period->last = time;
}

/* What is parsed lives in a scratch arena, and the tallies in the lasting one. */
struct parsing {
	struct causes *causes;
	struct arena *lasting;
};

static void count_for(struct parsing parsing, struct tally tally, const char *code)
{
	struct causes *causes = parsing.causes;
	const char *key = fmt("%d\t%s\t%s", tally.kind, tally.name, tally.detail);
	struct arena *scratch = mem_use(parsing.lasting);
	size_t number = index_of_text(&causes->names, key);

	if (number == causes->tallies.n) {
		tally.name = text_copy(tally.name);
		tally.detail = text_copy(tally.detail);
		PUSH(causes->tallies, tally);
		causes->bytes += BYTES_OF_TALLY + 2 * strlen(key);
	}
	if (code && !strings_have(causes->tallies.at[number].codes, code)) {
		PUSH(causes->tallies.at[number].codes, text_copy(code));
		causes->bytes += 2 * strlen(code) + 2 * sizeof(code);
	}
	PUSH(LAST(*causes)->tallies, number);
	causes->bytes += BYTES_OF_NUMBER;
	mem_use(scratch);
}

static bool blame_nodes(struct parsing parsing, const char *list, struct strings ports,
			const char *code)
{
	struct strings nodes = { 0 };
	const char *error;

	if (!hostlist_expand(list, &nodes, &error) ||
	    parsing.causes->bytes + nodes.n * (ports.n + 1) * BYTES_OF_TALLY > MOST_BYTES)
		return false;
	EACH(node, nodes) {
		count_for(parsing, (struct tally){ TALLY_NODE, *node, .detail = "" }, code);
		EACH(port, ports)
			count_for(parsing, (struct tally){ TALLY_PORT, *node, .detail = *port },
				  code);
	}
	return true;
}

static bool parse_fault(struct parsing parsing, json_t *fault)
{
	struct strings ports = { 0 };
	const char *code;
	const char *nodes;
	json_t *names;
	int blamed;

	if (json_unpack(fault, "{ss ss so sb}", "code", &code, "nodes", &nodes, "ports", &names,
			"blamed", &blamed))
		return false;
	for (size_t i = 0; i < json_array_size(names); i++) {
		if (!json_is_string(json_array_get(names, i)))
			return false;
		PUSH(ports, text_printable(json_string_value(json_array_get(names, i))));
	}
	LAST(*parsing.causes)->ports = ports.n;
	if (blamed)
		return blame_nodes(parsing, nodes, ports, text_printable(code));
	count_for(parsing,
		  (struct tally){ TALLY_SHARED, text_printable(nodes),
				  .detail = strings_join(ports, ",") },
		  text_printable(code));
	return true;
}

/* From [USER, OVERRIDES]. */
static bool parse_overrides(struct parsing parsing, json_t *pair)
{
	const char *user = json_string_value(json_array_get(pair, 0));

	for (size_t i = 0; i < COUNT(rail_variables); i++) {
		const char *name = rail_variables[i];
		const char *value =
			json_string_value(json_object_get(json_array_get(pair, 1), name));

		if (value)
			count_for(parsing,
				  (struct tally){
					  TALLY_SETTING, text_printable(user ? user : "unknown"),
					  .detail = text_printable(fmt("%s=%s", name, value)) },
				  NULL);
	}
	return pair != NULL;
}

static struct cause *cause_of(struct causes *causes, struct span text,
			      bool (*parse)(struct parsing, json_t *))
{
	if (text.n > LONGEST_CAUSE || causes->bytes > MOST_BYTES)
		return NULL;

	size_t number = index_of(&causes->texts, text.at, text.n);
	if (number == causes->n) {
		struct arena scratch = { 0 };
		json_t *value = json_loadb(text.at, text.n, 0, NULL);

		PUSH(*causes, (struct cause){ 0 });
		causes->bytes += BYTES_OF_CAUSE + text.n;

		struct parsing parsing = { causes, mem_use(&scratch) };
		bool parsed = parse(parsing, value);
		mem_use(parsing.lasting);
		mem_free(&scratch);
		json_decref(value);
		LAST(*causes)->broken = !parsed;
	}
	return causes->at[number].broken ? NULL : &causes->at[number];
}

struct cause *causes_fault(struct causes *causes, struct span fault)
{
	return *fault.at == '{' ? cause_of(causes, fault, parse_fault) : NULL;
}

struct cause *causes_overrides(struct causes *causes, struct span user, struct span overrides)
{
	char pair[LONGEST_CAUSE + 1];

	if (!user.n)
		user = (struct span){ "null", strlen("null") };

	int length = snprintf(pair, sizeof(pair), "[%.*s,%.*s]", (int)user.n, user.at,
			      (int)overrides.n, overrides.at);
	return cause_of(causes, (struct span){ pair, length }, parse_overrides);
}
