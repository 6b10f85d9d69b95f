// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Roles are given to a model's slots, not to one node's ports. The rails are the ports of the best
 * kind, less those that distance, routes or Slurm's traffic show to be for something else, and with
 * those that ought to work and do not.
 */
#include "decide/rails/stages.h"

#include <sys/param.h>

static bool is_out(const struct slot *slot)
{
	return slot->state != SLOT_LIVE && slot->state != SLOT_LINK_LOCAL && !slot->front_end_card;
}

/* The cards that are out and are like this one. */
struct cards {
	size_t count;
	uint64_t switch_gpus;
};

static struct cards cards_out_like(const struct layout *layout, const struct slot *slot)
{
	struct cards cards = { 0 };

	EACH(other, layout->slots)
		if (is_out(other) && is_first_of_card(other) &&
		    same_hardware(slot->port, other->port) &&
		    !slot->switch_gpus == !other->switch_gpus) {
			cards.count++;
			cards.switch_gpus |= other->switch_gpus;
		}
	return cards;
}

/* A model whose rails are all out must not promote the best kind that is left. */
static bool is_rail_that_is_out(const struct layout *layout, const struct slot *slot,
				const struct kind *left, const struct kind *usual)
{
	bool usual_layer = slot->port->link_layer == usual->example->port->link_layer;

	if (!is_out(slot))
		return false;
	if (!left->example)
		return usual_layer;

	struct cards cards = cards_out_like(layout, slot);
	bool more = cards.count > left->slots;
	/* A port that is left on a GPU's switch is a rail, unless that switch has one of these too.
	 */
	if (left->switch_gpus & ~cards.switch_gpus)
		return false;
	if (left->switch_gpus)
		return more && cards.count >= layout->gpus;
	if (left->front_end && (is_down_fabric_port(slot) || cards.count >= MAX(layout->gpus, 2)))
		return true;
	if (!slot->switch_gpus)
		return more && usual_layer && left->example->rate < usual->example->rate;
	return more || (slot->addressed >= slot->linked &&
			cards.count * slot->rate > left->slots * left->example->rate);
}

static struct model_roles with_rails_out(const struct layout *layout, const struct slot *example)
{
	struct model_roles model = { layout, NEW_N(struct verdict, layout->slots.n) };

	EACH(slot, layout->slots)
		*verdict_on(model, slot) =
			is_out(slot) && same_hardware(slot->port, example->port) &&
					(slot->switch_gpus || !example->switch_gpus) ?
				as_rail("it is where the rails belong, although none works") :
				as_no_rail(slot, "it is no stand-in for the rails, which are out");
	return model;
}

static struct model_roles classify_model(const struct layout *layout, const struct kind *usual,
					 const struct routes *routes)
{
	struct kind kind = best_kind(layout, usual->example->port->link_layer);

	EACH(slot, layout->slots)
		if (is_rail_that_is_out(layout, slot, &kind, usual))
			return with_rails_out(layout, slot);

	struct model_roles model =
		by_kind(layout, &kind, kind.example ? kind.example : usual->example);
	if (!kind.example)
		return model;
	return with_missed_rails(by_front_end(by_routes(by_distance(model), routes)), &kind);
}

/* Where nothing works, the ports stay rails, to say what is wrong with them. */
static struct model_roles without_a_kind(const struct layout *layout)
{
	struct model_roles model = { layout, NEW_N(struct verdict, layout->slots.n) };

	EACH(slot, layout->slots)
		*verdict_on(model, slot) = as_rail("no port works, so any might be one");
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
		struct model_roles model = usual.example ? classify_model(layout, &usual, routes) :
							   without_a_kind(layout);

		EACH(node, layout->nodes)
			EACH(port, (*node)->ports) {
				roles.of[port->id] = *verdict_on(model, slot_of_port(model, port));
				if (port->offered->named &&
				    (!usual.example ||
				     port->offered->link_layer == roles.link_layer))
					roles.of[port->id] = as_rail("the policy's hcas names it");
				compute[port->id] = roles.of[port->id].role == ROLE_COMPUTE;
			}
	}
	roles.compute = ports_where(admitted, compute);
	return roles;
}
