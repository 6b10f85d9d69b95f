// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that chooses the transport and the ports. */
#pragma once

#include "decide/rails/assess.h"
#include "decide/rails/classify.h"

enum rails_outcome {
	RAILS_CHOSEN,
	RAILS_OF_A_PLUGIN,  /* a net plugin owns the data path */
	RAILS_NOT_WANTED,   /* the settings ask for TCP */
	RAILS_ABSENT,	    /* no node has a port with a link */
	RAILS_ALL_EXCLUDED, /* none but excluded ones, which NCCL must be kept from */
	RAILS_NO_PROVIDER,  /* no host can open its rails, but the job's image may */
	RAILS_UNMATCHED,    /* every node has ports that NCCL would use, and none works as a rail */
	RAILS_NONE_COMMON,  /* isolated rails, of which none works on every node */
	RAILS_LACKING,	    /* a node has no working rail */
	RAILS_ISLANDS,	    /* groups of nodes reach only each other */
	RAILS_MESH_BROKEN,  /* a cable of a mesh is out, so two nodes have no path */
	RAILS_LIST_FAILS,   /* the ports of the users' list failed the handshake, and it stays as it
			       is */
};

struct selection {
	enum rails_outcome outcome;

	/* By port ID. */
	const bool *beside; /* it is beside one of the step's GPUs */
	const bool *shared; /* it is one of the rails that all nodes can use */
	const bool *kept;   /* and still is, after narrowing to the step's GPUs */

	bool narrowed;
	bool crossed; /* isolated rails come in different orders on different nodes */
};

struct selection select_rails(const struct roles *roles, const struct rail_map *map,
			      const struct health *health, const struct traffic *traffic);
