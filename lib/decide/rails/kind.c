// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A kind is worth its bandwidth. That counts up to twice as it gives each GPU a port on its PCI
 * switch or a card of its own, and a third on the Ethernet card of the front end.
 */
#include "decide/rails/layout.h"

#define FRONT_END_DISCOUNT 3
#define MANY_GPUS 4 /* with fewer, a card for each may be chance */

/* Ports that are out differ also in where they are, as that says how likely they were rails. */
static bool alike(const struct slot *a, const struct slot *b)
{
	return a->rate == b->rate && a->state == b->state && same_hardware(a->port, b->port) &&
	       (a->state < SLOT_USELESS ||
		(!a->switch_gpus == !b->switch_gpus && !a->front_end_card == !b->front_end_card &&
		 (a->state != SLOT_IDLE || is_first_of_card(a) == is_first_of_card(b))));
}

static bool on_front_end(const struct slot *slot)
{
	return slot->front_end_card && slot->port->link_layer == LINK_ROCE;
}

static bool has_a_card_for_each_gpu(const struct layout *layout, struct slot_count count)
{
	return count.cards >= MAX(layout->gpus, MANY_GPUS);
}

/* A rate that is not known counts as the model's highest, and as half that without a link. */
static double worth_of(const struct layout *layout, const struct kind *kind)
{
	const struct slot *example = kind->example;
	struct slot_count count = kind->count;
	double rate = MAX(example->rate, 1);
	double ports = 0;

	EACH(other, layout->kinds)
		if (!example->rate)
			rate = MAX(rate,
				   other->example->rate / (example->state < SLOT_LOST ? 1 : 2.0));
	EACH(slot, kind->slots)
		ports += (double)(*slot)->present / (on_front_end(*slot) ? FRONT_END_DISCOUNT : 1);
	/* A dead leaf must not make storage worth more than the rails that are left. */
	EACH(other, layout->kinds)
		if (example->state < SLOT_USELESS && !kind->front_end &&
		    is_lost_fabric_port(other->example) &&
		    same_hardware(other->example->port, example->port) &&
		    !other->count.switch_gpus == !kind->count.switch_gpus &&
		    !has_a_card_for_each_gpu(layout, other->count))
			EACH(slot, other->slots)
				if (count.ports < layout->gpus) {
					count_slot(&count, *slot);
					ports += (double)(*slot)->present;
				}

	double served = has_a_card_for_each_gpu(layout, count) ?
				1 :
				__builtin_popcountll(kind->count.switch_gpus) /
					(double)MAX(layout->gpus, 1);
	return ports * rate * (1 + served);
}

static void find_kinds(struct layout *layout)
{
	EACH(slot, layout->slots) {
		size_t own = 0;

		while (own < layout->kinds.n && !alike(layout->kinds.at[own].example, slot))
			own++;
		if (own == layout->kinds.n)
			PUSH(layout->kinds, (struct kind){ .example = slot, .front_end = true });
		PUSH(layout->kinds.at[own].slots, slot);
		count_slot(&layout->kinds.at[own].count, slot);
		layout->kinds.at[own].front_end &= on_front_end(slot);
	}
	EACH(kind, layout->kinds)
		kind->worth = worth_of(layout, kind);
}

/*
 * Ports with only link-local GIDs are mostly spares. They count if there is one for each of many
 * GPUs, or if no port with an address is as near the GPUs on most nodes.
 */
static bool works_as_rails(const struct layout *layout, const struct kind *kind)
{
	bool rival = false;

	if (kind->example->state != SLOT_LINK_LOCAL)
		return kind->example->state == SLOT_LIVE;
	EACH(other, layout->slots)
		rival |= other->state == SLOT_LIVE && other->present * 2 > layout->nodes.n &&
			 (other->switch_gpus || !kind->count.switch_gpus);
	return !rival || kind->count.ports >= MAX(layout->gpus, MANY_GPUS);
}

