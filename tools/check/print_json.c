// SPDX-License-Identifier: GPL-2.0-or-later
/* A checkup as JSON, with nothing folded away. */

#include "format/json_value.h"
#include "tools/check/grid.h"
#include "util/hostlist.h"

static json_t *words(const char *text)
{
	return json_printable(text && *text ? text : NULL);
}

static json_t *measured(double value)
{
	return value > 0 ? json_real(value) : json_null();
}

static json_t *ports_json(const struct checkup *checkup, size_t node)
{
	struct endpoints endpoints = checkup->members.at[node].hello.usage.endpoints;
	bool tested = checkup->verdicts && checkup_takes_part(checkup, node);
	json_t *ports = json_array();

	for (size_t rail = 0; rail < endpoints.n; rail++) {
		const struct endpoint *end = &endpoints.at[rail];
		struct cell cell =
			tested ? checkup->verdicts[rail].cells[node] : (struct cell){ 0 };

		json_array_append_new(
			ports,
			json_pack("{so ss sb so so ss so so}", "name", words(end->name),
				  "transport", end->rdma ? "rdma" : "tcp", "carries_data",
				  end->data, "address",
				  words(end->address.family ? address_host(end->address) : NULL),
				  "line_gbps", measured(end->mbps / 1000.0), "status",
				  grid_status(checkup, node, rail), "gbps", measured(cell.gbps),
				  "round_trip_us", measured(cell.micros)));
	}
	return ports;
}

static json_t *node_json(const struct checkup *checkup, size_t node)
{
	static const char *const statuses[] = { [HOST_OK] = "ok",
						[HOST_UNKNOWN] = "unknown",
						[HOST_WARNING] = "warning",
						[HOST_FAILED] = "failed" };
	const struct participant *member = &checkup->members.at[node];
	const struct usage *usage = &member->hello.usage;
	json_t *checks = json_array();

	EACH(check, member->hello.checks)
		json_array_append_new(
			checks,
			json_pack("{so so ss so so}", "name", words(check->name), "subject",
				  words(check->subject), "status", statuses[check->status],
				  "detail", words(check->detail), "remedy", words(check->remedy)));
	return json_pack("{so si si si so ss so}", "name", words(member->name), "traffic_class",
			 usage->traffic_class, "service_level", usage->service_level, "pkey_index",
			 usage->pkey_index, "ports", ports_json(checkup, node), "across_rails",
			 grid_status(checkup, node, checkup->survey.rails.n), "host", checks);
}

static json_t *remark_json(const struct check_remark *remark)
{
	static const char *const levels[] = { [GRAVITY_UNKNOWN] = "unknown",
					      [GRAVITY_WARNING] = "warning",
					      [GRAVITY_PROBLEM] = "problem" };

	return json_pack("{ss so so sb so so}", "level", levels[remark->gravity], "code",
			 words(remark->code), "nodes", words(hostlist_fold(remark->nodes)),
			 "blamed", remark->blames, "fact", words(remark->fact), "remedy",
			 words(remark->remedy));
}

static json_t *bus_json(const struct checkup *checkup)
{
	if (!checkup->bus.bytes)
		return json_null();
	return json_pack("{si sI sf so}", "ranks", checkup->bus.ranks, "bytes",
			 (json_int_t)checkup->bus.bytes, "bus_gigabytes_per_second",
			 checkup->bus.gigabytes, "line_gigabytes_per_second",
			 measured(checkup_line_gbps(checkup) / 8));
}

void checkup_print_json(const struct checkup *checkup, FILE *out)
{
	json_t *nodes = json_array();
	json_t *remarks = json_array();

	for (size_t node = 0; node < checkup->members.n; node++)
		json_array_append_new(nodes, node_json(checkup, node));
	EACH(remark, checkup->remarks)
		json_array_append_new(remarks, remark_json(remark));
	json_print(json_pack("{si sb so si so so so}", "version", 1, "ok",
			     !checkup_count(checkup, GRAVITY_PROBLEM), "exclude",
			     words(hostlist_fold(checkup_excluded(checkup))), "rounds",
			     checkup->rounds, "remarks", remarks, "nccl_tests", bus_json(checkup),
			     "nodes", nodes),
		   out);
}
