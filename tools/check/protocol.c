// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/protocol.h"

#include <string.h>

#include "format/json_value.h"
#include "util/hostlist.h"

#define VERSION_NUMBER 1
#define MARK "snccl-check "
#define MOST_ENDPOINTS 48
#define MOST_PORTS ((size_t)HOSTLIST_MAX_HOSTS * MOST_ENDPOINTS)

static const char *finish(json_t *json)
{
	return json_dumped(json, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(4));
}

/* NULL for anything but a string. */
static const char *words_of(const json_t *json)
{
	return json_is_string(json) ? text_printable(json_string_value(json)) : NULL;
}

const char *greeting_encode(const struct greeting *hello)
{
	const struct usage *usage = &hello->usage;
	json_t *endpoints = json_array();
	json_t *checks = json_array();

	EACH(end, usage->endpoints)
		json_array_append_new(
			endpoints,
			json_pack("[obbbisoo]", json_printable(end->name), end->rdma, end->data,
				  end->steady, end->mbps,
				  end->address.family ? address_host(end->address) : "",
				  json_printable(end->error), json_printable(end->card)));
	EACH(check, hello->checks)
		json_array_append_new(checks,
				      json_pack("[ooiooo]", json_printable(check->name),
						json_printable(check->subject), check->status,
						json_printable(check->detail),
						json_printable(check->remedy),
						json_printable(check->comparable)));
	return finish(json_pack("{si so si s[iiibbb] so so}", "version", VERSION_NUMBER, "nodes",
				json_printable(hello->step_nodes), "gpus", hello->gpus, "usage",
				usage->traffic_class, usage->service_level, usage->pkey_index,
				usage->isolated, usage->external, usage->roce, "endpoints",
				endpoints, "checks", checks));
}

static bool endpoint_decode(json_t *json, struct endpoints *endpoints)
{
	const char *name;
	const char *address;
	int flags[3];
	int mbps;
	json_t *error;
	json_t *card;

	if (json_unpack(json, "[sbbbisoo]", &name, &flags[0], &flags[1], &flags[2], &mbps, &address,
			&error, &card) ||
	    json_is_string(error) == json_is_string(card))
		return false;
	PUSH(*endpoints, (struct endpoint){ .name = text_printable(name),
					    .rdma = flags[0],
					    .data = flags[1],
					    .steady = flags[2],
					    .mbps = mbps,
					    .error = words_of(error),
					    .card = words_of(card) });
	return !*address || address_parse(address, &LAST(*endpoints)->address);
}

static bool check_decode(json_t *json, struct host_checks *checks)
{
	const char *text[4];
	json_t *comparable;
	int status;

	if (json_unpack(json, "[ssisso]", &text[0], &text[1], &status, &text[2], &text[3],
			&comparable) ||
	    status < HOST_OK || status > HOST_FAILED)
		return false;
	PUSH(*checks, (struct host_check){ .name = text_printable(text[0]),
					   .subject = text_printable(text[1]),
					   .status = (enum host_status)status,
					   .detail = text_printable(text[2]),
					   .remedy = text_printable(text[3]),
					   .comparable = words_of(comparable) });
	return true;
}

static bool greeting_unpack(json_t *json, struct greeting *hello)
{
	struct usage *usage = &hello->usage;
	const char *nodes;
	json_t *endpoints;
	json_t *checks;
	json_t *item;
	int flags[3];
	size_t i;

	if (json_unpack(json, "{ss si s[iiibbb] so so}", "nodes", &nodes, "gpus", &hello->gpus,
			"usage", &usage->traffic_class, &usage->service_level, &usage->pkey_index,
			&flags[0], &flags[1], &flags[2], "endpoints", &endpoints, "checks",
			&checks))
		return false;
	hello->step_nodes = text_copy(nodes);
	usage->isolated = flags[0];
	usage->external = flags[1];
	usage->roce = flags[2];
	json_array_foreach(endpoints, i, item)
		if (i == MOST_ENDPOINTS || !endpoint_decode(item, &usage->endpoints))
			return false;
	json_array_foreach(checks, i, item)
		if (!check_decode(item, &hello->checks))
			return false;
	return usage->endpoints.n;
}

