// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/offer.h"

static enum fabric fabric_of(const struct offer_input *input)
{
	if (input->given.fabric != FABRIC_AUTO)
		return input->given.fabric;
	if (input->policy->fabric == FABRIC_AUTO && *input->inventory->external_fabric)
		return FABRIC_EXTERNAL;
	return input->policy->fabric;
}

/* A list neither meets nor breaks what the policy demands of the hardware behind it. */
static void offer_own_rates(struct offer_input input, struct offer *offer)
{
	struct offer unlisted = { .fabric = offer->fabric };

	input.given.hcas.value = NULL;
	offer_ports(&input, &unlisted);
	offer->other_fabric = unlisted.ports.n ? LINK_OTHER : unlisted.other_fabric;
	EACH(port, unlisted.ports)
		if (port->fault == FAULT_NONE || port->fault == FAULT_NO_PROVIDER)
			PUSH(offer->own_rates, port->rate);
}

struct offer offer_make(const struct offer_input *input)
{
	struct offer offer = {
		.node = input->inventory->node,
		.gpus = input->gpus,
		.gpu_driver = input->inventory->gpu_driver,
		.fabric = fabric_of(input),
		.adapter = *input->inventory->external_fabric ? input->inventory->external_fabric :
								NULL,
		.adapter_needed = input->policy->fabric == FABRIC_EXTERNAL,
		.wiring = input->policy->rails,
		.min_rails = input->policy->min_rails,
		.wanted_net_plugins = input->policy->net_plugins,
	};

	EACH(gpu, input->inventory->gpus)
		offer.amd |= gpu->vendor == GPU_AMD;
	if (offer.fabric != FABRIC_TCP && offer.fabric != FABRIC_EXTERNAL)
		offer_ports(input, &offer);
	if (offer.ports_given)
		offer_own_rates(*input, &offer);
	offer_interfaces(input, &offer);
	return offer;
}
