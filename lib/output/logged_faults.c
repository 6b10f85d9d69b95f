// SPDX-License-Identifier: GPL-2.0-or-later
/* Which nodes and ports a step's findings point to. */
#include "output/step_json.h"
#include "util/hostlist.h"
#include "util/index.h"

#define LONGEST_NODE_LIST 500

/* The nodes that have the same finding about the same ports. */
struct fault_group {
	const struct finding *first;
	struct strings nodes;
	bool blamed;
};

struct fault_groups {
	VEC(struct fault_group);
};

/*
 * A node is to blame if the step would have been well without it. Settings and libraries that
 * differ between nodes may be the user's doing. What all nodes have alike is their switch's fault,
 * or that of a profile for another fabric, unless it is the port of a step's only node.
 */
static bool is_blamed(const struct fault_group *group, size_t step_nodes)
{
	enum finding_code code = group->first->code;
	/* A list that keeps a rail which is down on one node makes the rails unequal. */
	bool of_node = finding_kinds[code].excludable || code == FINDING_RAILS_UNEQUAL;

	if (!of_node || code == FINDING_NODE_OFF || code == FINDING_VALUE_MISMATCH ||
	    code == FINDING_NET_PLUGIN_MISSING)
		return false;
	return !step_nodes || group->nodes.n < step_nodes ||
	       (step_nodes == 1 && group->first->devices.n);
}

static struct fault_groups group_faults(struct findings findings, const char *nodelist)
{
	struct fault_groups groups = { 0 };
	struct index keys = { 0 };
	struct strings all = { 0 };
	const char *error;

	EACH(finding, findings) {
		if (!finding->node || finding->severity < SEVERITY_WARNING ||
		    finding->by_settings ||
		    (!finding_kinds[finding->code].excludable && !finding->devices.n))
			continue;

		size_t number = index_of_text(
			&keys, fmt("%d %s", finding->code, strings_join(finding->devices, " ")));
		if (number == groups.n)
			PUSH(groups, (struct fault_group){ .first = finding });
		PUSH(groups.at[number].nodes, finding->node);
	}
	if (groups.n && nodelist)
		hostlist_expand(nodelist, &all, &error);
	EACH(group, groups)
		group->blamed = is_blamed(group, all.n);
	return groups;
}

struct strings blamed_nodes(struct findings findings, const char *nodelist)
{
	struct fault_groups groups = group_faults(findings, nodelist);
	struct strings nodes = { 0 };
	struct index seen = { 0 };

	EACH(group, groups)
		EACH(node, group->nodes)
			if (group->blamed && index_of_text(&seen, *node) == nodes.n)
				PUSH(nodes, *node);
	strings_sort(&nodes);
	return nodes;
}

static void add_group(json_t *faults, const struct fault_group *group)
{
	struct strings rest = group->nodes;

	strings_sort(&rest);
	while (rest.n) {
		struct strings part = rest;
		const char *nodes;

		while (strlen(nodes = hostlist_fold(part)) > LONGEST_NODE_LIST && part.n > 1)
			part.n /= 2;
		json_array_append_new(faults, json_pack("{ss so so sb}", "code",
							finding_kinds[group->first->code].name,
							"nodes", json_text(nodes), "ports",
							json_printables(group->first->devices),
							"blamed", group->blamed));
		rest.at += part.n;
		rest.n -= part.n;
	}
}

json_t *logged_faults(struct findings findings, const char *nodelist)
{
	struct fault_groups groups = group_faults(findings, nodelist);
	json_t *faults = json_array();

	EACH(group, groups)
		add_group(faults, group);
	return faults;
}