bool greeting_decode(const char *text, struct greeting *hello, const char **error)
{
	json_t *json = json_loads(text, 0, NULL);
	json_t *version = json_object_get(json, "version");
	bool good;

	*hello = (struct greeting){ 0 };
	if (version && json_integer_value(version) != VERSION_NUMBER)
		good = failure(error, "runs another release of snccl");
	else
		good = greeting_unpack(json, hello) || failure(error, "sent a garbled answer");
	json_decref(json);
	return good;
}

static bool strings_decode(json_t *array, struct strings *list)
{
	json_t *item;
	size_t i;

	json_array_foreach(array, i, item) {
		if (!json_is_string(item))
			return false;
		PUSH(*list, text_copy(json_string_value(item)));
	}
	return true;
}

/* srun sends each order to every node. A node's ports hop alike, so hops go as count and value. */
const char *order_encode(const struct order *order)
{
	json_t *runs = json_array();

	for (size_t start = 0, end = 0; start < order->hops.n; start = end) {
		while (end < order->hops.n && order->hops.at[end] == order->hops.at[start])
			end++;
		json_array_append_new(runs, json_integer((json_int_t)(end - start)));
		json_array_append_new(runs, json_integer(order->hops.at[start]));
	}
	return finish(json_pack("[iiiooo]", order->serial, order->kind, order->rail,
				json_printables(order->nodes), json_printables(order->cards),
				runs));
}

static bool hops_decode(const json_t *runs, struct order *order)
{
	for (size_t i = 0; i + 1 < json_array_size(runs); i += 2) {
		size_t count = (size_t)json_integer_value(json_array_get(runs, i));

		if (count > MOST_PORTS - order->hops.n)
			return false;
		while (count--)
			PUSH(order->hops, (int)json_integer_value(json_array_get(runs, i + 1)));
	}
	return true;
}

bool order_decode(const char *text, struct order *order)
{
	json_t *json = json_loads(text, 0, NULL);
	json_t *nodes;
	json_t *cards;
	json_t *runs;
	int kind = 0;

	*order = (struct order){ 0 };

	bool good = !json_unpack(json, "[iiiooo]", &order->serial, &kind, &order->rail, &nodes,
				 &cards, &runs) &&
		    kind >= 0 && kind < ORDER_KINDS && strings_decode(nodes, &order->nodes) &&
		    strings_decode(cards, &order->cards) && hops_decode(runs, order);
	order->kind = (enum order_kind)kind;
	json_decref(json);
	return good;
}

const char *reply_encode(const struct reply *reply)
{
	json_t *results = json_array();

	EACH(result, reply->results)
		json_array_append_new(results, json_pack("[ioff]", result->outcome,
							 json_printable(result->why),
							 result->micros, result->gbps));
	return finish(json_pack("[io]", reply->serial, results));
}

bool reply_decode(const char *text, struct reply *reply)
{
	json_t *json = json_loads(text, 0, NULL);
	json_t *results = NULL;

	*reply = (struct reply){ 0 };

	bool good = !json_unpack(json, "[io]", &reply->serial, &results);
	for (size_t i = 0; good && i < json_array_size(results); i++) {
		struct result result = { 0 };
		json_t *why = NULL;
		int outcome = 0;

		good = !json_unpack(json_array_get(results, i), "[ioFF]", &outcome, &why,
				    &result.micros, &result.gbps) &&
		       outcome >= OUTCOME_PENDING && outcome <= OUTCOME_TOO_LARGE &&
		       (outcome <= OUTCOME_PASSED || json_is_string(why));
		result.outcome = (enum outcome)outcome;
		result.why = words_of(why);
		PUSH(reply->results, result);
	}
	json_decref(json);
	return good;
}

struct strings pieces_encode(const char *node, const char *text)
{
	size_t room = PROTOCOL_LONGEST_LINE - strlen(MARK " +") - HOSTLIST_MAX_NAME;
	struct strings lines = { 0 };

	for (size_t left = strlen(text); left > room; left -= room, text += room)
		PUSH(lines, fmt(MARK "%s +%.*s", node, (int)room, text));
	PUSH(lines, fmt(MARK "%s .%s", node, text));
	return lines;
}

bool piece_decode(const char *line, struct piece *piece)
{
	const char *node = text_after(line + strspn(line, " 0123456789:"), MARK);
	const char *space = node ? strchr(node, ' ') : NULL;

	if (!space || (space[1] != '+' && space[1] != '.'))
		return false;
	*piece = (struct piece){ text_slice(node, (size_t)(space - node)), space + 2,
				 space[1] == '.' };
	return hostlist_valid_name(piece->node);
}
