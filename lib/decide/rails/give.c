// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the finished table into each node's share of it. */
#include "decide/rails/stages.h"

#define LEFT_TO_NCCL "NCCL is left to choose its own ports"
#define OVER_TCP "the whole step sends its data over TCP"

/* clang-format off */
const struct outcome_text outcome_texts[] = {
	[RAILS_CHOSEN] = { .transport = TRANSPORT_RDMA },
	[RAILS_OF_A_PLUGIN] = { TRANSPORT_EXTERNAL, "a net plugin owns the data path",
		FINDING_FABRIC_MISSING, "the net plugin of NCCL_NET may fail there" },
	[RAILS_NOT_WANTED] = { TRANSPORT_TCP, .reason = "the settings ask for TCP" },
	[RAILS_ABSENT] = { TRANSPORT_TCP, .reason = "no node has a working RDMA port" },
	[RAILS_ALL_EXCLUDED] = { TRANSPORT_FORCED_TCP, .reason = "every working port is excluded" },
	[RAILS_NO_PROVIDER] = { TRANSPORT_UNKNOWN, "no host has a verbs provider for its rails",
		FINDING_PROVIDER_MISSING, "NCCL is left to choose, and uses TCP unless the job brings one" },
	[RAILS_UNMATCHED] = { TRANSPORT_UNKNOWN, "no rule matches the ports up",
		FINDING_RAILS_UNMATCHED, LEFT_TO_NCCL },
	[RAILS_UNANSWERED] = { TRANSPORT_UNKNOWN, "a node's cards have not answered",
		FINDING_CARDS_SILENT, LEFT_TO_NCCL },
	[RAILS_NONE_COMMON] = { TRANSPORT_UNKNOWN, "no rail works on every node",
		FINDING_RAILS_UNMATCHED, "no rail works on every node, so NCCL is left to choose" },
	[RAILS_LACKING] = { TRANSPORT_FORCED_TCP, "a node has no working rail",
		FINDING_TCP_FALLBACK, OVER_TCP },
	[RAILS_ISLANDS] = { TRANSPORT_FORCED_TCP, "the rails do not join all nodes",
		FINDING_TCP_FALLBACK, OVER_TCP },
	[RAILS_MESH_BROKEN] = { TRANSPORT_FORCED_TCP, "a cable between two nodes is out",
		FINDING_TCP_FALLBACK, OVER_TCP },
	[RAILS_LIST_FAILS] = { TRANSPORT_UNKNOWN, "the ports of NCCL_IB_HCA do not join all nodes",
		FINDING_RAIL_DROPPED, "NCCL_IB_HCA stays as it is, so NCCL will fail or hang" },
};
/* clang-format on */

static const char *how_proven(const struct rail_table *table)
{
	size_t kept = table->kept * table->nodes.n;
	size_t proven = 0;

	EACH(node, table->nodes)
		EACH(port, node->ports)
			proven += port->kept && port->proof.works == EVIDENCE_YES;
	if (!table->traffic.tested.n)
		return "";
	return proven == kept ?
		       ", all proven by the handshake" :
		       fmt("; the handshake proved %zu of the step's %zu ports", proven, kept);
}

static const char *describe(const struct rail_table *table)
{
	const char *fabric = link_layer_name(table->link_layer);

	if (table->nodes.n == 1)
		return fmt("this node's working %s rails", fabric);
	if (table->mesh)
		return fmt("%s ports cabled from node to node%s", fabric, how_proven(table));
	return fmt("%s on every node, matched by %s%s",
		   text_counted(table->kept,
				fmt("%s%s rail", table->isolated ? "isolated " : "", fabric)),
		   table->matched_by, how_proven(table));
}

/* On a node with a list, NCCL uses every port of it that is active. */
static bool is_used(const struct rail_table *table, const struct step_node *node,
		    const struct step_port *port)
{
	if (table->outcome != RAILS_CHOSEN)
		return false;
	return node->by_list ? port->offered->listed && !port->offered->fault : port->kept;
}

