// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Roles are given to a model's slots, not to one node's ports. The rails are the ports of the best
 * kind, less those that distance, routes or Slurm's traffic show to be for something else, and with
 * those that ought to work and do not. Each rule takes the set of rails so far, and returns a new
 * one.
 */
#include "decide/rails/classify.h"

#include <string.h>
#include <sys/param.h>

#include "decide/rails/kind.h"

/* A verdict for each of a layout's slots. */
struct model {
	const struct layout *layout;
	struct verdict *verdicts;
};

static struct verdict *verdict_on(struct model model, const struct slot *slot)
{
	return &model.verdicts[slot - model.layout->slots.at];
}

static bool is_rail(struct model model, const struct slot *slot)
{
	return verdict_on(model, slot)->role == ROLE_COMPUTE;
}

static struct model copy_of(struct model model)
{
	size_t count = model.layout->slots.n;

	model.verdicts = memcpy(NEW_N(struct verdict, count), model.verdicts,
				count * sizeof(struct verdict));
	return model;
}

static struct verdict no_rail(const struct slot *slot, const char *reason)
{
	if (slot->front_end && slot->port->link_layer == LINK_ROCE)
		return (struct verdict){ ROLE_FRONT_END, "it carries Slurm or the default route",
					 false };
	if (slot->state == SLOT_DOWN)
		return (struct verdict){ ROLE_UNUSED,
					 slot->rate ? "it is below min-rate, or lacks the pkey" :
						      "it has no link",
					 false };
	if (slot->state == SLOT_LINK_LOCAL)
		return (struct verdict){ ROLE_UNUSED, "it has no IP address", false };
	return (struct verdict){ ROLE_STORAGE,
				 slot->state == SLOT_LIVE ? reason : "it leads to no other node",
				 false };
}

static struct verdict rail(const char *reason)
{
	return (struct verdict){ .role = ROLE_COMPUTE, .reason = reason };
}

static struct model by_kind(const struct layout *layout, const struct kind *kind,
			    const struct slot *usual)
{
	struct model model = { layout, NEW_N(struct verdict, layout->slots.n) };
	const char *other =
		fmt("the rails are %s at %d Gb/s, driven by %s",
		    link_layer_name(usual->port->link_layer), usual->rate, usual->port->driver);

	EACH(slot, layout->slots)
		*verdict_on(model, slot) =
			is_of_kind(layout, kind, slot) ?
				rail("it is of the kind with the most bandwidth") :
				no_rail(slot, other);
	return model;
}

/* Where some rails share a PCI switch with a GPU, another must be nearer to some GPU than they. */
static struct model by_distance(struct model before)
{
	struct model model = copy_of(before);
	uint64_t local_gpus = 0;

	EACH(slot, model.layout->slots)
		if (is_rail(before, slot) && slot->switch_gpus)
			local_gpus |= gpus_within(slot->port, DISTANCE_NUMA);
	EACH(slot, model.layout->slots) {
		if (!is_rail(before, slot) || !local_gpus)
			continue;
		if (slot->switch_gpus)
			*verdict_on(model, slot) = rail("it shares a PCI switch with a GPU");
		else if (gpus_within(slot->port, DISTANCE_NUMA) & ~local_gpus)
			*verdict_on(model, slot) = rail("it is the nearest on a GPU's NUMA node");
		else
			*verdict_on(model, slot) = no_rail(slot, "every GPU has a nearer port");
	}
	return model;
}

/* A port that is down keeps its address, which tells it from one that was never cabled. */
static bool is_down_rail(const struct slot *slot, const struct slot *like)
{
	return slot->state == SLOT_DOWN && slot->addressed && same_hardware(slot->port, like->port);
}

/* Whether it is the only rail, working or not, on the PCI switch of some GPU. */
static bool serves_a_gpu_alone(struct model model, const struct slot *slot)
{
	uint64_t gpus = slot->switch_gpus;

	EACH(other, model.layout->slots)
		if (other != slot && !other->front_end_card &&
		    (is_rail(model, other) || is_down_rail(other, slot)))
			gpus &= ~other->switch_gpus;
	return gpus;
}

static const struct slot *slot_of(struct model model, const struct step_port *port)
{
	return &model.layout->slots.at[model.layout->slot_of[port->id]];
}

static uint64_t targets_reached(const struct routes *routes, const struct step_port *port)
{
	uint64_t targets = 0;

	EACH(gid, port->offered->gids)
		targets |= routes_of(routes, port, gid)->reached;
	return targets;
}

