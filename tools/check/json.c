// SPDX-License-Identifier: GPL-2.0-or-later
/* A check's result as JSON, with nothing folded away. */
#include "tools/check/check.h"

static json_t *words(const char *text)
{
	return json_printable(text && *text ? text : NULL);
}

static json_t *measured(double value)
{
	return value > 0 ? json_real(value) : json_null();
}

/* An error is "failed" among a node's host checks, and a "problem" among the remarks. */
static const char *level_of(const struct finding *finding, const char *error)
{
	const char *const levels[] = { "ok", "note", "unknown", "warning", error };

	return levels[finding->severity - SEVERITY_OK];
}

static json_t *ports_json(const struct check_result *result, size_t node)
{
	json_t *ports = json_array();

	EACH(end, result->peers.at[node].hello.usage.endpoints) {
		struct cell cell =
			result->layers ? result->layers[end->rail].cells[node] : (struct cell){ 0 };

		json_array_append_new(
			ports,
			json_pack("{so ss sb so so ss so so}", "name", words(end->name),
				  "transport", end->rdma ? "rdma" : "tcp", "carries_data",
				  end->data, "address",
				  words(end->address.family ? address_host(end->address) : NULL),
				  "line_gbps", measured(end->mbps / 1000.0), "status",
				  grid_status(result, node, end->rail), "gbps", measured(cell.gbps),
				  "round_trip_us", measured(cell.micros)));
	}
	return ports;
}

static json_t *node_json(const struct check_result *result, size_t node)
{
	const struct check_peer *peer = &result->peers.at[node];
	const struct usage *usage = &peer->hello.usage;
	json_t *checks = json_array();

	EACH(check, peer->hello.checks)
		json_array_append_new(checks, json_pack("{ss so ss so so}", "name",
							finding_kinds[check->code].name, "subject",
							words(strings_join(check->devices, ", ")),
							"status", level_of(check, "failed"),
							"detail", words(check->fact), "remedy",
							words(check->remedy)));
	return json_pack("{so si si si so ss so}", "name", words(peer->name), "traffic_class",
			 usage->traffic_class, "service_level", usage->service_level, "pkey_index",
			 usage->pkey_index, "ports", ports_json(result, node), "across_rails",
			 grid_status(result, node, result->rails.n), "host", checks);
}

json_t *check_remarks_json(const struct check_result *result)
{
	struct check_summary summary = check_summarize(result);
	json_t *remarks = json_array();

	EACH(group, summary.groups)
		json_array_append_new(remarks,
				      json_pack("{ss ss so sb so so}", "level",
						level_of(&group->first, "problem"), "code",
						finding_kinds[group->first.code].name, "nodes",
						words(hostlist_fold(group->nodes)), "blamed",
						group->blames, "fact", words(group->first.fact),
						"remedy", words(group->first.remedy)));
	return remarks;
}

json_t *check_json(const struct check_result *result)
{
	struct check_summary summary = check_summarize(result);
	const struct bus_speed *bus = &result->bus;
	json_t *nodes = json_array();
	json_t *tests = json_null();

	if (bus->bytes)
		tests = json_pack("{si sI sf so}", "ranks", bus->ranks, "bytes",
				  (json_int_t)bus->bytes, "bus_gigabytes_per_second",
				  bus->gigabytes, "line_gigabytes_per_second",
				  measured(check_line_gbps(result) / 8));
	for (size_t node = 0; node < result->peers.n; node++)
		json_array_append_new(nodes, node_json(result, node));
	return json_pack("{si sb sb so si so so so}", "version", 1, "ok", !summary.problems,
			 "complete", summary.complete, "exclude",
			 words(hostlist_fold(summary.excluded)), "rounds", result->rounds,
			 "remarks", check_remarks_json(result), "nccl_tests", tests, "nodes",
			 nodes);
}
