// SPDX-License-Identifier: GPL-2.0-or-later
/* Which kind of port a model's rails are: its link layer, driver and rate. */
#pragma once

#include "decide/rails/layout.h"

struct kind {
	const struct slot *example; /* NULL if the model has no port that could be a rail */
	uint64_t switch_gpus;	    /* those that share a PCI switch with a port of this kind */
	size_t slots;
	bool front_end; /* all its ports are on cards that carry Slurm or the default route */
	double worth;
};

/* The best kind of the link layer that is worth the most over the whole step. */
struct kind step_kind(struct layouts layouts);

struct kind best_kind(const struct layout *layout, enum link_layer link_layer);
bool is_of_kind(const struct layout *layout, const struct kind *kind, const struct slot *slot);
