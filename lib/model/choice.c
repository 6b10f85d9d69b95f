// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/choice.h"

#include "model/inventory.h"
#include "util/hostlist.h"

const char *transport_name(enum transport transport)
{
	static const char *const names[] = {
		[TRANSPORT_UNKNOWN] = "unknown",   [TRANSPORT_RDMA] = "rdma",
		[TRANSPORT_TCP] = "tcp",	   [TRANSPORT_FORCED_TCP] = "tcp",
		[TRANSPORT_EXTERNAL] = "external",
	};

	return names[transport];
}

char *choice_ports(const struct choice *choice)
{
	struct strings ports = { 0 };

	EACH(port, choice->ports)
		PUSH(ports, port_name(port->device, port->number));
	return strings_join(ports, ",");
}

const struct node_group *job_agreement_group(const struct job_agreement *agreement,
					     const char *node)
{
	struct strings nodes = { 0 }; /* of all groups, so that one limit holds for them together */
	const char *error;

	EACH(group, agreement->groups) {
		size_t next = nodes.n;

		if (!hostlist_expand(group->nodes, &nodes, &error))
			break;
		for (; next < nodes.n; next++)
			if (text_equal(nodes.at[next], node))
				return group;
	}
	return NULL;
}
