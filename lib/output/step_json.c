// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/step_json.h"

#include <limits.h>

#include "util/hostlist.h"

#define MOST_PORTS 32
#define LONGEST_TEXT 1000

/* A hostile line could otherwise make each of its groups a large cluster. */
#define MOST_IN_A_GROUP (1 << 22)

static const char *const roles[] = { "rank", "task", "launcher" };
static const char *const troubles[] = { "none", "stopped", "blocked", "oom-killed", "gpu-lost" };
static const char *const counts[] = { "sent", "losses", "retransmissions", "timeouts" };

static const char *text_of(const json_t *value)
{
	const char *text = json_string_value(value);

	return text ? text_printable(text_slice(text, strnlen(text, LONGEST_TEXT))) : NULL;
}

const char *text_member(const json_t *object, const char *name)
{
	return text_of(json_object_get(object, name));
}

struct strings texts_member(const json_t *object, const char *name)
{
	const json_t *array = json_object_get(object, name);
	struct strings texts = { 0 };

	for (size_t i = 0; i < json_array_size(array); i++)
		PUSH(texts, text_of(json_array_get(array, i)) ?: "");
	return texts;
}

int64_t number_member(const json_t *object, const char *name, int64_t lowest, int64_t highest)
{
	return MAX(lowest, MIN(json_integer_value(json_object_get(object, name)), highest));
}

json_t *json_message(const struct message *message)
{
	return json_pack("{ss ss so so so}", "code", finding_kinds[message->code].name, "level",
			 message->severity == SEVERITY_ERROR ? "error" : "warning", "problem",
			 json_text(message->problem), "remedy", json_text(message->remedy), "nodes",
			 json_text(hostlist_brief(message->nodes)));
}

void messages_from_json(const json_t *array, struct messages *messages)
{
	json_t *item;
	size_t i;

	json_array_foreach(array, i, item) {
		struct message message = { finding_by_name(text_member(item, "code")),
					   error_if(
						   text_equal(text_member(item, "level"), "error")),
					   .problem = text_member(item, "problem"),
					   .remedy = text_member(item, "remedy") };

		PUSH(message.nodes, text_member(item, "nodes") ?: "");
		if (message.code != FINDING_COUNT && message.problem && message.remedy)
			PUSH(*messages, message);
	}
}

json_t *json_rank_groups(struct rank_groups groups)
{
	json_t *array = json_array();

	EACH(group, groups) {
		const struct rank *rank = &group->first;
		json_t *object = json_pack(
			"{ss si ss? so sb sb si si ss so sI sI sI sI si}", "role",
			roles[rank->role], "count", group->count, "numbers", group->numbers,
			"nodes", json_text(group->nodes), "one_node", group->one_node, "unnumbered",
			rank->number < 0, "pid", rank->pid, "world", rank->world, "trouble",
			troubles[rank->trouble], "detail", json_text(rank->detail), "since",
			(json_int_t)rank->since, "resumed", (json_int_t)rank->resumed, "first_end",
			(json_int_t)rank->ended, "last_end", (json_int_t)group->last, "status",
			rank->status);

		json_array_append_new(array, object);
	}
	return array;
}

static int place_of(const char *name, const char *const *names, int count)
{
	while (--count && !text_equal(name, names[count]))
		continue;
	return count;
}

void rank_groups_from_json(const json_t *array, struct rank_groups *groups)
{
	json_t *item;
	size_t i;

	json_array_foreach(array, i, item) {
		struct rank rank = {
			place_of(text_member(item, "role"), roles, COUNT(roles)),
			(int)number_member(item, "pid", 0, INT_MAX),
			-json_is_true(json_object_get(item, "unnumbered")),
			(int)number_member(item, "world", 0, INT_MAX),
			(int)number_member(item, "status", STATUS_LEFT, UCHAR_MAX),
			time_member(item, "first_end"),
			place_of(text_member(item, "trouble"), troubles, COUNT(troubles)),
			time_member(item, "since"),
			.resumed = time_member(item, "resumed"),
		};

		snprintf(rank.detail, sizeof(rank.detail), "%s", text_member(item, "detail") ?: "");
		if (json_object_get(item, "count") && groups->n < 8 * MOST_RANK_GROUPS)
			PUSH(*groups,
			     (struct rank_group){
				     rank, time_member(item, "last_end"),
				     (int)number_member(item, "count", 1, MOST_IN_A_GROUP),
				     json_is_true(json_object_get(item, "one_node")),
				     text_member(item, "numbers"), text_member(item, "nodes") });
	}
}

json_t *json_tallies(struct port_tallies tallies)
{
	json_t *ports = json_object();

	EACH(tally, tallies) {
		if (!json_object_get(ports, tally->name) && json_object_size(ports) < MOST_PORTS)
			json_object_set_new(ports, tally->name, json_object());

		json_t *port = json_object_get(ports, tally->name);
		for (size_t i = 0; port && i < TALLY_COUNT; i++)
			if (tally->counts[i] != UNKNOWN_COUNT)
				json_object_set_new(
					port, counts[i],
					json_integer(
						number_member(port, counts[i], 0, INT64_MAX / 2) +
						(int64_t)MIN(tally->counts[i], INT64_MAX / 2)));
	}
	return ports;
}

void tallies_from_json(const json_t *object, struct port_tallies *tallies)
{
	const char *name;
	json_t *port;

	json_object_foreach((json_t *)object, name, port) {
		PUSH(*tallies, (struct port_tally){ .name = text_printable(name) });
		for (size_t i = 0; i < TALLY_COUNT; i++)
			LAST(*tallies)->counts[i] =
				json_object_get(port, counts[i]) ?
					(uint64_t)number_member(port, counts[i], 0, INT64_MAX) :
					UNKNOWN_COUNT;
	}
}
