// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/usage.h"

static bool is_word(const char *value, const char *word)
{
	return value && strcasecmp(value, word) == 0;
}

/* NCCL prefers a net plugin to its own transports, and a node with such an adapter has one. */
static bool plugin_drives_adapter(const struct inventory *inventory, struct variables variables)
{
	return inventory && *inventory->external_fabric && !variable_value(variables, "NCCL_NET") &&
	       !is_word(variable_value(variables, "NCCL_NET_PLUGIN"), "none");
}

enum fabric nccl_fabric(const struct inventory *inventory, struct variables variables)
{
	const char *net = variable_value(variables, "NCCL_NET");

	if (is_word(net, "Socket"))
		return FABRIC_TCP;
	if (nccl_net_is_external(net))
		return FABRIC_EXTERNAL;
	/* NCCL_IB_DISABLE switches off NCCL's own verbs transport, and no plugin. */
	if (!variable_number(variables, "NCCL_IB_DISABLE", 0) || (net && !is_word(net, "IB")))
		return FABRIC_AUTO;
	return plugin_drives_adapter(inventory, variables) ? FABRIC_EXTERNAL : FABRIC_TCP;
}

struct gid_variables gid_variables_of(struct variables variables)
{
	return (struct gid_variables){
		.index = variable_value(variables, "NCCL_IB_GID_INDEX"),
		.family = variable_value(variables, "NCCL_IB_ADDR_FAMILY"),
		.range = variable_value(variables, "NCCL_IB_ADDR_RANGE"),
		.version = variable_value(variables, "NCCL_IB_ROCE_VERSION_NUM"),
	};
}

static int number_or(const char *text, int otherwise)
{
	return text && *text ? (int)strtol(text, NULL, 0) : otherwise;
}

int nccl_roce_version(struct gid_variables variables)
{
	return number_or(variables.index, -1) < 0 ? number_or(variables.version, 0) : 0;
}

int nccl_gid_index(const struct port *port, struct gid_variables variables)
{
	/* NCCL passes over fe80::/64, but not over IPv4's link-local 169.254.0.0/16. */
	static const struct address link_local = { 6, 64, { 0xfe, 0x80 } };
	int index = number_or(variables.index, -1);
	int version = number_or(variables.version, 2);
	int family = address_family_named(variables.family) == 6 ? 6 : 4;
	struct address range = { .family = family };
	const struct gid *chosen = NULL;

	if (index >= 0)
		return index;
	if (variables.range && address_parse(variables.range, &range) && range.family != family)
		range = (struct address){ .family = family };
	EACH(gid, port->gids)
		if (!address_within(gid->address, link_local) &&
		    address_within(gid->address, range) &&
		    (!chosen || (chosen->version != version && gid->version == version)))
			chosen = gid;
	return chosen ? chosen->index : 0;
}

int nccl_pkey_at(const struct port *port, int index)
{
	int key = index >= 0 && (size_t)index < port->pkeys.n ? port->pkeys.at[index] : 0;

	return key & ~PKEY_FULL_MEMBER ? key : 0;
}

int nccl_pkey_index(const struct port *port, int pkey)
{
	int limited = -1;

	for (int index = 0; (size_t)index < port->pkeys.n; index++) {
		int key = nccl_pkey_at(port, index);

		if (key == (pkey | PKEY_FULL_MEMBER))
			return index;
		if (key && key == (pkey & ~PKEY_FULL_MEMBER))
			limited = index;
	}
	return limited;
}

struct used_port nccl_port_usage(const struct port *port, struct variables variables)
{
	struct used_port used = { port, NO_GID, variable_number(variables, "NCCL_IB_PKEY", 0) };
	int key = variable_number(variables, "NCCL_IB_PKEY_VALUE", -1);

	if (port->link_layer == LINK_ROCE)
		used.gid_index = nccl_gid_index(port, gid_variables_of(variables));
	else if (key >= 0)
		used.pkey_index = nccl_pkey_index(port, key);
	return used;
}

static void use_ports(const struct inventory *inventory, struct variables variables,
		      struct nccl_usage *usage)
{
	const char *list = variable_value(variables, "NCCL_IB_HCA");
	struct filter filter = filter_parse(list ? list : "", FILTER_MAX_HCAS);

