// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/offer.h"

static enum fabric fabric_of(const struct offer_input *input)
{
	if (input->overrides.fabric != FABRIC_AUTO)
		return input->overrides.fabric;
	if (input->policy->fabric == FABRIC_AUTO && *input->inventory->external_fabric)
		return FABRIC_EXTERNAL;
	return input->policy->fabric;
}

struct offer offer_make(const struct offer_input *input)
{
	struct offer offer = {
		.node = input->inventory->node,
		.gpus = input->gpus,
		.step_gpus = inventory_numbered_gpus(input->inventory, input->gpu_indexes),
		.gpu_driver = input->inventory->gpu_driver,
		.fabric = fabric_of(input),
		.adapter = *input->inventory->external_fabric ? input->inventory->external_fabric :
								NULL,
		.adapter_needed = input->policy->fabric == FABRIC_EXTERNAL,
		.wiring = input->policy->rails,
		.min_rails = input->policy->min_rails,
		.expect_rails = input->policy->expect_rails,
		.pkey_named = input->policy->pkey != 0,
		.ports_named = input->policy->hcas.n > 0,
		.handshake = input->handshake && !input->policy->no_handshake,
		.wanted_net_plugins = input->policy->net_plugins,
	};

	EACH(gpu, input->inventory->gpus)
		offer.amd |= gpu->vendor == GPU_AMD;
	if (offer.fabric != FABRIC_TCP && offer.fabric != FABRIC_EXTERNAL)
		offer_ports(input, &offer);
	offer_interfaces(input, &offer);
	return offer;
}