/* One of the rails that reach just the same subnets, if two thirds of a node's do. Else NULL. */
static const struct step_port *routed_rail(struct model model, const struct routes *routes,
					   const struct step_node *node)
{
	EACH(port, node->ports) {
		uint64_t targets = targets_reached(routes, port);
		size_t same = 0;
		size_t all = 0;

		if (!targets || !is_rail(model, slot_of(model, port)) || port->offered->front_end)
			continue;
		EACH(other, node->ports) {
			const struct slot *slot = slot_of(model, other);

			if (slot->front_end_card || !is_rail(model, slot))
				continue;
			all++;
			same += targets_reached(routes, other) == targets;
		}
		if (same > 1 && same * 3 >= all * 2)
			return port;
	}
	return NULL;
}

/* A default route leads anywhere, so the way back from the rails counts too. */
static bool is_apart(const struct routes *routes, const struct step_node *node,
		     const struct step_port *port, const struct step_port *rail_port)
{
	uint64_t rails = targets_reached(routes, rail_port);
	bool unreached = port->offered->gids.n > 0;

	EACH(to, port->offered->gids)
		EACH(from, rail_port->offered->gids)
			unreached &= gid_reaches(routes, node, rail_port, from, to->address) ==
				     EVIDENCE_NO;
	return unreached || __builtin_popcountll(rails & targets_reached(routes, port)) * 2 <=
				    __builtin_popcountll(rails);
}

/* Where the rails are routed to each other, a port that no node joins to them is not one of them.
 */
static struct model by_routes(struct model before, const struct routes *routes)
{
	struct model model = copy_of(before);
	size_t *apart = NEW_N(size_t, model.layout->slots.n);

	EACH(node, model.layout->nodes) {
		const struct step_port *routed = routed_rail(before, routes, *node);

		EACH(port, (*node)->ports)
			apart[model.layout->slot_of[port->id]] +=
				routed && port->offered->rate &&
				is_apart(routes, *node, port, routed);
	}
	EACH(slot, model.layout->slots)
		if (is_rail(before, slot) && slot->linked &&
		    apart[slot - model.layout->slots.at] == slot->linked &&
		    (slot->front_end || !serves_a_gpu_alone(before, slot)))
			*verdict_on(model, slot) = no_rail(slot, "no route joins it to the rails");
	return model;
}

bool divides_evenly(size_t rails, size_t gpus)
{
	return rails && (!gpus || rails % gpus == 0 || gpus % rails == 0);
}

static bool shares_a_rails_subnet(struct model model, const struct slot *slot)
{
	EACH(other, model.layout->slots)
		if (is_rail(model, other) && !other->front_end_card)
			EACH(gid, slot->port->gids)
				EACH(others, other->port->gids)
					if (address_within(gid->address, others->address))
						return true;
	return false;
}

/* Slurm may well run over a rail. Its card is the front end only if the others make a full set. */
static struct model by_front_end(struct model before)
{
	const struct layout *layout = before.layout;
	struct model model = copy_of(before);
	size_t all = 0;
	size_t others = 0;
	size_t down = 0;

	EACH(slot, layout->slots) {
		all += is_rail(before, slot);
		others += is_rail(before, slot) && !slot->front_end_card;
		down += slot->state == SLOT_DOWN && slot->addressed && !slot->front_end_card;
	}

	bool even = divides_evenly(all, layout->gpus);
	bool full_set = others + down >= MAX(layout->gpus, 2) &&
			(divides_evenly(others, layout->gpus) ||
			 divides_evenly(others + down, layout->gpus) || !even);
	EACH(slot, layout->slots) {
		if (!others || !is_rail(before, slot) || !slot->front_end_card ||
		    serves_a_gpu_alone(before, slot) || shares_a_rails_subnet(before, slot))
			continue;

		bool roce = slot->port->link_layer == LINK_ROCE;
		bool evener = roce && divides_evenly(others, layout->gpus);
		if (full_set || (evener && !even))
			*verdict_on(model, slot) =
				no_rail(slot, "its card carries Slurm or the default route");
		else
			verdict_on(model, slot)->doubtful = evener;
	}
	return model;
}

/* A port that works nowhere is a rail if a GPU's switch has no other, or the rest are too few. */
static struct model with_missed_rails(struct model before, const struct kind *kind)
{
	const struct layout *layout = before.layout;
	struct model model = copy_of(before);
	uint64_t served = 0;
	size_t rails = 0;

