// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that tells a model's rails from its other ports, by the rules of docs/choice.md. */
#include "decide/rails/layout.h"

#define FEW_CARDS 4 /* so many GPUs for each card */
#define ON_A_SWITCH "it shares a PCI switch with a GPU"

static bool is_rail(const struct slot *slot)
{
	return slot->verdict.role == ROLE_COMPUTE;
}

/* Whether it has the rails' link layer and driver, and is on no card of the front end. */
static bool could_be_a_rail(const struct layout *layout, const struct slot *slot)
{
	return !slot->front_end_card && same_hardware(slot->port, layout->rails.example->port);
}

/* Twelve ports are no even set for four GPUs if they are on three cards. */
static bool is_even(const struct layout *layout, struct slot_count count)
{
	return divides_evenly(count.ports, layout->gpus) &&
	       (count.ports <= layout->gpus || divides_evenly(count.cards, layout->gpus));
}

/* Whether there is one port for each GPU, or several. */
static bool is_full(const struct layout *layout, size_t ports)
{
	return ports % MAX(layout->gpus, 1) == 0;
}

/* Whether some GPU has none of these on its PCI switch. */
static bool has_gpus_beyond(const struct layout *layout, struct slot_count count)
{
	return (size_t)__builtin_popcountll(count.switch_gpus) < layout->gpus;
}

/* Whether it is the only rail, working or not, on the PCI switch of some GPU. */
static bool serves_a_gpu_alone(const struct layout *layout, const struct slot *slot)
{
	uint64_t gpus = slot->switch_gpus;

	EACH(other, layout->slots)
		if (gpus && other != slot && !other->front_end_card && is_rail(other))
			gpus &= ~other->switch_gpus;
	return gpus;
}

static void by_kind(const struct layout *layout)
{
	const struct slot *example = layout->rails.example;
	const char *kind =
		fmt("its model's rails are %s%s, driven by %s",
		    link_layer_name(example->port->link_layer),
		    example->rate ? fmt(" at %d Gb/s", example->rate) : "", example->port->driver);

	EACH(slot, layout->slots)
		slot->verdict =
			is_of_rails_kind(layout, slot) ?
				as(ROLE_COMPUTE, "it is of the kind that serves the GPUs best") :
				as(ROLE_STORAGE, kind);
}

/*
 * Where some rails share a PCI switch with a GPU, a port that shares none is storage. That is wrong
 * if its NUMA node has no other rail. It is likely wrong if some GPUs' switches are empty, and the
 * cards on the others are very few, or make an even set only with those on root ports.
 */
static void by_distance(const struct layout *layout)
{
	struct slot_count near = { 0 };
	struct slot_count far = { 0 };
	uint64_t local = 0;

	EACH(slot, layout->slots) {
		if (slot->switch_gpus && (is_rail(slot) || is_lost_fabric_port(slot)))
			local |= gpus_within(slot->port, DISTANCE_NUMA);
		if (slot->switch_gpus && (is_rail(slot) || could_be_a_rail(layout, slot)))
			count_slot(&near, slot);
		else if (is_rail(slot) && !slot->front_end_card)
			count_slot(&far, slot);
	}

	bool complete =
		near.ports + far.ports == layout->gpus && near.cards + far.cards == layout->gpus;
	EACH(slot, layout->slots) {
		uint64_t gpus = gpus_within(slot->port, DISTANCE_NUMA);
		bool needed = complete ? has_gpus_beyond(layout, near) :
					 near.cards * FEW_CARDS <= layout->gpus &&
						 gpus & ~near.switch_gpus;

		if (!layout->rails.count.switch_gpus || !is_rail(slot))
			continue;
		if (slot->switch_gpus)
			slot->verdict.reason = ON_A_SWITCH;
		else if (gpus & ~local)
			slot->verdict.reason =
				"its model has no rail on a GPU's switch in this NUMA node";
		else if (needed && !slot->front_end_card && slot->state < SLOT_USELESS)
			slot->verdict = (struct verdict){
				ROLE_COMPUTE, "its model has too few rails on the GPUs' switches",
				.doubtful = true
			};
		else
			slot->verdict =
				as(ROLE_STORAGE,
				   "it is on no GPU's PCI switch, where its model has rails");
	}
}

/* One of the rails that reach just the same subnets, if two thirds of a node's do. Else NULL. */
static const struct step_port *routed_rail(const struct layout *layout,
					   const struct step_node *node)
{
	EACH(port, node->ports) {
		uint64_t targets = targets_reached(port);
		size_t same = 0;
		size_t all = 0;

		if (!targets || !is_rail(slot_of(layout, port)) || port->offered->front_end)
			continue;
		EACH(other, node->ports) {
			const struct slot *slot = slot_of(layout, other);

			if (slot->front_end_card || !is_rail(slot) || !has_link(other->offered))
				continue;
			all++;
			same += targets_reached(other) == targets;
		}
		if (same > 1 && same * 3 >= all * 2)
			return port;
	}
	return NULL;
}

