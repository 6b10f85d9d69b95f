// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/layout.h"

#include <string.h>
#include <sys/param.h>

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

/* On how many nodes a slot is so. */
struct tally {
	size_t linked;
	size_t sound; /* it has a link that the policy accepts */
	size_t leading;
	size_t addressed;
	size_t was_cabled;
	size_t front_end_card[FRONT_END_SLURM + 1];
};

struct model {
	struct layout layout;
	struct index places;
	VEC(struct tally) tallies;
};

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
static bool is_of_model(const struct model *model, const struct step_node *node)
{
	size_t alike = 0;
	bool better = false;
	bool worse = false;

	EACH(port, node->ports) {
		struct pci_place place = pci_place_of(node, port);
		size_t number = index_find(&model->places, &place, sizeof(place));

		if (number == model->places.keys.n)
			continue;

		int order = compare_cards(port->offered, &model->layout.slots.at[number]);
		better |= order > 0;
		worse |= order < 0;
		alike++;
	}
	return alike * 2 > node->ports.n && !(better && worse);
}

static size_t add_port(struct model *model, const struct routes *routes,
		       const struct step_node *node, const struct step_port *port)
{
	const struct offered_port *offered = port->offered;
	struct pci_place place = pci_place_of(node, port);
	size_t number = index_of(&model->places, &place, sizeof(place));
	bool leads = offered->link_layer != LINK_ROCE;

	if (number == model->tallies.n) {
		PUSH(model->layout.slots, (struct slot){ .port = offered });
		PUSH(model->tallies, (struct tally){ 0 });
	}

	struct slot *slot = &model->layout.slots.at[number];
	struct tally *tally = &model->tallies.at[number];
	bool sound = (offered->rate || !offered->fault) && offered->fault < FAULT_BELOW_MIN_RATE;

	EACH(gid, offered->gids)
		leads |= leads_to_a_peer(routes, port, gid);
	if (offered->to_gpus.n > slot->port->to_gpus.n)
		slot->port = offered;
	slot->rate = MAX(slot->rate, offered->rate);
	slot->present++;
	tally->linked += has_link(offered);
	tally->sound += sound;
	tally->leading += sound && leads;
	tally->addressed += offered->gids.n > 0;
	tally->was_cabled += offered->was_cabled;
	for (enum front_end use = FRONT_END_DEFAULT_ROUTE; use <= offered->front_end_card; use++)
		tally->front_end_card[use]++;
	model->layout.gpus = MAX(model->layout.gpus, offered->to_gpus.n);
	return number;
}

/* Whether the ports like this one are meant to have no address, so that one here is a stray. */
static bool among_link_local(const struct model *model, const struct slot *slot)
{
	bool some = false;

	EACH(other, model->layout.slots) {
		const struct tally *tally = &model->tallies.at[other - model->layout.slots.at];

		if (!same_hardware(other->port, slot->port) || other->rate != slot->rate)
			continue;
		if (tally->leading)
			return false;
		some |= !tally->addressed;
	}
	return some;
}

static enum slot_state state_of(const struct model *model, const struct slot *slot, size_t nodes)
{
	const struct tally *tally = &model->tallies.at[slot - model->layout.slots.at];

	if (tally->leading)
		return SLOT_LIVE;
	if (!tally->linked)
		return tally->was_cabled * 2 >= slot->present ? SLOT_LOST : SLOT_IDLE;
	if (tally->sound && tally->addressed < slot->present && among_link_local(model, slot))
		return SLOT_LINK_LOCAL;
	/* Of two nodes, either may be the odd one out: the other has lost its address, or the card.
	 */
	if (tally->sound && tally->addressed == 1 && nodes == 2 && model->layout.nodes.n == 2)
		return slot->present == 2 ? SLOT_LIVE : SLOT_LOST;
	return SLOT_USELESS;
}

static struct layout finish(const struct model *model, size_t nodes)
{
	EACH(slot, model->layout.slots) {
		const struct tally *tally = &model->tallies.at[slot - model->layout.slots.at];

		slot->state = state_of(model, slot, nodes);
		slot->switch_gpus = gpus_within(slot->port, DISTANCE_SWITCHES);
		slot->usual = slot->present * 2 >= model->layout.nodes.n;
		for (enum front_end use = FRONT_END_DEFAULT_ROUTE; use <= FRONT_END_SLURM; use++)
			if (tally->front_end_card[use] * 2 > slot->present)
				slot->front_end_card = use;
	}
	return model->layout;
}

static int fullest_first(const void *left, const void *right)
{
	const struct step_node *a = *(const struct step_node *const *)left;
	const struct step_node *b = *(const struct step_node *const *)right;
	int order = ORDER(b->ports.n, a->ports.n);

	return order ? order : ORDER(a->number, b->number);
}

struct layouts layouts_of(const struct step_ports *ports, const struct routes *routes)
{
	size_t *slots = NEW_N(size_t, ports->ids);
	VEC(const struct step_node *) nodes = { 0 };
	VEC(struct model) models = { 0 };
	struct layouts layouts = { 0 };

	EACH(node, ports->nodes)
		if (node->ports.n)
			PUSH(nodes, node);
	SORT(nodes, fullest_first);
	EACH(node, nodes) {
		size_t compared = MIN(models.n, MODELS_COMPARED);
		size_t own = 0;

		while (own < compared && !is_of_model(&models.at[own], *node))
			own++;
		if (own == compared) {
			own = models.n;
			PUSH(models, (struct model){ .layout.slot_of = slots });
		}
		PUSH(models.at[own].layout.nodes, *node);
		EACH(port, (*node)->ports)
			slots[port->id] = add_port(&models.at[own], routes, *node, port);
	}
	EACH(model, models)
		PUSH(layouts, finish(model, ports->nodes.n));
	return layouts;
}