	EACH(slot, layout->slots)
		if (is_rail(before, slot)) {
			served |= slot->switch_gpus;
			rails += slot->present * 2 >= layout->nodes.n;
		}
	EACH(slot, layout->slots) {
		if (is_rail(before, slot) || slot->state == SLOT_LIVE ||
		    slot->state == SLOT_LINK_LOCAL || slot->front_end_card ||
		    !same_hardware(slot->port, kind->example->port) ||
		    (slot->rate && slot->rate != kind->example->rate))
			continue;
		if (served && slot->switch_gpus & ~served)
			*verdict_on(model, slot) = rail("it shares a PCI switch with a GPU");
		else if (!served && !divides_evenly(rails, layout->gpus))
			*verdict_on(model, slot) =
				rail("without it, the rails are too few for the GPUs");
	}
	return model;
}

static bool is_out(const struct slot *slot)
{
	return slot->state != SLOT_LIVE && slot->state != SLOT_LINK_LOCAL && !slot->front_end_card;
}

/* The cards that are out and are like this one. A card's first function ends in ".0". */
static size_t cards_out_like(const struct layout *layout, const struct slot *slot)
{
	size_t cards = 0;

	EACH(other, layout->slots) {
		const char *function = strrchr(other->port->pci, '.');

		cards += is_out(other) && same_hardware(slot->port, other->port) &&
			 !slot->switch_gpus == !other->switch_gpus && other->port->number == 1 &&
			 text_equal(function, ".0");
	}
	return cards;
}

/* A model whose rails are all out must not promote what is left. */
static bool is_rail_that_is_out(const struct layout *layout, const struct slot *slot,
				const struct kind *left, const struct kind *usual)
{
	bool usual_layer = slot->port->link_layer == usual->example->port->link_layer;

	if (!is_out(slot) || left->switch_gpus)
		return false;
	if (!left->example)
		return usual_layer;

	size_t cards = cards_out_like(layout, slot);
	if (left->front_end && cards >= MAX(layout->gpus, 2))
		return true;
	return cards > left->slots &&
	       (slot->switch_gpus || (usual_layer && left->example->rate < usual->example->rate));
}

static struct model with_rails_out(const struct layout *layout, const struct slot *example)
{
	struct model model = { layout, NEW_N(struct verdict, layout->slots.n) };

	EACH(slot, layout->slots)
		*verdict_on(model, slot) =
			is_out(slot) && same_hardware(slot->port, example->port) &&
					(slot->switch_gpus || !example->switch_gpus) ?
				rail("it is where the rails belong, although none works") :
				no_rail(slot, "it is no stand-in for the rails, which are out");
	return model;
}

static struct model classify_model(const struct layout *layout, const struct kind *usual,
				   const struct routes *routes)
{
	struct kind kind = best_kind(layout, usual->example->port->link_layer);

	EACH(slot, layout->slots)
		if (is_rail_that_is_out(layout, slot, &kind, usual))
			return with_rails_out(layout, slot);

	struct model model = by_kind(layout, &kind, kind.example ? kind.example : usual->example);
	if (!kind.example)
		return model;
	return with_missed_rails(by_front_end(by_routes(by_distance(model), routes)), &kind);
}

/* Where nothing works, the ports stay rails, to say what is wrong with them. */
static struct model without_a_kind(const struct layout *layout)
{
	struct model model = { layout, NEW_N(struct verdict, layout->slots.n) };

	EACH(slot, layout->slots)
		*verdict_on(model, slot) = rail("no port works, so any might be one");
	return by_distance(model);
}

struct roles classify(const struct step_ports *admitted, const struct routes *routes)
{
	struct layouts layouts = layouts_of(admitted, routes);
	struct kind usual = step_kind(layouts);
	struct roles roles = { NEW_N(struct verdict, admitted->ids), *admitted,
			       .link_layer = usual.example ? usual.example->port->link_layer :
							     LINK_OTHER };
	bool *compute = NEW_N(bool, admitted->ids);

	EACH(layout, layouts) {
		struct model model = usual.example ? classify_model(layout, &usual, routes) :
						     without_a_kind(layout);

		EACH(node, layout->nodes)
			EACH(port, (*node)->ports) {
				roles.of[port->id] = *verdict_on(model, slot_of(model, port));
				compute[port->id] = roles.of[port->id].role == ROLE_COMPUTE;
			}
	}
	roles.compute = ports_where(admitted, compute);
	return roles;
}
