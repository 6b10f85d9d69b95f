// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/inventory.h"

bool pci_address_valid(const char *text)
{
	size_t length = strlen(text);

	return length >= 12 && strspn(text, "0123456789abcdef:.") == length &&
	       text[length - 2] == '.' && text[length - 5] == ':' && text[length - 8] == ':';
}

bool pci_same_card(const struct pci *a, const struct pci *b)
{
	return *a->address && strncmp(a->address, b->address, strlen(a->address) - 1) == 0;
}

/* From the root port down. */
static size_t shared_bridges(const struct pci *a, const struct pci *b)
{
	size_t count = 0;

	while (count < a->bridges.n && count < b->bridges.n &&
	       text_equal(a->bridges.at[count], b->bridges.at[count]))
		count++;
	return count;
}

/*
 * A switch shows as two bridges, its upstream port and one of its downstream ports. The first
 * bridge that is not shared is a downstream port of the switch where the two paths part.
 */
static bool passes_further_switch(const struct pci *pci, size_t shared)
{
	for (size_t i = shared + 1; i < pci->bridges.n; i += 2)
		if (!strings_have(pci->inner, pci->bridges.at[i]))
			return true;
	return false;
}

enum distance pci_distance(const struct pci *a, const struct pci *b)
{
	size_t shared = shared_bridges(a, b);
	bool further = passes_further_switch(a, shared) || passes_further_switch(b, shared);

	/* The first bridge is a root port, unless a virtual machine shows a switch as only that. */
	if (shared > 1 || (shared && !further))
		return further ? DISTANCE_SWITCHES : DISTANCE_SWITCH;
	/* Like NCCL, take the devices that name no NUMA node to be on one CPU. */
	if (!*a->address || !*b->address || a->numa != b->numa)
		return DISTANCE_BEYOND;
	return shared || (a->root && *a->root && text_equal(a->root, b->root)) ?
		       DISTANCE_HOST_BRIDGE :
		       DISTANCE_NUMA;
}

static int pci_compare(const struct pci *a, const struct pci *b)
{
	int order = ORDER(!*a->address, !*b->address);

	return order						     ?:
		       ORDER(strlen(a->address), strlen(b->address)) ?:
								       strcmp(a->address, b->address);
}

static int by_port_place(const void *a, const void *b)
{
	const struct port *first = a;
	const struct port *second = b;
	int order = pci_compare(&first->pci, &second->pci);

	return order						 ?:
		       strverscmp(first->device, second->device) ?:
		       ORDER(first->number, second->number);
}

static int by_gpu_place(const void *a, const void *b)
{
	return pci_compare(&((const struct gpu *)a)->pci, &((const struct gpu *)b)->pci);
}

void inventory_sort(struct inventory *inventory)
{
	SORT(inventory->ports, by_port_place);
	SORT(inventory->gpus, by_gpu_place);
}
