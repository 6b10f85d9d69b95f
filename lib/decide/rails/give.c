// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the result into each node's share of it. */
#include "decide/rails/stages.h"

static const struct {
	enum transport transport;
	const char *reason;
} outcomes[] = {
	[RAILS_CHOSEN] = { TRANSPORT_RDMA, NULL },
	[RAILS_OF_A_PLUGIN] = { TRANSPORT_EXTERNAL, "a net plugin owns the data path" },
	[RAILS_NOT_WANTED] = { TRANSPORT_TCP, "the settings ask for TCP" },
	[RAILS_ABSENT] = { TRANSPORT_TCP, "no node has a working RDMA port" },
	[RAILS_ALL_EXCLUDED] = { TRANSPORT_FORCED_TCP, "every working port is excluded" },
	[RAILS_NO_PROVIDER] = { TRANSPORT_UNKNOWN, "no host has a verbs provider for its rails" },
	[RAILS_UNMATCHED] = { TRANSPORT_UNKNOWN, "no rule matches the ports up" },
	[RAILS_UNANSWERED] = { TRANSPORT_UNKNOWN, "a node's cards have not answered" },
	[RAILS_NONE_COMMON] = { TRANSPORT_UNKNOWN, "no rail works on every node" },
	[RAILS_LACKING] = { TRANSPORT_FORCED_TCP, "a node has no working rail" },
	[RAILS_ISLANDS] = { TRANSPORT_FORCED_TCP, "the rails do not join all nodes" },
	[RAILS_MESH_BROKEN] = { TRANSPORT_FORCED_TCP, "a cable between two nodes is out" },
	[RAILS_LIST_FAILS] = { TRANSPORT_UNKNOWN,
			       "the ports of NCCL_IB_HCA do not join all nodes" },
};

enum transport transport_of(enum rails_outcome outcome)
{
	return outcomes[outcome].transport;
}

static const char *how_proven(const struct rail_result *result)
{
	size_t kept = 0;
	size_t proven = 0;

	EACH(node, result->map.ports.nodes)
		EACH(port, node->ports)
			if (result->selection.kept[port->id]) {
				kept++;
				proven += proof_of(&result->traffic, port).works == EVIDENCE_YES;
			}
	if (!result->traffic.ports)
		return "";
	return proven == kept ?
		       ", all proven by the handshake" :
		       fmt("; the handshake proved %zu of the step's %zu ports", proven, kept);
}

static const char *describe(const struct rail_result *result)
{
	static const char *const matches[] = {
		[MATCHED_BY_SUBNET] = "subnet",
		[MATCHED_BY_PCI_ADDRESS] = "PCI address",
		[MATCHED_BY_PCI_ORDER] = "PCI order",
	};
	const char *fabric = link_layer_name(result->roles.link_layer);
	size_t count = count_of(result->map.ports.nodes.at, result->selection.kept);

	if (result->map.ports.nodes.n == 1)
		return fmt("this node's working %s rails", fabric);
	if (result->paths.mesh)
		return fmt("%s ports cabled from node to node%s", fabric, how_proven(result));
	return fmt("%s on every node, matched by %s%s",
		   text_counted(count, fmt("%s%s rail", result->health.isolated ? "isolated " : "",
					   fabric)),
		   matches[result->map.matched_by], how_proven(result));
}

/* On a node with a list, NCCL uses every port of it that is active. */
static bool is_used(const struct rail_result *result, const struct step_node *node,
		    const struct step_port *port)
{
	if (result->selection.outcome != RAILS_CHOSEN)
		return false;
	return result->map.ports.nodes.at[node->number].by_list ?
		       port->offered->listed && !port->offered->fault :
		       result->selection.kept[port->id];
}

/* What is the same for all nodes. */
static struct choice common_choice(const struct rail_result *result, int pkey)
{
	struct choice choice = { .rails_reason = describe(result),
				 .isolated = result->health.isolated,
				 .pkey = pkey,
				 .class_forced = true,
				 .forced_class = NO_CLASS };
	bool amd = false;

