// SPDX-License-Identifier: GPL-2.0-or-later
/* A plan for people: each variable with its reason, each port's role, then the findings. */
#include "decide/compare.h"
#include "decide/roles.h"
#include "tools/plan/format.h"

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
