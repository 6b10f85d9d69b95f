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

struct findings host_check_all(struct host_query *host)
{
	struct link_reading *readings = NEW_N(struct link_reading, host->ports.n);
	struct inquiry *inquiries = NEW_N(struct inquiry, host->ports.n);
	struct findings checks = { 0 };
	int64_t deadline = clock_ms() + PROBE_PATIENCE_MS;

	for (size_t i = 0; i < host->ports.n; i++) {
		inquiries[i].files = link_files_of_port("", host->ports.at[i]);
		if (host->ports.at[i]->access != ACCESS_HUNG)
			inquiries[i].call = timed_call_start(inquire, &inquiries[i]);
	}
	for (size_t i = 0; i < host->ports.n; i++) {
		const struct port *port = host->ports.at[i];
		/* A hung port has no GIDs, so it is not asked again. */
		const char *interface = port->gids.n ? port->gids.at[0].interface : "";

		if (inquiries[i].call && timed_call_wait(inquiries[i].call, deadline))
			readings[i] = inquiries[i].reading;
		PUSH(host->dcbs, *interface ? dcb_read(interface) : (struct dcb){ 0 });
	}
	host->root = "";
	host->readings = readings;
	uname(&host->system);
	host_judge_rails(host, &checks);
	host_judge_pcie(host, &checks);
	host_judge_software(host, &checks);
	return checks;
}
