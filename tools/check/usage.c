// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/usage.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "agent/user_settings.h"
#include "env/node.h"
#include "nccl/filter.h"

/* Without NCCL_SOCKET_IFNAME, NCCL takes the first of these that matches anything. */
static const char *const default_interfaces[] = { "ib", "^docker,lo,virbr", "docker", "lo",
						  "virbr" };

static int number_of(struct variables variables, const char *name, int otherwise)
{
	const char *text = variable_value(variables, name);

	return text ? (int)strtol(text, NULL, 0) : otherwise;
}

static struct endpoint port_endpoint(const struct port *port, struct variables variables)
{
	struct endpoint endpoint = {
		.name = port_short_name(port->device, port->number),
		.rdma = true,
		.data = true,
		.steady = *port->pci.address && !text_equal(port->driver, "rxe"),
		.mbps = port->rate * 1000,
		.port = port,
	};

	if (port->access != ACCESS_OK)
		endpoint.error = port->access == ACCESS_HUNG ? "gives no answer" : "does not open";
	if (port->link_layer != LINK_ROCE || endpoint.error)
		return endpoint;
	endpoint.gid_index = nccl_gid_index(port, gid_variables_of(variables));

	const struct gid *gid = port_gid(port, endpoint.gid_index);
	if (gid)
		endpoint.address = gid->address;
	else
		endpoint.error = fmt("has no GID at index %d", endpoint.gid_index);
	return endpoint;
}

/* NCCL would hang on a port that gives no answer, and a named port was meant to be used. */
static bool counts(const struct port *port, bool named)
{
	return port_usable(port) || port->access == ACCESS_HUNG ||
	       (named && port->state == PORT_ACTIVE && port->link_layer != LINK_OTHER);
}

static void choose_ports(struct usage *usage, const struct inventory *inventory,
			 struct variables variables)
{
	const char *hcas = variable_value(variables, "NCCL_IB_HCA");
	struct filter filter = filter_parse(hcas ? hcas : "", FILTER_MAX_HCAS);

	EACH(port, inventory->ports)
		if (counts(port, hcas && !filter.negated) &&
		    filter_admits(&filter, port->device, port->number) &&
		    usage->endpoints.n < FILTER_MAX_HCAS)
			PUSH(usage->endpoints, port_endpoint(port, variables));
}

static struct endpoints match_interfaces(const struct inventory *inventory, const char *names,
					 const char *family)
{
	struct filter filter = filter_parse(names, FILTER_MAX_INTERFACES);
	int only = address_family_named(family);
	struct endpoints found = { 0 };

	EACH(interface, inventory->interfaces) {
		if (!interface->carrier || !filter_admits(&filter, interface->name, ANY_PORT))
			continue;
		EACH(address, interface->addresses)
			if ((!only || address->family == only) && found.n < FILTER_MAX_INTERFACES) {
				PUSH(found, (struct endpoint){ .name = interface->name,
							       .mbps = interface->speed,
							       .address = *address });
				break;
			}
	}
	return found;
}

static void choose_interfaces(struct usage *usage, const struct inventory *inventory,
			      struct variables variables)
{
	const char *names = variable_value(variables, "NCCL_SOCKET_IFNAME");
	const char *family = variable_value(variables, "NCCL_SOCKET_FAMILY");
	bool named = names && strlen(names) > 1;
	bool data = !usage->endpoints.n;
	struct endpoints found = { 0 };

	if (named)
		found = match_interfaces(inventory, names, family);
	for (size_t i = 0; i < COUNT(default_interfaces) && !named && !found.n; i++)
		found = match_interfaces(inventory, default_interfaces[i], family);
	if (!found.n)
		PUSH(found, (struct endpoint){ .name = named ? names : "NCCL_SOCKET_IFNAME",
					       .error = "matches no interface that is up" });
	for (size_t i = 0; i < (data ? found.n : 1); i++) {
		found.at[i].data = data;
		PUSH(usage->endpoints, found.at[i]);
	}
}

struct usage usage_make(const struct inventory *inventory, struct variables variables)
{
	const char *net = variable_value(variables, "NCCL_NET");
	bool sockets = net && strcasecmp(net, "Socket") == 0;
	int traffic_class = number_of(variables, "NCCL_IB_TC", -1);
	int service_level = number_of(variables, "NCCL_IB_SL", -1);
	struct usage usage = {
		.traffic_class = traffic_class == -1 ? 0 : traffic_class & 0xff,
		.service_level = service_level == -1 ? 0 : service_level & 0xff,
		.pkey_index = number_of(variables, "NCCL_IB_PKEY", 0),
		.isolated = number_of(variables, "NCCL_CROSS_NIC", 2) == 0,
		/* Plugins that drive verbs have names such as IBext_v8. */
		.external = net ? !sockets && strncasecmp(net, "IB", 2) != 0 :
				  *inventory->external_fabric,
	};

	if (!sockets && !usage.external && !number_of(variables, "NCCL_IB_DISABLE", 0))
		choose_ports(&usage, inventory, variables);
	usage.roce = usage.endpoints.n && usage.endpoints.at[0].port->link_layer == LINK_ROCE;
	choose_interfaces(&usage, inventory, variables);
	return usage;
}

struct usage usage_here(const struct inventory *inventory)
{
	struct policy none = { 0 };
	struct node node = { .policy = &none,
			     .outside = outside_settings(&none, (const char *const *)environ) };

	return usage_make(inventory, node_variables(&node, NULL));
}
