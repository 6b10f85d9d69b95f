// SPDX-License-Identifier: GPL-2.0-or-later
/* A user's list stays as it is, so NCCL also uses the ports on it that the rules left out. */
#include "decide/rails/explain.h"

struct findings audit_lists(const struct rail_result *result)
{
	struct findings findings = { 0 };

	EACH(node, result->roles.admitted.nodes) {
		struct strings names = { 0 };

		EACH(port, node->ports)
			if (node->by_list && !port->offered->fault &&
			    !result->selection.shared[port->id])
				PUSH(names, offered_name(port->offered));
		if (names.n)
			FIND(&findings, FINDING_RAILS_UNEQUAL, node->offer->node,
			     fmt("NCCL_IB_HCA admits %s beside the rails",
				 strings_join(names, ",")),
			     "a port of another kind, speed or network slows NCCL or hangs it");
	}
	return findings;
}