	EACH(port, inventory->ports) {
		if (!filter_admits(&filter, port->device, port->number) ||
		    usage->ports.n == FILTER_MAX_HCAS)
			continue;
		if (port_usable(port) || port->access == ACCESS_HUNG)
			PUSH(usage->ports, nccl_port_usage(port, variables));
		else if (filter.items.n && !filter.negated && port->link_layer != LINK_OTHER)
			PUSH(usage->skipped, port);
	}
}

/* NCCL goes through getifaddrs(), which lists all IPv4 addresses first. */
struct used_interfaces nccl_interfaces(const struct inventory *inventory, const char *list,
				       int only_family)
{
	struct filter filter = filter_parse(list, FILTER_MAX_INTERFACES);
	struct used_interfaces found = { 0 };

	for (int family = 4; family <= 6; family += 2)
		EACH(interface, inventory->interfaces) {
			const struct address *address = interface_address(interface, only_family);

			if (address && address->family == family && interface->carrier &&
			    found.n < FILTER_MAX_INTERFACES &&
			    filter_admits(&filter, interface->name, ANY_PORT))
				PUSH(found, (struct used_interface){ interface, address });
		}
	return found;
}

static struct used_interface match_subnet(const struct inventory *inventory, struct address peer)
{
	EACH(interface, inventory->interfaces)
		EACH(address, interface->addresses)
			if (address_within(peer, *address))
				return (struct used_interface){ interface, address };
	return (struct used_interface){ 0 };
}

static void use_interfaces(const struct inventory *inventory, struct variables variables,
			   struct nccl_usage *usage)
{
	static const char *const defaults[] = { "^docker,lo,virbr", "docker", "lo", "virbr" };
	const char *list = variable_value(variables, "NCCL_SOCKET_IFNAME");
	int family = address_family_named(variable_value(variables, "NCCL_SOCKET_FAMILY"));
	bool listed = list && list[1]; /* NCCL passes over a list of one character. */
	struct address root;
	bool has_root = nccl_comm_id_address(variable_value(variables, "NCCL_COMM_ID"), &root);

	/* With NCCL_COMM_ID, the bootstrap looks only for that subnet, whatever the list says. */
	if (has_root)
		usage->bootstrap = match_subnet(inventory, root);
	usage->interfaces = nccl_interfaces(inventory, listed ? list : "ib", family);
	if (!listed && !usage->interfaces.n && usage->bootstrap.interface)
		PUSH(usage->interfaces, usage->bootstrap);
	for (size_t i = 0; i < COUNT(defaults) && !listed && !usage->interfaces.n; i++)
		usage->interfaces = nccl_interfaces(inventory, defaults[i], family);
	if (!has_root && usage->interfaces.n)
		usage->bootstrap = usage->interfaces.at[0];
}

/* Both fields of a queue pair are one byte wide, and -1 stands for the default. */
static int byte_of(struct variables variables, const char *name)
{
	int number = variable_number(variables, name, -1);

	return number == -1 ? 0 : number & 0xff;
}

struct nccl_usage nccl_usage(const struct inventory *inventory, struct variables variables)
{
	enum fabric fabric = nccl_fabric(inventory, variables);
	struct nccl_usage usage = {
		.transport = TRANSPORT_TCP,
		.traffic_class = byte_of(variables, "NCCL_IB_TC"),
		.service_level = byte_of(variables, "NCCL_IB_SL"),
		.isolated = variable_number(variables, "NCCL_CROSS_NIC", 2) == 0,
	};

	/* Detection lists ports beside such an adapter only where the policy asks for verbs. */
	if (fabric == FABRIC_AUTO && plugin_drives_adapter(inventory, variables) &&
	    !variable_is_detected(variables, "NCCL_IB_HCA"))
		fabric = FABRIC_EXTERNAL;
	if (fabric == FABRIC_EXTERNAL)
		usage.transport = TRANSPORT_EXTERNAL;
	if (fabric == FABRIC_AUTO)
		use_ports(inventory, variables, &usage);
	if (usage.ports.n)
		usage.transport = TRANSPORT_RDMA;
	use_interfaces(inventory, variables, &usage);
	return usage;
}
