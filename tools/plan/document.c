// SPDX-License-Identifier: GPL-2.0-or-later
/* What a plan shows, and its form for people. */
#include "decide/compare.h"
#include "decide/roles.h"
#include "tools/plan/format.h"
#include "util/hostlist.h"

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

/* Each variable with its reason, each port's role, then the findings. */
struct strings write_table(const struct document *document, FILE *out)
{
	struct messages messages = findings_fold(document->plan->findings);
	struct step_roles roles = document_roles(document);

	fprintf(out, "%s:\n", text_printable(document_title(document)));
	reviews_explain(document_reviews(document), "  ", out);
	if (roles.n) {
		fputs("\nPorts:\n", out);
		roles_explain(roles, "  ", out);
	}
	if (messages.n)
		fputc('\n', out);
	EACH(message, messages)
		fprintf(out, "%s\n", message->text);
	return (struct strings){ 0 };
}
