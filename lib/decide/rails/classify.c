// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules judge a model's slots. This gives each port its slot's role. */
#include "decide/rails/layout.h"

/* A reason must be true of the port's own node, which may differ from its model. */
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
		apply_role_rules(layout, table->link_layer);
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
