// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/layout.h"

/* Where every node is different, as with random PCI domains, comparing all would be quadratic. */
#define MODELS_COMPARED 16

bool is_first_of_card(const struct slot *slot)
{
	return slot->port->number == 1 && text_equal(strrchr(slot->port->pci, '.'), ".0");
}

bool is_lost_fabric_port(const struct slot *slot)
{
	return !slot->front_end_card &&
	       (slot->state == SLOT_LOST || (slot->state == SLOT_IDLE && is_first_of_card(slot) &&
					     slot->port->link_layer == LINK_INFINIBAND));
}

/* The functions of a card differ in the last digit of their addresses. */
void count_slot(struct slot_count *count, const struct slot *slot)
{
	const char *pci = slot->port->pci;

	count->switch_gpus |= slot->switch_gpus;
	if (!slot->usual)
		return;
	count->cards +=
		!count->ports++ || !*pci || strncmp(pci, count->last_card, strlen(pci) - 1) != 0;
	count->last_card = pci;
}

/* Whether a port is a better or a worse card than its slot has, and not just at another speed. */
static int compare_cards(const struct offered_port *port, const struct slot *slot)
{
	const struct offered_port *usual = slot->port;

	if (!port->rate || !slot->rate ||
	    (port->gids.n && usual->gids.n &&
	     address_within(port->gids.at->address, usual->gids.at->address)))
		return 0;
	return ORDER(port->front_end ? 0 : port->rate, usual->front_end ? 0 : slot->rate);
}

/*
 * A node with a card missing or added still has most of its ports in the model's places. One with
 * a better card in one place and a worse one in another has them in each other's slots.
 */
static bool is_of_model(const struct layout *layout, const struct step_node *node)
{
	size_t alike = 0;
	bool better = false;
	bool worse = false;

	EACH(port, node->ports) {
		struct pci_place place = pci_place_of(node, port);
		size_t number = index_find(&layout->places, &place, sizeof(place));

		if (number == layout->places.keys.n)
			continue;

		int order = compare_cards(port->offered, &layout->slots.at[number]);
		better |= order > 0;
		worse |= order < 0;
		alike++;
	}
	return alike * 2 > node->ports.n && !(better && worse);
}

static void add_port(struct layout *layout, const struct step_node *node, struct step_port *port)
{
	const struct offered_port *offered = port->offered;
	struct pci_place place = pci_place_of(node, port);
	bool leads = offered->link_layer != LINK_ROCE;

	port->slot = index_of(&layout->places, &place, sizeof(place));

	struct slot *slot = ENTRY(layout->slots, port->slot, (struct slot){ .port = offered });
	bool sound = (offered->rate || !offered->fault) && offered->fault < FAULT_BELOW_MIN_RATE;

	EACH(gid, port->gids)
		leads |= leads_to_a_peer(gid);
	if (offered->to_gpus.n > slot->port->to_gpus.n)
		slot->port = offered;
	slot->rate = MAX(slot->rate, offered->rate);
	slot->present++;
	slot->linked += has_link(offered);
	slot->sound += sound;
	slot->leading += sound && leads;
	slot->addressed += offered->gids.n > 0;
	slot->was_cabled += offered->was_cabled;
	for (enum front_end use = FRONT_END_DEFAULT_ROUTE; use <= offered->front_end_card; use++)
		slot->on_front_end[use]++;
	layout->gpus = MAX(layout->gpus, offered->to_gpus.n);
}

/* Whether the ports like this one are meant to have no address, so that one here is a stray. */
static bool among_link_local(const struct layout *layout, const struct slot *slot)
{
	bool some = false;

	EACH(other, layout->slots) {
		if (!same_hardware(other->port, slot->port) || other->rate != slot->rate)
			continue;
		if (other->leading)
			return false;
		some |= !other->addressed;
	}
	return some;
}

static enum slot_state state_of(const struct layout *layout, const struct slot *slot, size_t nodes)
{
	if (slot->leading)
		return SLOT_LIVE;
	if (!slot->linked)
		return slot->was_cabled * 2 >= slot->present ? SLOT_LOST : SLOT_IDLE;
	if (slot->sound && slot->addressed < slot->present && among_link_local(layout, slot))
		return SLOT_LINK_LOCAL;
	/* Of two nodes, either may be the odd one out: the other has lost its address, or the card.
	 */
	if (slot->sound && slot->addressed == 1 && nodes == 2 && layout->nodes.n == 2)
		return slot->present == 2 ? SLOT_LIVE : SLOT_LOST;
	return SLOT_USELESS;
}

static void finish(const struct layout *layout, size_t nodes)
{
	EACH(slot, layout->slots) {
		slot->state = state_of(layout, slot, nodes);
		slot->switch_gpus = gpus_within(slot->port, DISTANCE_SWITCHES);
		slot->usual = slot->present * 2 >= layout->nodes.n;
		for (enum front_end use = FRONT_END_DEFAULT_ROUTE; use <= FRONT_END_SLURM; use++)
			if (slot->on_front_end[use] * 2 > slot->present)
				slot->front_end_card = use;
	}
}

static int fullest_first(const void *left, const void *right)
{
	const struct step_node *a = *(const struct step_node *const *)left;
	const struct step_node *b = *(const struct step_node *const *)right;
	int order = ORDER(b->ports.n, a->ports.n);

	return order ? order : ORDER(a->number, b->number);
}

struct layouts layouts_of(const struct rail_table *table)
{
	VEC(const struct step_node *) nodes = { 0 };
	struct layouts layouts = { 0 };

	EACH(node, table->nodes)
		if (node->ports.n)
			PUSH(nodes, node);
	SORT(nodes, fullest_first);
	EACH(node, nodes) {
		size_t compared = MIN(layouts.n, MODELS_COMPARED);
		size_t own = 0;

		while (own < compared && !is_of_model(&layouts.at[own], *node))
			own++;
		if (own == compared) {
			own = layouts.n;
			PUSH(layouts, (struct layout){ 0 });
		}
		PUSH(layouts.at[own].nodes, *node);
		EACH(port, (*node)->ports)
			add_port(&layouts.at[own], *node, port);
	}
	EACH(layout, layouts)
		finish(layout, table->nodes.n);
	return layouts;
}
