// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's side of the agreement: which of its ports and interfaces it puts forward. */
#pragma once

#include "model/offer.h"
#include "model/question.h"
#include "nccl/usage.h"

/* One of NCCL's two lists, as the user, the policy or /etc/nccl.conf set it. */
struct override_list {
	const char *value; /* NULL if nobody did */
	bool narrows;	   /* detection goes on within it, instead of giving way to it */
};

/* Variables that outrank detection. The agreement takes them as given. */
struct overrides {
	struct override_list hcas;
	struct override_list interfaces;
	const char *socket_family;
	struct gid_variables gid;
	/* What NCCL_IB_DISABLE and NCCL_NET leave: FABRIC_AUTO if they allow verbs. */
	enum fabric fabric;
};

struct offer_input {
	const struct inventory *inventory;
	const struct policy *policy;
	struct overrides overrides;
	int gpus;		      /* how many the step has here */
	uint64_t gpu_indexes;	      /* which, as a bit for each of Slurm's numbers */
	struct address slurm_address; /* the node's end of Slurm's traffic; family 0 if unknown */
	bool handshake; /* the node can send traffic, and nothing but its policy forbids it */
};

/* Leaves the listening ports and the net plugins found for the caller to fill in. */
struct offer offer_make(const struct offer_input *input);

void offer_ports(const struct offer_input *input, struct offer *offer);

/* RoCE v2, unless a variable or the policy says otherwise, or the port has nothing else. */
int roce_version_of(const struct policy *policy, const struct overrides *overrides,
		    const struct port *port);

typedef bool route_lookup(void *routes, const struct gid *from, struct address to);

/* Adds the targets that each offered GID reaches, if there are any targets. */
void answer_routes(struct answer *answer, const struct inventory *inventory,
		   const struct offer *offer, struct addresses targets, route_lookup *leads,
		   void *routes);
