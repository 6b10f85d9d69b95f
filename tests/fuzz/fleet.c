// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl fleet" reads, which any user of the cluster can write to. */
#include "tools/fleet/fleet.h"

#include <jansson.h>

#include "tests/fuzz/fuzz.h"

static void run_fleet(const char *text, size_t size)
{
	struct fleet *fleet = &(struct fleet){ .now = 1767614400 };
	FILE *in = mem_checked(fmemopen((char *)text, size + 1, "r"));
	const char *error;
	struct text json;

	lines_read("syslog", in, fleet_take_line, fleet, &error);
	fclose(in);

	struct fleet_summary summary = fleet_finish(fleet);
	for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
		EACH(row, summary.ranked[kind])
			MUST(row->jobs && is_printable(row->name) && is_printable(row->detail));
	fleet_print(&summary, nowhere);
	fleet_print_prometheus(&summary, nowhere);
	fleet_print_json(&summary, text_open(&json));

	json_t *parsed = json_loads(text_close(&json), 0, NULL);
	MUST(parsed);
	json_decref(parsed);
}

static void sow_fleet(void)
{
	seed_files("tests/fixtures/*/syslog");
	seed("2026-01-05T13:00:00.5+01:00 login snccl[7]: {\"job\":\"7\",\"step\":\"0\","
	     "\"event\":\"step\",\"time\":1767614400,\"user\":\"ann\",\"outcome\":\"agreed\","
	     "\"choice\":{\"transport\":\"rdma\"},\"rails\":{\"used\":1,\"present\":8},"
	     "\"overrides\":{\"NCCL_IB_HCA\":\"mlx5_0\"},\"faults\":[{\"code\":\"link-down\","
	     "\"nodes\":\"n[2-3]\",\"ports\":[\"mlx5_5\"],\"blamed\":true}],\"nodes\":\"n[1-");
	seed("__CURSOR=s=1\nMESSAGE={\"job\":\"7\",\"time\":9,\"faults\":[{\"code\":\"link-down\","
	     "\"nodes\":\"n[1-3]\",\"ports\":[\"p\"],\"blamed\":false}]}\n_UID=1\n_COMM=snccl\n"
	     "{\n\"_EXE\" : \"/bin/snccl\",\n\"MESSAGE\" : \"{\\\"job\\\":8}\"\n}\n");
	seed("{\"__REALTIME_TIMESTAMP\":\"1767614400000000\",\"SYSLOG_IDENTIFIER\":\"snccl\","
	     "\"MESSAGE\":\"{\\\"job\\\":\\\"7\\\",\\\"faults\\\":[]}\"}\n"
	     "<12>1 2026-01-05T12:00:00Z login snccl - - - {\"job\":\"7\",\"faults\":[]}\n");
}

const struct target fleet_targets[] = {
	{ "fleet", run_fleet, sow_fleet },
	{ 0 },
};
