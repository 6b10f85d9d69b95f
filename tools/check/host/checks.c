// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/host/checks.h"

#include "util/clock.h"
#include "util/timed_call.h"

struct inquiry {
	struct link_files files;
	struct link_reading reading;
	struct timed_call *call;
};

static void inquire(void *data)
{
	struct inquiry *inquiry = data;

	inquiry->reading = link_read(&inquiry->files, inquiry->files.infiniband);
}

struct link_reading *host_read_links(const struct host_query *query)
{
	struct link_reading *readings = NEW_N(struct link_reading, query->ports.n);
	struct inquiry *inquiries = NEW_N(struct inquiry, query->ports.n);
	int64_t deadline = clock_ms() + PROBE_PATIENCE_MS;

	for (size_t i = 0; i < query->ports.n; i++) {
		inquiries[i].files = link_files_of_port("", query->ports.at[i]);
		if (query->ports.at[i]->access != ACCESS_HUNG)
			inquiries[i].call = timed_call_start(inquire, &inquiries[i]);
	}
	for (size_t i = 0; i < query->ports.n; i++)
		if (inquiries[i].call && timed_call_wait(inquiries[i].call, deadline))
			readings[i] = inquiries[i].reading;
	return readings;
}

struct findings host_check_all(const struct host_query *query)
{
	struct findings checks = { 0 };
	struct host_query host = *query;

	host.root = "";
	host.readings = host_read_links(query);
	uname(&host.system);
	/* A hung port has no GIDs, so it is not asked again. */
	EACH(port, host.ports) {
		const char *interface = (*port)->gids.n ? (*port)->gids.at[0].interface : "";

		PUSH(host.dcbs, *interface ? dcb_read(interface) : (struct dcb){ 0 });
	}
	host_judge_rails(&host, &checks);
	host_judge_pcie(&host, &checks);
	host_judge_software(&host, &checks);
	return checks;
}