/* On a tie, fewer ports on a card win, since they share its slot. Then the faster ones do. */
static bool is_better(const struct kind *a, const struct kind *b)
{
	if (!a->example || !b->example)
		return a->example;

	int order = ORDER(a->worth, b->worth);
	if (!order)
		order = ORDER(a->count.cards * b->count.ports, b->count.cards * a->count.ports);
	if (!order)
		order = ORDER(a->example->rate, b->example->rate);
	return order ? order > 0 : strcmp(a->example->port->driver, b->example->port->driver) < 0;
}

static struct kind best_kind(const struct layout *layout, enum link_layer link_layer)
{
	struct kind best = { 0 };

	EACH(kind, layout->kinds)
		if (kind->example->port->link_layer == link_layer && works_as_rails(layout, kind) &&
		    is_better(kind, &best))
			best = *kind;
	return best;
}

/* Whether a kind that is out looks more like the rails than the best that works. */
static bool outranks(const struct layout *layout, const struct kind *out, const struct kind *best)
{
	const struct slot *example = out->example;
	bool full_set = has_a_card_for_each_gpu(layout, out->count);

	if (best->front_end && (full_set || (is_lost_fabric_port(example) && !example->rate)))
		return true;
	return out->worth > best->worth &&
	       (example->switch_gpus ? full_set || !best->count.switch_gpus :
				       full_set && !example->rate);
}

/* It is one that is out, rather than a poor stand-in for that. */
static struct kind rails_kind(const struct layout *layout, enum link_layer link_layer)
{
	struct kind best = best_kind(layout, link_layer);
	struct kind out = { 0 };

	EACH(kind, layout->kinds)
		if (kind->example->state >= SLOT_USELESS && !kind->example->front_end_card &&
		    (best.example ? outranks(layout, kind, &best) :
				    kind->example->port->link_layer == link_layer) &&
		    is_better(kind, &out))
			out = *kind;
	return out.example ? out : best;
}

enum link_layer choose_kinds(struct layouts layouts)
{
	struct kind sums[LINK_ROCE + 1] = { 0 };
	enum link_layer best = LINK_OTHER;

	EACH(layout, layouts) {
		find_kinds(layout);
		for (enum link_layer layer = LINK_INFINIBAND; layer <= LINK_ROCE; layer++) {
			struct kind kind = best_kind(layout, layer);

			kind.worth += sums[layer].worth;
			sums[layer] = kind.example ? kind : sums[layer];
		}
	}
	for (enum link_layer layer = LINK_INFINIBAND; layer <= LINK_ROCE; layer++)
		best = is_better(&sums[layer], &sums[best]) ? layer : best;
	EACH(layout, layouts)
		layout->rails = rails_kind(layout, best);
	return best;
}

/*
 * Nodes of two generations may share a layout, and then a slot's highest rate changes with one dead
 * port or one new card. It is still of the kind if it runs like the node's other rails on half the
 * nodes, and slower on none.
 */
static bool runs_like_the_rails(const struct layout *layout, const struct slot *slot)
{
	size_t alike_on = 0;
	size_t linked = 0;

	EACH(node, layout->nodes) {
		int rails_rate = 0;
		int rate = 0;

		EACH(port, (*node)->ports) {
			if (slot_of(layout, port) == slot)
				rate = port->offered->rate;
			else if (alike(slot_of(layout, port), layout->rails.example))
				rails_rate = MAX(rails_rate, port->offered->rate);
		}
		if (rate && rate < rails_rate)
			return false;
		linked += rate > 0;
		alike_on += rate && rate == rails_rate;
	}
	return alike_on && alike_on * 2 >= linked;
}

bool is_of_rails_kind(const struct layout *layout, const struct slot *slot)
{
	const struct slot *example = layout->rails.example;

	return (slot->state == example->state || slot->state == SLOT_LOST) &&
	       same_hardware(slot->port, example->port) &&
	       (!slot->rate || slot->rate == example->rate ||
		(slot->usual && runs_like_the_rails(layout, slot)));
}
