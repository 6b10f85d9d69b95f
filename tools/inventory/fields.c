// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/inventory/fields.h"

#include <limits.h>

/* Each table first says which struct it describes, by defining OWNER. */
#define ONE(name, kind, member) .key = (name), .type = (kind), .offset = offsetof(OWNER, member)
#define LIST(name, kind, member) \
	ONE(name, kind, member), .item_size = sizeof(*((OWNER *)0)->member.at)
#define WORDS(...) .words = ((const char *const[]){ __VA_ARGS__, NULL })

#define OWNER struct pci
static const struct field pci_fields[] = {
	{ ONE("pci", FIELD_PCI, address) },
	{ LIST("bridges", FIELD_PCI, bridges) },
	{ LIST("inner_bridges", FIELD_PCI, inner) },
	{ ONE("host_bridge", FIELD_TEXT, root) },
	{ ONE("numa", FIELD_NUMBER, numa), .lowest = NO_NUMA, .highest = INT_MAX,
	  .usual = NO_NUMA },
	{ ONE("pci_id", FIELD_HEX, id), .highest = UINT32_MAX },
	{ 0 },
};
#undef OWNER

#define OWNER struct gid
static const struct field gid_fields[] = {
	{ ONE("index", FIELD_NUMBER, index), .highest = UINT16_MAX },
	{ ONE("version", FIELD_NUMBER, version), .lowest = 1, .highest = 2, .usual = 1 },
	{ ONE("address", FIELD_ADDRESS, address), .required = true },
	{ ONE("interface", FIELD_TEXT, interface) },
	{ 0 },
};
#undef OWNER

#define OWNER struct port
static const struct field port_fields[] = {
	{ ONE("device", FIELD_NAME, device), .required = true },
	{ ONE("port", FIELD_NUMBER, number), .lowest = 1, .highest = UINT16_MAX, .usual = 1,
	  .always_written = true },
	{ ONE("link_layer", FIELD_WORD, link_layer), WORDS("other", "infiniband", "roce"),
	  .required = true },
	{ ONE("state", FIELD_WORD, state), WORDS("down", "init", "active"), .required = true },
	{ ONE("access", FIELD_WORD, access), WORDS("ok", "denied", "no-provider", "hung") },
	{ ONE("rate", FIELD_NUMBER, rate), .highest = MOST_RATE },
	{ ONE("lost_link", FIELD_FLAG, lost_link) },
	{ ONE("mtu", FIELD_NUMBER, mtu), .highest = UINT16_MAX },
	{ ONE("", FIELD_EMBEDDED, pci), .fields = pci_fields },
	{ ONE("physical_function", FIELD_PCI, physical_function) },
	{ ONE("driver", FIELD_TEXT, driver) },
	{ ONE("firmware", FIELD_TEXT, firmware) },
	{ ONE("device_file", FIELD_TEXT, device_file) },
	{ ONE("interface", FIELD_TEXT, interface) },
	{ LIST("members", FIELD_NAME, members) },
	{ ONE("switch_management", FIELD_FLAG, switch_management) },
	{ ONE("forced_class", FIELD_NUMBER, forced_class), .lowest = NO_CLASS, .highest = UINT8_MAX,
	  .usual = NO_CLASS },
	{ LIST("gids", FIELD_ROW, gids), .fields = gid_fields },
	{ LIST("pkeys", FIELD_HEX, pkeys), .highest = UINT16_MAX },
	{ 0 },
};
#undef OWNER

#define OWNER struct interface
static const struct field interface_fields[] = {
	{ ONE("name", FIELD_NAME, name), .required = true },
	{ ONE("carrier", FIELD_FLAG, carrier) },
	{ ONE("hardware", FIELD_FLAG, hardware) },
	{ ONE("default_route", FIELD_FLAG, default_route) },
	{ ONE("source_rule", FIELD_FLAG, source_rule) },
	{ ONE("arp_ignore", FIELD_NUMBER, arp_ignore), .highest = INT_MAX },
	{ ONE("arp_by_route", FIELD_FLAG, arp_by_route) },
	{ ONE("speed", FIELD_NUMBER, speed), .highest = INT_MAX },
	{ ONE("mtu", FIELD_NUMBER, mtu), .highest = INT_MAX },
	{ LIST("addresses", FIELD_ADDRESS, addresses) },
	{ 0 },
};
#undef OWNER

#define OWNER struct gpu
static const struct field gpu_fields[] = {
	{ ONE("index", FIELD_NUMBER, index), .highest = MOST_ITEMS - 1, .required = true },
	{ ONE("vendor", FIELD_WORD, vendor), WORDS("nvidia", "amd"), .required = true },
	{ ONE("", FIELD_EMBEDDED, pci), .fields = pci_fields },
	{ 0 },
};
#undef OWNER

#define OWNER struct routing_rule
static const struct field rule_fields[] = {
	{ ONE("priority", FIELD_NUMBER, priority), .highest = UINT32_MAX, .always_written = true },
	{ ONE("not", FIELD_FLAG, inverted) },
	{ ONE("from", FIELD_ADDRESS, from), .required = true },
	{ ONE("to", FIELD_ADDRESS, to) },
	{ ONE("oif", FIELD_TEXT, oif) },
	{ ONE("action", FIELD_WORD, action), WORDS("lookup", "goto", "drop") },
	{ ONE("target", FIELD_NUMBER, target), .highest = UINT32_MAX },
	{ ONE("shortest_prefix", FIELD_NUMBER, shortest_prefix), .highest = INT_MAX },
	{ 0 },
};
#undef OWNER

#define OWNER struct route_entry
static const struct field route_fields[] = {
	{ ONE("to", FIELD_ADDRESS, to), .required = true },
	{ ONE("from", FIELD_ADDRESS, from) },
	{ ONE("table", FIELD_NUMBER, table), .highest = UINT32_MAX, .usual = MAIN_TABLE },
	{ ONE("metric", FIELD_NUMBER, metric), .highest = UINT32_MAX },
	{ ONE("type", FIELD_WORD, type), WORDS("unicast", "local", "drop", "throw") },
	{ LIST("exits", FIELD_NAME, exits) },
	{ 0 },
};
#undef OWNER

#define OWNER struct inventory
const struct field inventory_fields[] = {
	{ ONE("node", FIELD_TEXT, node), .required = true },
	{ ONE("memlock", FIELD_BYTES, memlock), .always_written = true },
	{ ONE("gpu_driver", FIELD_TEXT, gpu_driver) },
	{ ONE("external_fabric", FIELD_TEXT, external_fabric), WORDS("", "efa", "slingshot") },
	{ ONE("interfaces_left_out", FIELD_NUMBER, interfaces_left_out), .highest = INT_MAX },
	{ LIST("ports", FIELD_OBJECT, ports), .fields = port_fields, .required = true },
	{ LIST("interfaces", FIELD_OBJECT, interfaces), .fields = interface_fields,
	  .required = true },
	{ LIST("gpus", FIELD_OBJECT, gpus), .fields = gpu_fields, .required = true },
	{ LIST("step_gpus", FIELD_NUMBER, step_gpus), .highest = HIGHEST_GPU_INDEX },
	{ ONE("slurm_address", FIELD_ADDRESS, slurm_address) },
	{ LIST("rules", FIELD_OBJECT, routing.rules), .fields = rule_fields,
	  .most_items = MOST_RULES },
	{ LIST("routes", FIELD_OBJECT, routing.routes), .fields = route_fields,
	  .most_items = MOST_ROUTES },
	{ ONE("routes_left_out", FIELD_WORD, routing.gap), WORDS("", "too-many", "no-answer") },
	{ 0 },
};
