// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/inventory.h"

#define LONGEST_DEVICE_NAME 63

const struct port *inventory_port(const struct inventory *inventory, const char *device, int number)
{
	EACH(port, inventory->ports)
		if (port->number == number && text_equal(port->device, device))
			return port;
	return NULL;
}

const struct interface *inventory_interface(const struct inventory *inventory, const char *name)
{
	EACH(interface, inventory->interfaces)
		if (text_equal(interface->name, name))
			return interface;
	return NULL;
}

const struct gid *port_gid(const struct port *port, int index)
{
	EACH(gid, port->gids)
		if (gid->index == index)
			return gid;
	return NULL;
}

/* A bit for each index, or 0 if the text is no such list. */
static uint64_t parse_indexes(const char *list)
{
	struct strings ranges = text_split(list, ",");
	uint64_t bits = 0;

	EACH(range, ranges) {
		const char *dash = strchrnul(*range, '-');
		long first;
		long last;

		if (!text_to_long(text_slice(*range, dash - *range), 0, HIGHEST_GPU_INDEX,
				  &first) ||
		    !text_to_long(*dash ? dash + 1 : *range, first, HIGHEST_GPU_INDEX, &last))
			return 0;
		while (first <= last)
			bits |= (uint64_t)1 << first++;
	}
	return bits;
}

bool inventory_set_step_gpus(struct inventory *inventory, const char *list)
{
	uint64_t bits = parse_indexes(list);

	if (bits ? (size_t)(HIGHEST_GPU_INDEX - __builtin_clzll(bits)) >= inventory->gpus.n :
		   !text_equal(list, "all"))
		return false;
	inventory->step_gpus.n = 0;
	for (int index = 0; index <= HIGHEST_GPU_INDEX; index++)
		if (bits >> index & 1)
			PUSH(inventory->step_gpus, index);
	if (inventory->step_gpus.n == inventory->gpus.n)
		inventory->step_gpus.n = 0;
	return true;
}

size_t inventory_step_gpu_count(const struct inventory *inventory)
{
	return inventory->step_gpus.n ? inventory->step_gpus.n : inventory->gpus.n;
}

bool gpu_set_has(uint64_t set, long number)
{
	return number >= 0 && number < 64 && set >> number & 1;
}

uint64_t inventory_numbered_gpus(const struct inventory *inventory, uint64_t numbers)
{
	uint64_t gpus = 0;

	EACH(gpu, inventory->gpus) {
		long place = gpu - inventory->gpus.at;

		if (gpu_set_has(numbers, gpu->index) != gpu_set_has(numbers, place))
			return 0;
		if (gpu_set_has(numbers, place))
			gpus |= (uint64_t)1 << place;
	}
	return gpus;
}

/* With arp_ignore from 3 to 7, the kernel still answers for the addresses of other interfaces. */
bool interface_answers_own_arp(const struct interface *interface)
{
	return interface->arp_by_route || interface->arp_ignore == 1 ||
	       interface->arp_ignore == 2 || interface->arp_ignore == 8;
}

const char *port_name(const char *device, int number)
{
	return fmt("%s:%d", device, number);
}

const char *port_short_name(const char *device, int number)
{
	return number == 1 ? device : port_name(device, number);
}

/*
 * RoCE drivers make up a rate for a link mode that they do not know, and a device over a whole bond
 * reports one member's. The interface's speed is right, unless several ports share it.
 */
int port_rate(const struct inventory *inventory, const struct port *port)
{
	const struct interface *interface = inventory_interface(inventory, port->interface);

	if (port->link_layer != LINK_ROCE || port->state == PORT_DOWN || !interface ||
	    interface->speed < 1000)
		return port->rate;
	EACH(other, inventory->ports)
		if (other != port && text_equal(other->interface, port->interface))
			return port->rate;
	return MIN(interface->speed / 1000, MOST_RATE);
}

bool port_usable(const struct port *port)
{
	return port->link_layer != LINK_OTHER && port->state == PORT_ACTIVE &&
	       port->access == ACCESS_OK;
}

const char *link_layer_name(enum link_layer link_layer)
{
	static const char *const names[] = {
		[LINK_OTHER] = "other",
		[LINK_INFINIBAND] = "InfiniBand",
		[LINK_ROCE] = "RoCE",
	};

	return names[link_layer];
}

bool device_name_valid(const char *name)
{
	return text_is_word(name, "_-.+@", LONGEST_DEVICE_NAME);
}

const struct address *interface_address(const struct interface *interface, int family)
{
	const struct address *found = NULL;

	EACH(address, interface->addresses)
		if ((!family || address->family == family) &&
		    (!found || address->family < found->family))
			found = address;
	return found;
}
