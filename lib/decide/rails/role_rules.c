// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/rails/role_rules.h"

#include <string.h>
#include <sys/param.h>

struct verdict *verdict_on(struct model_roles model, const struct slot *slot)
{
	return &model.verdicts[slot - model.layout->slots.at];
}

static bool is_rail(struct model_roles model, const struct slot *slot)
{
	return verdict_on(model, slot)->role == ROLE_COMPUTE;
}

static struct model_roles copy_of(struct model_roles model)
{
	size_t count = model.layout->slots.n;

	model.verdicts = memcpy(NEW_N(struct verdict, count), model.verdicts,
				count * sizeof(struct verdict));
	return model;
}

struct verdict as_no_rail(const struct slot *slot, const char *reason)
{
	if (slot->front_end && slot->port->link_layer == LINK_ROCE)
		return (struct verdict){ ROLE_FRONT_END, "it carries Slurm or the default route",
					 false };
	if (slot->state == SLOT_DOWN)
		return (struct verdict){ ROLE_UNUSED, fmt("it %s", fault_words(slot->port->fault)),
					 false };
	if (slot->state == SLOT_LINK_LOCAL)
		return (struct verdict){ ROLE_UNUSED, "it has no IP address", false };
	return (struct verdict){ ROLE_STORAGE,
				 slot->state == SLOT_LIVE ? reason : "it leads to no other node",
				 false };
}

struct verdict as_rail(const char *reason)
{
	return (struct verdict){ .role = ROLE_COMPUTE, .reason = reason };
}

struct model_roles by_kind(const struct layout *layout, const struct kind *kind,
			   const struct slot *usual)
{
	struct model_roles model = { layout, NEW_N(struct verdict, layout->slots.n) };
	const char *other =
		fmt("the rails are %s at %d Gb/s, driven by %s",
		    link_layer_name(usual->port->link_layer), usual->rate, usual->port->driver);

	EACH(slot, layout->slots)
		*verdict_on(model, slot) =
			is_of_kind(layout, kind, slot) ?
				as_rail("it is of the kind with the most bandwidth") :
				as_no_rail(slot, other);
	return model;
}

/* Where some rails share a PCI switch with a GPU, another must be nearer to some GPU than they. */
struct model_roles by_distance(struct model_roles before)
{
	struct model_roles model = copy_of(before);
	uint64_t local_gpus = 0;

	EACH(slot, model.layout->slots)
		if (is_rail(before, slot) && slot->switch_gpus)
			local_gpus |= gpus_within(slot->port, DISTANCE_NUMA);
	EACH(slot, model.layout->slots)
		if (local_gpus && is_down_fabric_port(slot) && slot->switch_gpus)
			local_gpus |= gpus_within(slot->port, DISTANCE_NUMA);
	EACH(slot, model.layout->slots) {
		if (!is_rail(before, slot) || !local_gpus)
			continue;
		if (slot->switch_gpus)
			*verdict_on(model, slot) = as_rail("it is a GPU's nearest port");
		else if (gpus_within(slot->port, DISTANCE_NUMA) & ~local_gpus)
			*verdict_on(model, slot) =
				as_rail("it is the nearest on a GPU's NUMA node");
		else
			*verdict_on(model, slot) = as_no_rail(slot, "every GPU has a nearer port");
	}
	return model;
}

/* A port that is down keeps its address, which tells it from one that was never cabled. */
static bool is_down_rail(const struct slot *slot, const struct slot *like)
{
	return slot->state == SLOT_DOWN && slot->addressed && same_hardware(slot->port, like->port);
}

/* Whether it is the only rail, working or not, on the PCI switch of some GPU. */
static bool serves_a_gpu_alone(struct model_roles model, const struct slot *slot)
{
	uint64_t gpus = slot->switch_gpus;

	EACH(other, model.layout->slots)
		if (other != slot && !other->front_end_card &&
		    (is_rail(model, other) || is_down_rail(other, slot)))
			gpus &= ~other->switch_gpus;
	return gpus;
}

const struct slot *slot_of_port(struct model_roles model, const struct step_port *port)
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
static const struct step_port *routed_rail(struct model_roles model, const struct routes *routes,
					   const struct step_node *node)
{
	EACH(port, node->ports) {
		uint64_t targets = targets_reached(routes, port);
		size_t same = 0;
		size_t all = 0;

		if (!targets || !is_rail(model, slot_of_port(model, port)) ||
		    port->offered->front_end)
			continue;
		EACH(other, node->ports) {
			const struct slot *slot = slot_of_port(model, other);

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
struct model_roles by_routes(struct model_roles before, const struct routes *routes)
{
	struct model_roles model = copy_of(before);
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
			*verdict_on(model, slot) =
				as_no_rail(slot, "no route joins it to the rails");
	return model;
}

static bool shares_a_rails_subnet(struct model_roles model, const struct slot *slot)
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
struct model_roles by_front_end(struct model_roles before)
{
	const struct layout *layout = before.layout;
	struct model_roles model = copy_of(before);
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
				as_no_rail(slot, "its card carries Slurm or the default route");
		else
			verdict_on(model, slot)->doubtful = evener;
	}
	return model;
}

static bool could_be_missed(struct model_roles model, const struct kind *kind,
			    const struct slot *slot)
{
	return !is_rail(model, slot) && slot->state != SLOT_LIVE &&
	       slot->state != SLOT_LINK_LOCAL && !slot->front_end_card &&
	       same_hardware(slot->port, kind->example->port) &&
	       (!slot->rate || slot->rate == kind->example->rate);
}

/* A port that works nowhere is a rail if a GPU's switch has no other, or it completes the set. */
struct model_roles with_missed_rails(struct model_roles before, const struct kind *kind)
{
	const struct layout *layout = before.layout;
	struct model_roles model = copy_of(before);
	uint64_t served = 0;
	size_t rails = 0;
	size_t candidates = 0;
	size_t addressed = 0;

	EACH(slot, layout->slots)
		if (is_rail(before, slot)) {
			served |= slot->switch_gpus;
			rails += slot->present * 2 >= layout->nodes.n;
		}
	EACH(slot, layout->slots)
		if (could_be_missed(before, kind, slot) && !served == !slot->switch_gpus) {
			candidates += is_first_of_card(slot);
			addressed += slot->addressed > 0;
		}

	/* Where some have an address, the others were never cabled. Nor are most second ports. */
	size_t missed = addressed ? addressed : candidates;
	bool completes = divides_evenly(rails, layout->gpus) ?
				 addressed && rails + addressed == layout->gpus :
				 divides_evenly(rails + missed, layout->gpus);
	EACH(slot, layout->slots) {
		if (!could_be_missed(before, kind, slot) || !served != !slot->switch_gpus)
			continue;
		if (slot->switch_gpus & ~served)
			*verdict_on(model, slot) = as_rail("it is a GPU's nearest port");
		else if (completes && (addressed ? slot->addressed : is_first_of_card(slot)))
			*verdict_on(model, slot) =
				as_rail("without it, the rails are too few for the GPUs");
	}
	return model;
}
