// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/host/checks.h"

#include <sys/stat.h>

#include "probe/link_reading.h"
#include "probe/probe.h"
#include "tools/check/host/rules.h"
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

static struct host_rail read_rail(const struct port *port, struct link_reading reading)
{
	struct host_rail rail = {
		.port = port,
		.name = port_name(port->device, port->number),
		.pcie = pcie_read("", &port->pci),
		.reading = reading,
	};
	struct stat file;

	if (!stat(port->device_file, &file))
		rail.file_mode = file.st_mode;
	/* A hung port has no GIDs, so it is not asked again. */
	if (port->gids.n && *port->gids.at[0].interface)
		rail.dcb = dcb_read(port->gids.at[0].interface);
	return rail;
}

struct findings host_check_all(const struct host_query *query)
{
	struct findings checks = { 0 };
	struct host_facts facts = {
		.inventory = query->inventory,
		.traffic_class = query->traffic_class,
		.service_level = query->service_level,
		.for_all_jobs = query->for_all_jobs,
		.software = software_read("", query->inventory, query->library_path),
	};

	const struct link_reading *readings = host_read_links(query);
	for (size_t i = 0; i < query->ports.n; i++)
		PUSH(facts.rails, read_rail(query->ports.at[i], readings[i]));
	EACH(gpu, query->inventory->gpus)
		PUSH(facts.gpus, (struct host_gpu){ gpu, pcie_read("", &gpu->pci) });
	host_judge_rails(&facts, &checks);
	host_judge_pcie(&facts, &checks);
	host_judge_software(&facts, &checks);
	return checks;
}
