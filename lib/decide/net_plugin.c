// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/agreement.h"

static const char *choose_from_policy(struct voters voters, struct findings *findings)
{
	struct strings wanted = voters.at[0]->wanted_net_plugins;
	const char *most_common = NULL;
	size_t most = 0;

	EACH(plugin, wanted) {
		size_t having = 0;

		EACH(node, voters)
			having += strings_have((*node)->net_plugins, *plugin);
		if (having == voters.n)
			return *plugin;
		if (having > most) {
			most = having;
			most_common = *plugin;
		}
	}
	if (wanted.n && !most_common)
		FIND(findings, FINDING_NET_PLUGIN_MISSING, NULL,
		     fmt("no node has the net plugin %s", strings_join(wanted, " or ")),
		     "NCCL looks for its default one");
	EACH(node, voters)
		if (most_common && !strings_have((*node)->net_plugins, most_common))
			FIND(findings, FINDING_NET_PLUGIN_MISSING, (*node)->node,
			     fmt("the net plugin %s is missing", most_common), "no node loads one");
	return most_common ? "none" : NULL;
}

/* It only warns, since tasks in a container have their image's plugins and not the node's. */
static void compare_loaded(struct voters voters, struct findings *findings)
{
	const char *loaded = NULL;

	EACH(node, voters)
		loaded = loaded ? loaded : (*node)->loaded_net_plugin;
	EACH(node, voters)
		if (loaded && !text_equal((*node)->loaded_net_plugin, loaded))
			FIND(findings, FINDING_NET_PLUGIN_MISSING, (*node)->node,
			     fmt("the net plugin %s, which other nodes will load, is missing",
				 loaded),
			     "NCCL will hang or fail at the start",
			     "install it on all nodes, or set NCCL_NET_PLUGIN=none");
}

/* A plugin that only some nodes load hangs the job without a word. */
const char *choose_net_plugin(struct voters voters, struct findings *findings)
{
	compare_loaded(voters, findings);
	return choose_from_policy(voters, findings);
}
