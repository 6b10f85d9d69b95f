// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nodes with the same GPUs and ports are one build. A build that is nearly like a commoner one is
 * that model with something wrong, unless both are complete and it is not rare.
 */
#include "tools/survey/survey.h"

#define RARE 10 /* a build with less than this fraction of the other's nodes */
/* Where every node is different, comparing all would be quadratic. */
#define MODELS_COMPARED 16

static size_t count_working(const struct inventory *inventory)
{
	size_t count = 0;

	EACH(port, inventory->ports)
		count += port->state == PORT_ACTIVE && port->access == ACCESS_OK;
	return count;
}

static const char *signature_of(const struct inventory *inventory, int *fastest)
{
	struct text text;
	FILE *out = text_open(&text);

	EACH(gpu, inventory->gpus)
		fprintf(out, "%d %x ", gpu->vendor, gpu->pci.id);
	EACH(port, inventory->ports) {
		fprintf(out, "%s %d %d %x %d ", port->device, port->number, port->link_layer,
			port->pci.id, port->pci.numa);
		*fastest = MAX(*fastest, port_rate(inventory, port));
	}
	fprintf(out, "%s %d", inventory->external_fabric, *fastest);
	return text_close(&text);
}

static int commonest_first(const void *left, const void *right)
{
	const struct model *a = left;
	const struct model *b = right;

	return ORDER(b->members.n, a->members.n)					       ?:
		       ORDER(count_working(model_example(b)), count_working(model_example(a))) ?:
		       ORDER(b->fastest, a->fastest);
}

/* Its rails that have a link divide evenly among its GPUs, or it is not meant to have any. */
static bool is_complete(const struct model *build)
{
	struct offer offer = replay_offer(&build->members.at[0]->node);
	struct node_roles rails = roles_alone(&offer);

	KEEP(fate, rails.ports, fate->role == ROLE_COMPUTE);
	if (!rails.ports.n)
		return true;
	KEEP(fate, rails.ports, fate->port->fault != FAULT_DOWN);
	return divides_evenly(rails.ports.n, model_example(build)->gpus.n);
}

/* A card that leaves the bus renames those after it, and so ports go by PCI address. */
static const char *place_of(const struct model *usual, const struct inventory *inventory,
			    const struct port *port)
{
	int repeat = 0;

	if (usual->by_name || !*port->pci.address)
		return port_name(port->device, port->number);
	for (const struct port *other = inventory->ports.at; other < port; other++)
		repeat += other->number == port->number &&
			  text_equal(other->pci.address, port->pci.address);
	return fmt("%s %d %d", port->pci.address, port->number, repeat);
}

static bool belongs_to(const struct model *build, const struct model *usual)
{
	const struct inventory *own = model_example(build);
	const struct inventory *other = model_example(usual);
	size_t alike = 0;

	if ((own->gpus.n || other->gpus.n) &&
	    (MIN(own->gpus.n, other->gpus.n) * 2 <= MAX(own->gpus.n, other->gpus.n) ||
	     own->gpus.at->vendor != other->gpus.at->vendor ||
	     own->gpus.at->pci.id != other->gpus.at->pci.id))
		return false;
	EACH(port, own->ports) {
		const char *place = place_of(usual, own, port);
		size_t number = index_find(&usual->places, place, strlen(place));

		alike += number < usual->ports.n && strings_have(usual->devices, port->device) &&
			 usual->ports.at[number].example->link_layer == port->link_layer;
	}
	if (*own->external_fabric && !text_equal(own->external_fabric, other->external_fabric))
		return false;
	/* Without ports, as when their driver is not loaded, only its GPUs can show a likeness. */
	if (own->ports.n ? alike * 2 <= own->ports.n :
			   !own->gpus.n || !text_equal(own->gpus.at->pci.address,
						       other->gpus.at->pci.address))
		return false;
	return build->alike == 1 || build->alike * RARE < usual->alike || !is_complete(build) ||
	       !is_complete(usual);
}

static void join(const struct model *build, struct model *usual)
{
	const struct inventory *own = model_example(build);
	size_t *places = NEW_N(size_t, own->ports.n);

	EACH(port, own->ports) {
		const char *place = place_of(usual, own, port);
		size_t number = index_of(&usual->places, place, strlen(place));

		places[port - own->ports.at] = number;
		if (number < usual->ports.n)
			continue;
		PUSH(usual->ports,
		     (struct model_port){ .name = port_short_name(port->device, port->number),
					  .example = port });
		PUSH(usual->devices, port->device);
	}
	EACH(member, build->members) {
		(*member)->places = places;
		if (build != usual)
			PUSH(usual->members, *member);
	}
}

/* The node with the most working ports comes first, so that no fault speaks for the build. */
static void choose_example(struct model *build)
{
	struct members members = build->members;
	size_t alike = 0;

	EACH(member, members)
		if (count_working((*member)->node.inventory) >
		    count_working(model_example(build))) {
			struct member *first = members.at[0];

			members.at[0] = *member;
			*member = first;
		}
	if (!model_example(build)->ports.n)
		return;
	EACH(member, members)
		alike += text_equal(LAST((*member)->node.inventory->ports)->pci.address,
				    LAST(model_example(build)->ports)->pci.address);
	build->by_name = alike * 2 <= members.n;
}

void survey_find_models(struct site_survey *survey)
{
	VEC(struct model) builds = { 0 };
	struct index signatures = { 0 };

	EACH(member, survey->members) {
		int fastest = 0;
		size_t number = index_of_text(&signatures,
					      signature_of((*member)->node.inventory, &fastest));

		if (number == builds.n)
			PUSH(builds, (struct model){ .fastest = fastest });
		PUSH(builds.at[number].members, *member);
		builds.at[number].alike++;
	}
	EACH(build, builds)
		choose_example(build);
	SORT(builds, commonest_first);
	EACH(build, builds) {
		size_t compared = MIN(survey->models.n, MODELS_COMPARED);
		size_t own = 0;

		while (own < compared && !belongs_to(build, &survey->models.at[own]))
			own++;
		join(build, own < compared ? &survey->models.at[own] : build);
		if (own == compared)
			PUSH(survey->models, *build);
	}
}
