// SPDX-License-Identifier: GPL-2.0-or-later
/* An inventory as JSON. */
#include <string.h>
#include <unistd.h>

#include "format/json_value.h"
#include "inventory/saved.h"
#include "inventory/words.h"

static void put(json_t *object, const char *key, json_t *value)
{
	json_object_set_new(object, key, mem_checked(value));
}

/* A driver may say more than the reader takes, and escapes add to it. No letter is split. */
static json_t *bounded(const char *text)
{
	const char *printable = text_printable(text);
	size_t length = strnlen(printable, LONGEST_TEXT);

	while ((printable[length] & 0xc0) == 0x80)
		length--;
	return json_stringn(printable, length);
}

/* What is empty, zero or false is left out, which halves the time to read a large cluster. */
static void put_text(json_t *object, const char *key, const char *text)
{
	if (*text)
		put(object, key, bounded(text));
}

static void put_number(json_t *object, const char *key, int number)
{
	if (number)
		put(object, key, json_integer(number));
}

static void put_flag(json_t *object, const char *key, bool flag)
{
	if (flag)
		put(object, key, json_true());
}

static void append(json_t *object, const char *key, json_t *item)
{
	if (!json_object_get(object, key))
		put(object, key, json_array());
	json_array_append_new(json_object_get(object, key), mem_checked(item));
}

static void put_pci(json_t *object, const struct pci *pci)
{
	put_text(object, "pci", pci->address);
	EACH(bridge, pci->bridges)
		append(object, "bridges", json_printable(*bridge));
	EACH(bridge, pci->inner)
		append(object, "inner_bridges", json_printable(*bridge));
	put_text(object, "host_bridge", pci->root);
	if (pci->numa != NO_NUMA)
		put(object, "numa", json_integer(pci->numa));
	if (pci->id)
		put_text(object, "pci_id", fmt("0x%08x", pci->id));
}

static json_t *port_json(const struct port *port)
{
	json_t *object = json_object();

	put_text(object, "device", port->device);
	put_number(object, "port", port->number);
	put_text(object, "link_layer", link_layer_words[port->link_layer]);
	put_text(object, "state", port_state_words[port->state]);
	if (port->access != ACCESS_OK)
		put_text(object, "access", port_access_words[port->access]);
	put_number(object, "rate", port->rate);
	put_number(object, "mtu", port->mtu);
	put_pci(object, &port->pci);
	put_text(object, "physical_function", port->physical_function);
	put_text(object, "driver", port->driver);
	put_text(object, "firmware", port->firmware);
	put_text(object, "device_file", port->device_file);
	put_text(object, "interface", port->interface);
	EACH(member, port->members)
		append(object, "members", bounded(*member));
	put_flag(object, "switch_management", port->switch_management);
	if (port->forced_class != NO_CLASS)
		put(object, "forced_class", json_integer(port->forced_class));
	EACH(gid, port->gids)
		append(object, "gids",
		       json_pack("[iiso]", gid->index, gid->version, address_cidr(gid->address),
				 bounded(gid->interface)));
	EACH(key, port->pkeys)
		append(object, "pkeys", json_printable(fmt("0x%04x", *key)));
	return object;
}

static json_t *interface_json(const struct interface *interface)
{
	json_t *object = json_object();

	put_text(object, "name", interface->name);
	put_flag(object, "carrier", interface->carrier);
	put_flag(object, "hardware", interface->hardware);
	put_flag(object, "default_route", interface->default_route);
	put_flag(object, "source_rule", interface->source_rule);
	put_number(object, "arp_ignore", interface->arp_ignore);
	put_number(object, "speed", interface->speed);
	put_number(object, "mtu", interface->mtu);
	EACH(address, interface->addresses)
		append(object, "addresses", json_printable(address_cidr(*address)));
	return object;
}

static json_t *gpu_json(const struct gpu *gpu)
{
	json_t *object = json_object();

	put(object, "index", json_integer(gpu->index));
	put_text(object, "vendor", gpu_vendor_words[gpu->vendor]);
	put_pci(object, &gpu->pci);
	return object;
}

static json_t *inventory_json(const struct inventory *inventory)
{
	json_t *object = json_object();

	put_number(object, "version", INVENTORY_VERSION);
	put_text(object, "node", inventory->node);
	put(object, "memlock",
	    inventory->memlock == MEMLOCK_UNLIMITED ? json_printable(UNLIMITED_WORD) :
						      json_integer(inventory->memlock));
	put_text(object, "gpu_driver", inventory->gpu_driver);
	put_text(object, "external_fabric", inventory->external_fabric);
	put_number(object, "interfaces_left_out", inventory->interfaces_left_out);
	put(object, "ports", json_array());
	put(object, "interfaces", json_array());
	put(object, "gpus", json_array());
	EACH(port, inventory->ports)
		append(object, "ports", port_json(port));
	EACH(interface, inventory->interfaces)
		append(object, "interfaces", interface_json(interface));
	EACH(gpu, inventory->gpus)
		append(object, "gpus", gpu_json(gpu));
	return object;
}

void inventory_write(const struct inventory *inventory, FILE *out)
{
	size_t layout = isatty(fileno(out)) ? JSON_INDENT(2) : JSON_COMPACT;

	fputs(fmt("%s\n", json_dumped(inventory_json(inventory), layout)), out);
}
