// SPDX-License-Identifier: GPL-2.0-or-later
/* RDMA ports as sysfs shows them. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "probe/rdma.h"
#include "probe/sysfs.h"

/* Each of a table's 128 or more entries costs a firmware command, and nearly all are empty. */
#define LONGEST_PKEY_HOLE 16
#define PKEY_BITS 0x7fff /* the rest marks full membership */

/* What all ports of a device share. */
static struct port describe(const struct hca *hca, const char *name, long node_type)
{
	struct port port = {
		.device = name,
		.physical_function = sysfs_link(hca->folder, "device/physfn"),
		.firmware = sysfs_text(hca->folder, "fw_ver"),
		.device_file = "",
		.interface = sysfs_text(hca->folder, "parent"),
		.access = ACCESS_HUNG,
		.forced_class = NO_CLASS,
	};

	/* Software devices name the interface that they run on. */
	if (*port.interface) {
		port.driver = node_type == IBV_NODE_RNIC ? "siw" : "rxe";
		port.pci = sysfs_pci(hca->root, "class/net", port.interface);
	} else {
		port.driver = sysfs_link(hca->folder, "device/driver");
		port.pci = sysfs_pci(hca->root, "class/infiniband", name);
	}
	return port;
}

static const char *folder_of(const struct hca *hca, const struct port *port)
{
	return fmt("%s/ports/%d", hca->folder, port->number);
}

static enum link_layer link_layer_named(const char *name)
{
	if (text_equal(name, "InfiniBand"))
		return LINK_INFINIBAND;
	return text_equal(name, "Ethernet") ? LINK_ROCE : LINK_OTHER;
}

static struct hca list_ports(const char *root, const char *name)
{
	struct hca hca = { root, .folder = fmt("%s/sys/class/infiniband/%s", root, name) };
	long node_type = sysfs_number(hca.folder, "node_type", IBV_NODE_CA);
	struct strings numbers = sysfs_list(fmt("%s/ports", hca.folder), "");
	struct port port = describe(&hca, name, node_type);
	long number;

	strings_sort(&numbers);
	EACH(text, numbers) {
		if (!text_to_long(*text, 1, UINT16_MAX, &number))
			continue;
		port.number = (int)number;
		/* iWARP and usNIC ports say "Ethernet" too, but are on no channel adapter. */
		if (node_type == IBV_NODE_CA)
			port.link_layer =
				link_layer_named(sysfs_text(folder_of(&hca, &port), "link_layer"));
		PUSH(hca.listed, port);
	}
	return hca;
}

static void find_device_files(const char *root, struct hcas hcas)
{
	const char *class = fmt("%s/sys/class/infiniband_verbs", root);
	struct strings numbers = sysfs_list(class, "uverbs");

	EACH(number, numbers) {
		const char *device = sysfs_text(class, fmt("uverbs%s/ibdev", *number));

		EACH(hca, hcas)
			EACH(port, hca->listed)
				if (text_equal(port->device, device))
					port->device_file =
						fmt("%s/dev/infiniband/uverbs%s", root, *number);
	}
}

/*
 * A card with several planes has a second device, through which only the subnet manager talks to
 * them. It has no device file, and is called smiN unless the admin has named it.
 */
static bool is_management_interface(const struct port *port, struct hcas all)
{
	if (*port->device_file)
		return false;
	EACH(other, all)
		if (*other->listed.at->device_file && *port->pci.address &&
		    text_equal(other->listed.at->pci.address, port->pci.address))
			return true;
	return text_after(port->device, "smi");
}

struct hcas hcas_list(const char *root)
{
	struct strings names = sysfs_list(fmt("%s/sys/class/infiniband", root), "");
	struct hcas hcas = { 0 };

	EACH(name, names)
		PUSH(hcas, list_ports(root, *name));
	KEEP(hca, hcas, hca->listed.n);
	find_device_files(root, hcas);
	KEEP(hca, hcas, !is_management_interface(hca->listed.at, hcas));
	return hcas;
}

/* IPoIB's partitions and the representors of VFs are listed too, but are made after the port's. */
static void find_card_interfaces(const struct hca *hca, struct ports ports)
{
	const char *folder = fmt("%s/device/net", hca->folder);
	struct strings names = sysfs_list(folder, "");
	long *oldest = NEW_N(long, ports.n);

	EACH(name, names) {
		const char *netdev = fmt("%s/%s", folder, *name);
		long number =
			ports.n > 1 ? sysfs_number(netdev, "dev_port", 0) + 1 : ports.at->number;
		long index = names.n > 1 ? sysfs_number(netdev, "ifindex", LONG_MAX) : 1;

		for (size_t i = 0; i < ports.n; i++)
			if (ports.at[i].number == number && (!oldest[i] || index < oldest[i])) {
				ports.at[i].interface = *name;
				oldest[i] = index;
			}
	}
}

