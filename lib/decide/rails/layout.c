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

/* What is counted about a slot while the nodes are laid over each other. */
struct tally {
	size_t sound;
	size_t leading;
	size_t front_end;
	size_t front_end_card;
};

struct model {
	struct layout layout;
	struct index places;
	VEC(struct tally) tallies;
};

/* A node with a card missing or added still has most of its ports in the model's places. */
static bool is_of_model(const struct model *model, const struct step_node *node)
{
	size_t alike = 0;

	EACH(port, node->ports) {
		struct pci_place place = pci_place_of(node, port);

		alike += index_find(&model->places, &place, sizeof(place)) < model->places.keys.n;
	}
	return alike * 2 > node->ports.n;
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
	slot->linked += offered->rate > 0;
	slot->addressed += offered->gids.n > 0;
	tally->sound += sound;
	tally->leading += sound && leads;
	tally->front_end += offered->front_end;
	tally->front_end_card += offered->front_end_card;
	model->layout.gpus = MAX(model->layout.gpus, offered->to_gpus.n);
	return number;
}

/* Whether the ports like this one are meant to have no address, so that one here is a stray. */
static bool among_link_local(const struct model *model, const struct slot *slot)
{
	bool some = false;

	EACH(other, model->layout.slots) {
		if (!same_hardware(other->port, slot->port) || other->rate != slot->rate)
			continue;
		if (model->tallies.at[other - model->layout.slots.at].leading)
			return false;
		some |= !other->addressed;
	}
	return some && slot->addressed < slot->present;
}

static enum slot_state state_of(const struct model *model, const struct slot *slot, size_t nodes)
{
	const struct tally *tally = &model->tallies.at[slot - model->layout.slots.at];

	if (!tally->sound)
		return SLOT_DOWN;
	if (among_link_local(model, slot))
		return SLOT_LINK_LOCAL;
	/* Of two nodes, one with an address and one without, either may be the odd one out. */
	if (tally->leading || (nodes == 2 && slot->present == 2 && slot->addressed == 1))
		return SLOT_LIVE;
	return slot->addressed > 1 ? SLOT_UNROUTED : SLOT_LONE;
}

static struct layout finish(const struct model *model, size_t nodes)
{
	EACH(slot, model->layout.slots) {
		const struct tally *tally = &model->tallies.at[slot - model->layout.slots.at];

		slot->state = state_of(model, slot, nodes);
		slot->switch_gpus = gpus_within(slot->port, DISTANCE_SWITCHES);
		slot->front_end = tally->front_end * 2 > slot->present;
		slot->front_end_card = tally->front_end_card * 2 > slot->present;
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
	size_t *slot_of = NEW_N(size_t, ports->ids);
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
			PUSH(models, (struct model){ .layout.slot_of = slot_of });
		}
		PUSH(models.at[own].layout.nodes, *node);
		EACH(port, (*node)->ports)
			slot_of[port->id] = add_port(&models.at[own], routes, *node, port);
	}
	EACH(model, models)
		PUSH(layouts, finish(model, ports->nodes.n));
	return layouts;
}
