// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/path.h"

#include <unistd.h>

#include "decide/variables/variables.h"
#include "probe/software.h"

#define SUBNET_PREFIX 24 /* NCCL's default */

static struct endpoint port_endpoint(const struct inventory *inventory, struct verbs_settings used)
{
	const struct port *port = used.port;
	const struct gid *gid =
		port->link_layer == LINK_ROCE ? port_gid(port, used.gid_index) : NULL;
	struct endpoint endpoint = {
		.name = port_short_name(port->device, port->number),
		.rdma = true,
		.data = true,
		.steady = *port->pci.address && !text_equal(port->driver, "rxe"),
		.mbps = port_rate(inventory, port) * 1000,
		.address = gid ? gid->address : (struct address){ 0 },
		.verbs = used,
	};

	if (port->access != ACCESS_OK)
		endpoint.error = port->access == ACCESS_HUNG ? "gives no answer" : "does not open";
	else if (port->link_layer == LINK_ROCE && !gid)
		endpoint.error = fmt("has no GID at index %d", used.gid_index);
	else if (used.pkey_index < 0)
		endpoint.error = "lacks the partition key that NCCL_IB_PKEY_VALUE names";
	return endpoint;
}

/* NCCL passes over a listed port that does not open, but it was meant to be used. */
static void add_ports(struct usage *usage, const struct nccl_usage *nccl,
		      const struct inventory *inventory, struct variables variables)
{
	EACH(port, inventory->ports) {
		bool wanted = false;

		EACH(used, nccl->ports)
			wanted |= used->port == port;
		EACH(skipped, nccl->skipped)
			wanted |= *skipped == port && port->state == PORT_ACTIVE;
		if (wanted)
			PUSH(usage->endpoints,
			     port_endpoint(inventory, verbs_settings_of(port, nccl, variables)));
	}
}

struct usage usage_make(const struct inventory *inventory, struct variables variables)
{
	struct nccl_usage nccl = nccl_usage(inventory, variables);
	const char *names = variable_value(variables, "NCCL_SOCKET_IFNAME");
	struct usage usage = { .traffic_class = nccl.traffic_class,
			       .service_level = nccl.service_level,
			       .isolated = nccl.isolated,
			       .external = nccl.transport == TRANSPORT_EXTERNAL };

	add_ports(&usage, &nccl, inventory, variables);

	bool rdma = usage.endpoints.n;
	if (rdma) {
		usage.pkey_index = usage.endpoints.at->verbs.pkey_index;
		usage.roce = usage.endpoints.at->verbs.port->link_layer == LINK_ROCE;
		nccl.interfaces.at = &nccl.bootstrap;
		nccl.interfaces.n = 1;
	}
	if (usage.roce && variable_number(variables, "NCCL_IB_SUBNET_AWARE_ROUTING", 0))
		usage.subnet_prefix =
			variable_number(variables, "NCCL_IB_SUBNET_PREFIX_LEN", SUBNET_PREFIX);
	if (!nccl.bootstrap.interface || !nccl.interfaces.n)
		PUSH(usage.endpoints,
		     (struct endpoint){ names ? names : "NCCL_SOCKET_IFNAME", .data = !rdma,
					.error = "matches no interface that is up" });
	else
		EACH(used, nccl.interfaces)
			PUSH(usage.endpoints,
			     (struct endpoint){ used->interface->name, .data = !rdma,
						.mbps = used->interface->speed,
						.address = *used->address });
	return usage;
}

struct usage usage_here(const struct inventory *inventory)
{
	struct policy none = { 0 };
	struct node node = { .policy = &none,
			     .inventory = inventory,
			     .user_settings =
				     user_settings_read(&none, (const char *const *)environ) };

	return usage_make(inventory, node_variables(&node, NULL));
}
