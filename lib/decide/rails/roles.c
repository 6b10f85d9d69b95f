// SPDX-License-Identifier: GPL-2.0-or-later
/* The ports' roles, for people. */
#include "decide/compare.h"
#include "decide/rails/stages.h"
#include "util/hostlist.h"
#include "util/table.h"

#define EXPLAINED_ROWS 48

struct node_roles roles_alone(const struct offer *offer)
{
	return agreement_alone(offer).roles.at[0];
}

struct findings roles_short_alone(const struct offer *offer)
{
	struct node_roles roles = roles_alone(offer);
	size_t working = 0;

	/* That a device does not serve this process says little about a job. */
	EACH(port, roles.ports)
		working += port->role == ROLE_COMPUTE &&
			   (!port->fault ||
			    (port->fault >= FAULT_DENIED && port->fault <= FAULT_HUNG));
	return short_of_rails(offer, working, SEVERITY_ERROR);
}

const char *role_name(enum port_role role)
{
	static const char *const names[] = {
		[ROLE_EXCLUDED] = "excluded",	  [ROLE_COMPUTE] = "compute",
		[ROLE_FRONT_END] = "front-end",	  [ROLE_STORAGE] = "storage",
		[ROLE_MANAGEMENT] = "management", [ROLE_UNUSED] = "unused",
	};

	return names[role];
}

/* "the PCI switch of GPU 0,1" or "the NUMA node of GPU 4,5,6,7". GPUs are in PCI order. */
static const char *nearest_gpus(const struct offered_port *port)
{
	static const char *const places[] = {
		[DISTANCE_SWITCH] = "PCI switch",
		[DISTANCE_SWITCHES] = "PCI switches",
		[DISTANCE_HOST_BRIDGE] = "host bridge",
		[DISTANCE_NUMA] = "NUMA node",
	};

	for (size_t distance = 0; distance < COUNT(places); distance++) {
		struct strings gpus = { 0 };

		for (size_t gpu = 0; gpu < port->to_gpus.n; gpu++)
			if (port->to_gpus.at[gpu] == distance)
				PUSH(gpus, fmt("%zu", gpu));
		if (gpus.n)
			return fmt("the %s of GPU %s", places[distance], strings_join(gpus, ","));
	}
	return "no GPU";
}

static const char *fate_of(const struct port_fate *port)
{
	if (port->used)
		return port->proven == EVIDENCE_YES ? "used, proven" : "used, not proven";
	return port->role == ROLE_COMPUTE && port->fault ? fault_words(port->fault) : "not used";
}

/* Ports fold as variables do: the role and the fate are the value, and the reason its source. */
void roles_explain(struct step_roles roles, const char *indent, FILE *out)
{
	struct reviews nodes = { 0 };
	struct table table = { 0 };

	EACH(node, roles) {
		PUSH(nodes, (struct review){ .node = node->node });
		EACH(port, node->ports)
			PUSH(LAST(nodes)->variables,
			     (struct reviewed_variable){ offered_name(port->port),
							 fmt("%s\t%s\tnear %s",
							     role_name(port->role), fate_of(port),
							     nearest_gpus(port->port)),
							 port->reason, .overrode = "" });
	}

	struct shared_values rows = reviews_fold(nodes);
	EACH(row, rows)
		if (row - rows.at < EXPLAINED_ROWS)
			table_row(&table, "%s%s\t%s\t%s", row->variable.name,
				  row->nodes.n == roles.n ?
					  "" :
					  fmt(" on %s", hostlist_brief(row->nodes)),
				  row->variable.value, row->variable.source);
	if (rows.n > EXPLAINED_ROWS)
		table_row(&table, "and %zu more", rows.n - EXPLAINED_ROWS);
	table_print(&table, indent, out);
}
