// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/net_plugin.h"

/* A plugin that only some nodes load hangs the job without a word. */
const char *choose_net_plugin(struct voters voters, struct findings *findings)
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
