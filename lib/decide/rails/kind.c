// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A kind is worth its bandwidth. That counts up to twice where the GPUs have such ports on their
 * own PCI switches, and a third on the Ethernet card that carries Slurm or the default route.
 */
#include "decide/rails/kind.h"

#include <string.h>
#include <sys/param.h>

#define FRONT_END_DISCOUNT 3
#define MANY_GPUS 4

static bool alike(const struct slot *a, const struct slot *b)
{
	return same_hardware(a->port, b->port) && a->rate == b->rate && a->state == b->state;
}

/*
 * Ports with only link-local GIDs are mostly spares. They count if there is one for each of many
 * GPUs, or if no port with an address is as near the GPUs on most nodes.
 */
static bool could_be_a_rail(const struct layout *layout, const struct slot *slot)
{
	bool rival = false;
	size_t count = 0;

	if (slot->state != SLOT_LINK_LOCAL)
		return slot->state == SLOT_LIVE;
	EACH(other, layout->slots) {
		count += alike(slot, other);
		rival |= other->state == SLOT_LIVE && other->present * 2 > layout->nodes.n &&
			 (other->switch_gpus || !slot->switch_gpus);
	}
	return !rival || count >= MAX(layout->gpus, MANY_GPUS);
}

static struct kind kind_of(const struct layout *layout, const struct slot *example)
{
	struct kind kind = { .example = example, .front_end = true };

	EACH(slot, layout->slots) {
		if (!alike(slot, example))
			continue;

		bool discounted = slot->front_end_card && slot->port->link_layer == LINK_ROCE;
		kind.slots++;
		kind.switch_gpus |= slot->switch_gpus;
		kind.front_end &= discounted;
		kind.worth += (double)slot->present * MAX(slot->rate, 1) *
			      (discounted ? 1 : FRONT_END_DISCOUNT);
	}
	/* A dead leaf must not make the front end worth more than the rails that are left. */
	size_t counted = kind.slots;
	EACH(slot, layout->slots)
		if (!kind.front_end && counted < layout->gpus && is_down_fabric_port(slot) &&
		    same_hardware(slot->port, example->port) &&
		    !slot->switch_gpus == !kind.switch_gpus) {
			counted++;
			kind.worth += (double)slot->present * example->rate * FRONT_END_DISCOUNT;
		}
	if (layout->gpus)
		kind.worth *= 1 + __builtin_popcountll(kind.switch_gpus) / (double)layout->gpus;
	return kind;
}

static bool is_better(const struct kind *a, const struct kind *b)
{
	if (!a->example || !b->example)
		return a->example;

	int order = ORDER(a->worth, b->worth);
	if (!order)
		order = ORDER(a->example->rate, b->example->rate);
	return order ? order > 0 : strcmp(a->example->port->driver, b->example->port->driver) < 0;
}

struct kind best_kind(const struct layout *layout, enum link_layer link_layer)
{
	struct kind best = { 0 };

	EACH(slot, layout->slots) {
		if (slot->port->link_layer != link_layer || !could_be_a_rail(layout, slot))
			continue;

		struct kind kind = kind_of(layout, slot);
		if (is_better(&kind, &best))
			best = kind;
	}
	return best;
}

static struct kind best_of_all_models(struct layouts layouts, enum link_layer link_layer)
{
	struct kind best = { 0 };
	double worth = 0;

	EACH(layout, layouts) {
		struct kind kind = best_kind(layout, link_layer);

		worth += kind.worth;
		if (is_better(&kind, &best))
			best = kind;
	}
	best.worth = worth;
	return best;
}

struct kind step_kind(struct layouts layouts)
{
	struct kind infiniband = best_of_all_models(layouts, LINK_INFINIBAND);
	struct kind roce = best_of_all_models(layouts, LINK_ROCE);

	return is_better(&roce, &infiniband) ? roce : infiniband;
}

/*
 * Nodes of two generations may share a layout, and then a slot's highest rate changes with one dead
 * port or one new card. It is still of the kind if it runs like the node's other rails on half the
 * nodes, and slower on none.
 */
static bool runs_like_the_rails(const struct layout *layout, const struct kind *kind,
				const struct slot *slot)
{
	size_t alike_on = 0;

	EACH(node, layout->nodes) {
		int rails_rate = 0;
		int rate = 0;

		EACH(port, (*node)->ports) {
			const struct slot *own = &layout->slots.at[layout->slot_of[port->id]];

			if (own == slot)
				rate = port->offered->rate;
			else if (alike(own, kind->example))
				rails_rate = MAX(rails_rate, port->offered->rate);
		}
		if (rate && rate < rails_rate)
			return false;
		alike_on += rate && rate == rails_rate;
	}
	return alike_on && alike_on * 2 >= slot->linked;
}

bool is_of_kind(const struct layout *layout, const struct kind *kind, const struct slot *slot)
{
	return kind->example && slot->state == kind->example->state &&
	       same_hardware(slot->port, kind->example->port) &&
	       (slot->rate == kind->example->rate || runs_like_the_rails(layout, kind, slot));
}