	EACH(node, result->roles.admitted.nodes)
		EACH(port, node->ports) {
			const struct offered_gid *gid = result->map.gid[port->id];

			if (!is_used(result, node, port))
				continue;
			amd |= node->offer->amd;
			/* A listed Ethernet port that is no rail leads to another network. */
			choice.isolated |= result->roles.of[port->id].role != ROLE_COMPUTE &&
					   port->offered->gids.n &&
					   result->roles.link_layer == LINK_ROCE;
			if (choice.forced_class == NO_CLASS)
				choice.forced_class = port->offered->forced_class;
			choice.class_forced &= port->offered->forced_class != NO_CLASS &&
					       port->offered->forced_class == choice.forced_class;
			if (!gid)
				continue;
			choice.gid_range = address_cover(
				choice.gid_range.family ? choice.gid_range : gid->address,
				gid->address);
			if (result->paths.mesh || result->selection.crossed)
				choice.subnet_routing = gid->address.prefix;
		}
	choice.needs_pxn = choice.isolated && amd;
	choice.forced_class = choice.class_forced ? choice.forced_class : 0;
	return choice;
}

struct choice *choices_of(const struct rail_result *result, int pkey, size_t present)
{
	enum rails_outcome outcome = result->selection.outcome;
	struct choice *choices = NEW_N(struct choice, result->map.ports.nodes.n);
	struct choice common = { .rails_reason = outcomes[outcome].reason };

	if (outcome == RAILS_CHOSEN)
		common = common_choice(result, pkey);
	common.transport = transport_of(outcome);
	common.rails_present = (int)present;
	EACH(node, result->roles.admitted.nodes) {
		choices[node->number] = common;
		EACH(port, node->ports) {
			const struct offered_gid *gid = result->map.gid[port->id];

			if (is_used(result, node, port))
				PUSH(choices[node->number].ports,
				     (struct chosen_port){ port->offered->device,
							   port->offered->number,
							   gid ? gid->index : NO_GID });
		}
	}
	return choices;
}

static struct verdict why_not_admitted(const struct step_node *node,
				       const struct offered_port *port)
{
	static const char *const reasons[] = {
		[NOT_EXCLUDED] = "the handshake showed that it is no rail",
		[EXCLUDED_BY_NAME] = "hcas, exclude-hcas or nccl.conf leaves it out",
		[EXCLUDED_BY_NETWORK] = "its addresses are outside rdma-network",
		[EXCLUDED_BY_FABRIC] = "the profile names another fabric",
		[EXCLUDED_AS_SIBLING] = "another function of the same port stands for it",
		[EXCLUDED_AS_NVSWITCH] = "it leads only to this board's NVSwitches",
	};

	if (node->by_list && !port->listed)
		return as(ROLE_EXCLUDED, "NCCL_IB_HCA leaves it out");
	return as(port->exclusion == EXCLUDED_AS_NVSWITCH ? ROLE_MANAGEMENT : ROLE_EXCLUDED,
		  reasons[port->exclusion]);
}

struct step_roles roles_of(const struct step_ports *all, const struct rail_result *result)
{
	struct step_roles roles = { 0 };

	EACH(node, all->nodes) {
		struct node_roles own = { node->offer->node,
					  { vec_of(node->ports.n, sizeof(struct port_fate)), 0 } };

		EACH(port, node->ports) {
			struct verdict verdict = result->roles.of[port->id];
			bool rail = verdict.role == ROLE_COMPUTE;

			if (!verdict.reason && result->traffic.apart &&
			    result->traffic.apart[port->id])
				verdict = as(ROLE_STORAGE, "its fabric is not the rails'");
			if (!verdict.reason)
				verdict = why_not_admitted(
					&result->map.ports.nodes.at[node->number], port->offered);
			own.ports.at[own.ports.n++] =
				(struct port_fate){ port->offered,
						    verdict.role,
						    verdict.reason,
						    rail ? result->health.fault[port->id] :
							   port->offered->fault,
						    proof_of(&result->traffic, port).works,
						    is_used(result, node, port) };
		}
		PUSH(roles, own);
	}
	return roles;
}
