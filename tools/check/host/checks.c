// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/host/checks.h"

#include <sys/stat.h>

#include "tools/check/host/rules.h"

static struct host_rail read_rail(const struct port *port)
{
	struct host_rail rail = {
		.port = port,
		.name = port_name(port->device, port->number),
		.pcie = pcie_read("", &port->pci),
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

	EACH(port, query->ports)
		PUSH(facts.rails, read_rail(*port));
	EACH(gpu, query->inventory->gpus)
		PUSH(facts.gpus, (struct host_gpu){ gpu, pcie_read("", &gpu->pci) });
	host_judge_rails(&facts, &checks);
	host_judge_pcie(&facts, &checks);
	host_judge_software(&facts, &checks);
	return checks;
}
