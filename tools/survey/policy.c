// SPDX-License-Identifier: GPL-2.0-or-later
/* A first policy. It changes the rails of no healthy job, and says nothing of other nodes. */
#include "tools/survey/survey.h"

/* These keep the file within the limits of a policy. */
#define LONGEST_MATCH 1000
#define MOST_MODELS 500

/* Whether the rails' names mean the rails on this node, which they may not once a card has gone. */
static bool names_fit(const struct model *model, const struct member *member)
{
	EACH(usual, model->ports) {
		const struct member_port *own = &member->ports[usual - model->ports.at];
		const char *name =
			own->port ? port_short_name(own->port->device, own->port->number) : NULL;
		bool rail = own->fate.role == ROLE_COMPUTE &&
			    (usual->role == ROLE_COMPUTE || !own->fate.fault);

		if (name && (rail ? usual->role != ROLE_COMPUTE || !text_equal(name, usual->name) :
				    strings_have(model->rails, name)))
			return false;
	}
	return true;
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the list
static void write_match(struct strings nodes, FILE *out)
{
	const char *list = hostlist_fold(nodes);

	if (strlen(list) <= LONGEST_MATCH) {
		fprintf(out, "match = %s\n", list);
		return;
	}
	write_match((struct strings){ { nodes.at, nodes.n / 2 } }, out);
	write_match((struct strings){ { nodes.at + nodes.n / 2, nodes.n - nodes.n / 2 } }, out);
}

static void write_rails(const struct model *model, const char *off, FILE *out)
{
	struct strings names = { 0 };

	EACH(port, model->ports)
		if (port->role == ROLE_COMPUTE)
			PUSH(names, port_name(port->example->device, port->example->number));
	EACH(finding, model->said.findings)
		if (finding->code == FINDING_RAILS_UNSURE) {
			fprintf(out, "# Check this list: %s.\n", text_printable(finding->fact));
			break;
		}
	fprintf(out, "%shcas = %s\n", off, strings_join(names, ", "));
}

static void write_model(const struct model *model, size_t number, FILE *out)
{
	/* A launch can tell storage from the rails by its traffic, unless hcas names it. */
	bool sure = model->tested || divides_evenly(model->rails.n, model_example(model)->gpus.n);
	const char *expect =
		fmt("%sexpect-rails = %zu\n", sure ? "" : "# ", MIN(model->rails.n, 32));
	struct strings nodes[2] = { 0 };

	EACH(member, model->members)
		PUSH(nodes[!names_fit(model, *member)], (*member)->node.name);
	fprintf(out, "\n# %s with %s\n", text_counted(model->members.n, "node"),
		model_title(model));
	if (!model->rails.n || !model_example(model)->gpus.n) {
		fprintf(out, "# There is nothing to name on %s.\n",
			hostlist_brief(member_names(model->members)));
		return;
	}
	if (nodes[0].n) {
		fprintf(out, "[nodes model-%zu]\n", number);
		write_match(nodes[0], out);
		if (!sure)
			fputs("# These do not divide among the GPUs, so one may be for storage. Check them first.\n",
			      out);
		write_rails(model, sure ? "" : "# ", out);
		fputs(expect, out);
		if (findings_codes(model->said.findings).has[FINDING_DSCP_UNKNOWN])
			fprintf(out, "# Ask which DSCP is lossless. %s:\n# dscp = %d\n",
				model->suggested_dscp ? "The cards suggest" : "For example",
				model->suggested_dscp ? model->suggested_dscp : 26);
	}
	if (nodes[1].n) {
		fprintf(out,
			"# Those names do not fit these nodes as they are now. Once they do, match them above.\n[nodes model-%zu-odd]\n",
			number);
		write_match(nodes[1], out);
		fputs(expect, out);
	}
}

const char *survey_policy(const struct site_survey *survey)
{
	struct text text;
	FILE *out = text_open(&text);

	fputs("# Written by \"snccl survey\"; see snccl.conf(5). hcas names the rails, and a node with fewer\n"
	      "# than expect-rails draws a warning. No job is refused. On other nodes, snccl's rules choose.\n",
	      out);
	EACH(model, survey->models)
		if (model - survey->models.at < MOST_MODELS)
			write_model(model, model - survey->models.at + 1, out);
	return text_close(&text);
}