/* A default route leads anywhere, so the way back from the rails counts too. */
static bool is_apart(const struct step_node *node, const struct step_port *port,
		     const struct step_port *rail_port)
{
	uint64_t rails = targets_reached(rail_port);
	bool unreached = port->offered->gids.n > 0;

	EACH(to, port->gids)
		EACH(from, rail_port->gids)
			unreached &= gid_reaches(node, from, to->address) == EVIDENCE_NO;
	return unreached || __builtin_popcountll(rails & targets_reached(port)) * 2 <=
				    __builtin_popcountll(rails);
}

/* Where the rails are routed to each other, a port that no node joins to them is none of them. */
static void by_routes(const struct layout *layout)
{
	EACH(node, layout->nodes) {
		const struct step_port *routed = routed_rail(layout, *node);

		EACH(port, (*node)->ports) {
			bool *own = &layout->slots.at[port->slot].joined;

			*own = *own || (has_link(port->offered) &&
					!(routed && is_apart(*node, port, routed)));
		}
	}
	EACH(slot, layout->slots)
		if (is_rail(slot) && slot->state != SLOT_LOST && !slot->joined &&
		    (slot->port->front_end || !serves_a_gpu_alone(layout, slot)))
			slot->verdict = as(ROLE_STORAGE, "no route joins it to the rails");
}

static bool shares_a_rails_subnet(const struct layout *layout, const struct slot *slot)
{
	EACH(other, layout->slots)
		if (is_rail(other) && !other->front_end_card)
			EACH(gid, slot->port->gids)
				EACH(others, other->port->gids)
					if (address_within(gid->address, others->address))
						return true;
	return false;
}

/* Slurm or the default route may well use a rail. Its card is no rail only if it is one too many.
 */
static void by_front_end(const struct layout *layout, enum front_end least)
{
	VEC(struct slot *) suspects = { 0 };
	struct slot_count all = { 0 };
	struct slot_count others = { 0 };

	EACH(slot, layout->slots) {
		if (!is_rail(slot))
			continue;
		count_slot(&all, slot);
		if (slot->front_end_card >= least && !serves_a_gpu_alone(layout, slot) &&
		    !shares_a_rails_subnet(layout, slot))
			PUSH(suspects, slot);
		else
			count_slot(&others, slot);
	}

	size_t enough = MAX(layout->gpus, 2);
	bool even_on_roce =
		is_even(layout, others) && layout->rails.example->port->link_layer == LINK_ROCE;
	bool surplus = (is_even(layout, others) && others.ports >= enough) ||
		       (!is_even(layout, all) && (even_on_roce || others.cards >= enough));
	EACH(slot, suspects)
		if (surplus && others.cards * 2 >= all.cards)
			(*slot)->verdict =
				as(ROLE_STORAGE, "its card carries Slurm or the default route");
		else
			(*slot)->verdict.doubtful |= even_on_roce;
}

static struct slot_count count_rails(const struct layout *layout, enum slot_state worst)
{
	struct slot_count count = { 0 };

	EACH(slot, layout->slots)
		if (is_rail(slot) && slot->state <= worst)
			count_slot(&count, slot);
	return count;
}

/* Ports that were meant to work are missed, unless they would only spoil a full set. */
static void by_surplus(const struct layout *layout)
{
	struct slot_count working = count_rails(layout, SLOT_LINK_LOCAL);

	if (!is_full(layout, working.ports) ||
	    is_full(layout, count_rails(layout, SLOT_LOST).ports))
		return;
	EACH(slot, layout->slots)
		if (slot->state == SLOT_LOST && !(slot->switch_gpus & ~working.switch_gpus))
			slot->verdict = as(ROLE_UNUSED, "the rails are complete without it");
}

/* How much a kind looks like rails that are at fault on every node, up to 1. */
static double likeness(const struct layout *layout, const struct slot *slot)
{
	int rate = layout->rails.example->rate;

	if (!slot->rate || !rate)
		return is_first_of_card(slot) ? 1 : 0.5;
	return (double)MIN(slot->rate, rate) / MAX(slot->rate, rate);
}

/* Where some GPUs have a rail on their switch and others have none, only theirs are candidates. */
static bool fills_a_gap(const struct layout *layout, struct slot_count rails,
			const struct slot *slot)
{
	if (is_rail(slot) || !could_be_a_rail(layout, slot) || !slot->usual)
		return false;
	if (!rails.switch_gpus)
		return !slot->switch_gpus && likeness(layout, slot) >= 0.5;
	return slot->switch_gpus &
	       (has_gpus_beyond(layout, rails) ? ~rails.switch_gpus : UINT64_MAX);
}

/*
 * Where the rails do not divide evenly among the GPUs, the ports of another kind that complete the
 * set are rails too: slow, down or without an address on every node. Less than one for each GPU
 * may be chance, unless they are on GPUs' switches, or are whole cards that are down.
 */