/* The file bonding/slaves would wait for the kernel's network lock, and these links do not. */
static void find_bond(const char *root, struct port *port)
{
	const char *class = fmt("%s/sys/class/net", root);
	const char *master = sysfs_link(fmt("%s/%s", class, port->interface), "master");

	if (*master && sysfs_has(fmt("%s/%s", class, master), "bonding"))
		port->interface = master;
	else if (!sysfs_has(fmt("%s/%s", class, port->interface), "bonding"))
		return;
	port->members = sysfs_list(fmt("%s/%s", class, port->interface), "lower_");
	strings_sort(&port->members);
}

/* A RoCE port's first GID comes from its own interface or bond, and never from a VLAN. */
static const char *interface_of_first_gid(const struct port *port)
{
	return port->gids.n && port->gids.at->index == 0 ? port->gids.at->interface : "";
}

void hca_find_interfaces(const struct hca *hca, struct ports ports)
{
	bool unnamed = false;

	EACH(port, ports)
		unnamed |= !*port->interface && !*interface_of_first_gid(port);
	if (unnamed)
		find_card_interfaces(hca, ports);
	EACH(port, ports) {
		if (*interface_of_first_gid(port))
			port->interface = interface_of_first_gid(port);
		if (*port->interface)
			find_bond(hca->root, port);
	}
}

/* Whether the Vital Product Data marks it as leading to NVSwitches. */
static bool manages_switches(const struct hca *hca)
{
	static const char mark[] = "SMDL=SW_MNG";
	char data[4096];

	if (hca->ports.at->link_layer != LINK_INFINIBAND || geteuid() != 0)
		return false;

	int fd = open(fmt("%s/device/vpd", hca->folder), O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, data, sizeof(data));
	close(fd);
	return length > 0 && memmem(data, length, mark, strlen(mark));
}

enum port_state port_state_from(long number)
{
	if (number == IBV_PORT_ACTIVE)
		return PORT_ACTIVE;
	return number == IBV_PORT_INIT || number == IBV_PORT_ARMED ? PORT_INIT : PORT_DOWN;
}

static void read_gids(const char *path, struct port *port)
{
	int folder = open(path, O_PATH | O_CLOEXEC);
	struct in6_addr raw;

	if (folder < 0)
		return;
	for (int i = 0; inet_pton(AF_INET6, sysfs_text_at(folder, fmt("gids/%d", i)), &raw) > 0;
	     i++) {
		/* Some drivers leave the link-local prefix in an empty entry. */
		if (!raw.s6_addr32[2] && !raw.s6_addr32[3] &&
		    (IN6_IS_ADDR_UNSPECIFIED(&raw) || IN6_IS_ADDR_LINKLOCAL(&raw)))
			continue;

		const char *type = sysfs_text_at(folder, fmt("gid_attrs/types/%d", i));
		PUSH(port->gids,
		     (struct gid){ i, text_equal(type, "RoCE v2") ? 2 : 1,
				   address_from_bytes(6, &raw),
				   sysfs_text_at(folder, fmt("gid_attrs/ndevs/%d", i)) });
	}
	close(folder);
}

static void read_pkeys(const char *folder, struct port *port)
{
	size_t used = 0;

	while (port->pkeys.n - used <= LONGEST_PKEY_HOLE) {
		long key = sysfs_number(folder, fmt("pkeys/%zu", port->pkeys.n), -1);

		if (key < 0)
			break;
		PUSH(port->pkeys, key & PKEY_BITS ? (int)key : 0);
		if (key & PKEY_BITS)
			used = port->pkeys.n;
	}
	port->pkeys.n = used;
}

/* MLNX_OFED's file also holds rules for single addresses, which force no class on the port. */
static int forced_class(const struct hca *hca, const struct port *port)
{
	const char *text = sysfs_text(hca->folder, fmt("tc/%d/traffic_class", port->number));
	struct strings lines = text_split(text, "\n");
	long class;

	EACH(line, lines) {
		const char *value = text_after(*line, "Global tclass=");

		if (value && text_to_long(value, 0, UINT8_MAX, &class))
			return (int)class;
	}
	return NO_CLASS;
}

void hca_read_details(const struct hca *hca)
{
	bool marked = manages_switches(hca);

	EACH(port, hca->ports) {
		const char *folder = folder_of(hca, port);

		port->switch_management = marked;
		if (port->access != ACCESS_OK)
			port->state = port_state_from(sysfs_number(folder, "state", 0));
		/* Verbs cannot express XDR, and a port without a link reports a filler. */
		if (port->state != PORT_DOWN)
			port->rate = (int)sysfs_number(folder, "rate", 0);
		else if (port->number <= MOST_CABLES)
			port->lost_link = sysfs_number(folder, "counters/link_downed", 0) > 0;
		if (port->link_layer == LINK_INFINIBAND)
			read_pkeys(folder, port);
		if (port->link_layer == LINK_ROCE)
			port->forced_class = forced_class(hca, port);
		if (port->link_layer == LINK_ROCE && !hca->gids.at)
			read_gids(folder, port);
	}
}
