// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/plan/format.h"

#include "util/hostlist.h"

static const struct format formats[] = {
	{ "table", write_table, true },	   { "sh", write_sh, false },
	{ "sbatch", write_sbatch, false }, { "nccl.conf", write_nccl_conf, false },
	{ "python", write_python, false }, { "json", write_json, true },
};

const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < COUNT(formats); i++)
		if (text_equal(formats[i].name, name))
			return &formats[i];
	return NULL;
}

struct strings format_names(void)
{
	struct strings names = { 0 };

	for (size_t i = 0; i < COUNT(formats); i++)
		PUSH(names, formats[i].name);
	return names;
}

struct reviews document_reviews(const struct document *document)
{
	struct reviews reviews = document->plan->reviews;

	return document->shown < reviews.n ?
		       (struct reviews){ { &reviews.at[document->shown], 1 } } :
		       reviews;
}

struct step_roles document_roles(const struct document *document)
{
	struct step_roles shown = { 0 };

	EACH(node, document->plan->decision.roles)
		if (node->ports.n &&
		    (document->shown == document->node_count ||
		     text_equal(node->node, document->nodes[document->shown].name)))
			PUSH(shown, *node);
	return shown;
}

const char *document_title(const struct document *document)
{
	struct reviews reviews = document_reviews(document);
	struct strings profiles = document->nodes->policy->profiles;
	const char *profile = profiles.n ? strings_join(profiles, ",") : "none";
	struct strings nodes = { 0 };

	if (!document->nodes->inventory)
		return fmt("Profile %s, without inventories: no port or interface is chosen",
			   profile);
	EACH(review, reviews)
		PUSH(nodes, review->node);
	return fmt("Profile %s on %s", profile, hostlist_brief(nodes));
}