static void by_count(const struct layout *layout)
{
	struct slot_count rails = count_rails(layout, SLOT_IDLE);
	const struct kind *best = NULL;

	if (divides_evenly(rails.ports, layout->gpus))
		return;
	EACH(kind, layout->kinds) {
		const struct slot *example = kind->example;
		size_t total = rails.ports;

		EACH(slot, kind->slots)
			total += fills_a_gap(layout, rails, *slot);
		if (!is_of_rails_kind(layout, example) && divides_evenly(total, layout->gpus) &&
		    (is_full(layout, total) || rails.switch_gpus ||
		     (example->state == SLOT_IDLE && is_first_of_card(example))) &&
		    (!best || likeness(layout, example) > likeness(layout, best->example)))
			best = kind;
	}
	if (best)
		EACH(slot, best->slots)
			if (fills_a_gap(layout, rails, *slot))
				(*slot)->verdict = as(
					ROLE_COMPUTE,
					"without it, its model's rails do not divide evenly among the GPUs");
}

/* A port that is out holds the place of a GPU's rail, so that the rails of two models line up. */
static void by_empty_switch(const struct layout *layout)
{
	uint64_t served = count_rails(layout, SLOT_IDLE).switch_gpus;

	EACH(slot, layout->slots)
		if (served && slot->switch_gpus & ~served && slot->state >= SLOT_USELESS &&
		    could_be_a_rail(layout, slot) &&
		    (!slot->rate || slot->rate == layout->rails.example->rate))
			slot->verdict = (struct verdict){ ROLE_COMPUTE, ON_A_SWITCH,
							  .spare = slot->state == SLOT_IDLE };
}

/* Where the rails are out they stay rails, to say what is wrong. If no port works, any may be one.
 */
static void with_rails_out(const struct layout *layout, bool any)
{
	const struct slot *example = layout->rails.example;

	EACH(slot, layout->slots) {
		bool rail = any || (example && slot->state >= SLOT_USELESS &&
				    could_be_a_rail(layout, slot) &&
				    (slot->switch_gpus || !example->switch_gpus));

		slot->verdict = rail ? as(ROLE_COMPUTE,
					  "it may be a rail, and no rail of its model works") :
				       as(ROLE_STORAGE, "it is no stand-in for the step's rails");
		slot->verdict.spare = slot->state == SLOT_IDLE;
	}
}

static void apply_rules(const struct layout *layout, enum link_layer link_layer)
{
	if (!layout->rails.example || layout->rails.example->state >= SLOT_USELESS) {
		with_rails_out(layout, link_layer == LINK_OTHER);
		return;
	}
	by_kind(layout);
	by_distance(layout);
	by_routes(layout);
	by_front_end(layout, FRONT_END_DEFAULT_ROUTE);
	by_front_end(layout, FRONT_END_SLURM);
	by_surplus(layout);
	by_count(layout);
	by_empty_switch(layout);
}

/* A port gets its slot's role, with a reason that is true of its own node. */
static struct verdict verdict_on(const struct offered_port *port, const struct slot *slot)
{
	struct verdict verdict = slot->verdict;
	bool rail = verdict.role == ROLE_COMPUTE;

	if (!rail && port->front_end && port->link_layer == LINK_ROCE)
		return as(ROLE_FRONT_END, "it carries Slurm or the default route");
	if (!rail && slot->state != SLOT_LIVE && port->fault)
		return as(ROLE_UNUSED, fmt("it %s", fault_words(port->fault)));
	if (!rail && slot->state != SLOT_LIVE)
		return port->gids.n ? as(ROLE_STORAGE, "it leads to no other node") :
				      as(ROLE_UNUSED, "it has no IP address");
	if (port->rate != slot->rate || !port->front_end_card != !slot->front_end_card ||
	    !gpus_within(port, DISTANCE_SWITCHES) != !slot->switch_gpus)
		verdict.reason = rail ? "its model has a rail in this place" :
					"its model has no rail in this place";
	return verdict;
}

/* The admin may name rails of several speeds. Only one that is slower than its peers is at fault.
 */
static struct verdict as_named(const struct layout *layout, const struct slot *slot,
			       const struct offered_port *port)
{
	return (struct verdict){ ROLE_COMPUTE, "the policy's hcas names it",
				 .may_be_slow = port->rate == slot->rate &&
						slot->present == layout->nodes.n };
}

void classify(struct rail_table *table)
{
	struct layouts layouts = layouts_of(table);

	table->link_layer = choose_kinds(layouts);
	EACH(layout, layouts) {
		apply_rules(layout, table->link_layer);
		EACH(node, layout->nodes)
			EACH(port, (*node)->ports) {
				const struct offered_port *own = port->offered;
				const struct slot *slot = slot_of(layout, port);

				/* NCCL fails where it pairs ports of two link layers. */
				port->verdict =
					own->named && (!table->link_layer ||
						       own->link_layer == table->link_layer) ?
						as_named(layout, slot, own) :
						verdict_on(own, slot);
			}
	}
	EACH(node, table->nodes) {
		EACH(port, node->ports)
			if (port->verdict.role != ROLE_COMPUTE)
				PUSH(node->others, *port);
		KEEP(port, node->ports, port->verdict.role == ROLE_COMPUTE);
	}
}