/* Adds what a port in use means for all nodes. */
static void add_port(const struct rail_table *table, const struct step_port *port,
		     struct choice *common)
{
	int class = port->offered->forced_class;

	/* A listed Ethernet port that is no rail leads to another network. */
	common->isolated |= port->verdict.role != ROLE_COMPUTE && port->gids.n &&
			    table->link_layer == LINK_ROCE;
	if (common->forced_class == NO_CLASS)
		common->forced_class = class;
	common->class_forced &= class != NO_CLASS && class == common->forced_class;
	if (!port->gid)
		return;
	common->gid_range = address_cover(common->gid_range, port->gid->address);
	if (table->mesh || table->crossed)
		common->subnet_routing = port->gid->address.prefix;
}

struct choice *choices_of(const struct rail_table *table, size_t present)
{
	struct choice *choices = NEW_N(struct choice, table->nodes.n);
	struct choice common = { .rails_reason = outcome_texts[table->outcome].reason };
	bool amd = false;

	if (table->outcome == RAILS_CHOSEN)
		common = (struct choice){ .rails_reason = describe(table),
					  .isolated = table->isolated,
					  .pkey = table->traffic.pkey,
					  .class_forced = true,
					  .forced_class = NO_CLASS };
	common.transport = outcome_texts[table->outcome].transport;
	common.rails_present = (int)present;
	EACH(node, table->nodes)
		EACH(offered, node->offer->ports) {
			const struct step_port *port = row_of(node, offered);

			if (!port->admitted || !is_used(table, node, port))
				continue;
			amd |= node->offer->amd;
			add_port(table, port, &common);
			PUSH(choices[node->number].ports,
			     (struct chosen_port){ offered->device, offered->number,
						   port->gid ? port->gid->index : NO_GID });
		}
	common.needs_pxn = common.isolated && amd;
	common.forced_class = common.class_forced ? common.forced_class : 0;
	EACH(node, table->nodes) {
		common.ports = choices[node->number].ports;
		choices[node->number] = common;
	}
	return choices;
}

static struct verdict why_not_admitted(const struct step_node *node, const struct step_port *port)
{
	static const char *const reasons[] = {
		[NOT_EXCLUDED] = "the handshake showed that it is no rail",
		[EXCLUDED_BY_NAME] = "hcas, exclude-hcas or nccl.conf leaves it out",
		[EXCLUDED_BY_NETWORK] = "its addresses are outside rdma-network",
		[EXCLUDED_BY_FABRIC] = "the profile names another fabric",
		[EXCLUDED_AS_SIBLING] = "another function of the same port stands for it",
		[EXCLUDED_AS_NVSWITCH] = "it leads only to this board's NVSwitches",
	};

	if (port->proof.apart)
		return as(ROLE_STORAGE, "its fabric is not the rails'");
	if (node->by_list && !port->offered->listed)
		return as(ROLE_EXCLUDED, "NCCL_IB_HCA leaves it out");
	return as(port->offered->exclusion == EXCLUDED_AS_NVSWITCH ? ROLE_MANAGEMENT :
								     ROLE_EXCLUDED,
		  reasons[port->offered->exclusion]);
}

struct step_roles roles_of(const struct rail_table *table)
{
	struct step_roles roles = { 0 };

	EACH(node, table->nodes) {
		struct node_roles own = { .node = node->offer->node };

		own.ports.at = vec_of(node->offer->ports.n, sizeof(struct port_fate));
		EACH(offered, node->offer->ports) {
			const struct step_port *port = row_of(node, offered);
			struct verdict verdict =
				port->admitted ? port->verdict : why_not_admitted(node, port);
			enum port_fault fault =
				verdict.role == ROLE_COMPUTE ? port->fault : offered->fault;

			own.ports.at[own.ports.n++] =
				(struct port_fate){ offered,	       verdict.role,
						    verdict.reason,    fault,
						    port->proof.works, is_used(table, node, port) };
		}
		PUSH(roles, own);
	}
	return roles;
}
