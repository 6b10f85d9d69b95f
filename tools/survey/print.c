// SPDX-License-Identifier: GPL-2.0-or-later
/* A survey as text and as JSON. */
#include "tools/survey/survey.h"
#include "util/table.h"

#define UNFOLDED_PORTS 8
#define LONGEST_LIST 100
#define MODELS_SHOWN 6
#define ROLES_SHOWN 8

const char *port_list(struct strings names)
{
	const char *list =
		names.n > UNFOLDED_PORTS ? hostlist_fold(names) : strings_join(names, ",");

	return strlen(list) <= LONGEST_LIST ? list :
					      fmt("%s and %zu more", names.at[0], names.n - 1);
}

struct strings member_names(struct members members)
{
	struct strings names = { 0 };

	EACH(member, members)
		PUSH(names, (*member)->node.name);
	return names;
}

const char *model_title(const struct model *model)
{
	const struct inventory *example = model_example(model);
	const char *gpus = !example->gpus.n ?
				   "no GPU" :
				   text_counted(example->gpus.n,
						example->gpus.at->vendor == GPU_AMD ? "AMD GPU" :
										      "NVIDIA GPU");

	EACH(port, model->ports)
		if (port->role == ROLE_COMPUTE)
			return fmt("%s and %s%s", gpus,
				   text_counted(model->rails.n,
						fmt("%s rail",
						    link_layer_name(port->example->link_layer))),
				   port->rate ? fmt(" of %d Gb/s", port->rate) : "");
	return fmt("%s and %s", gpus,
		   *example->external_fabric ? example->external_fabric : "no rail");
}

struct strings survey_odd_nodes(const struct site_survey *survey)
{
	struct strings nodes = { 0 };
	struct index seen = { 0 };

	EACH(model, survey->models)
		EACH(finding, model->said.findings)
			if (finding->severity == SEVERITY_ERROR && finding->node &&
			    index_of_text(&seen, finding->node) == nodes.n)
				PUSH(nodes, finding->node);
	return nodes;
}

/* One row for all ports with the same role and reason, and the rails first. */
static void print_roles(const struct model *model, FILE *out)
{
	VEC(struct strings) names = { 0 };
	VEC(const struct model_port *) rows = { 0 };
	struct index seen = { 0 };
	struct table table = { 0 };

	for (int rails = 1; rails >= 0; rails--)
		EACH(port, model->ports) {
			if ((port->role == ROLE_COMPUTE) != rails)
				continue;

			size_t row = index_of_text(&seen, fmt("%d %s", port->role, port->reason));
			if (row == rows.n) {
				PUSH(rows, port);
				PUSH(names, (struct strings){ 0 });
			}
			PUSH(names.at[row], port->name);
		}
	for (size_t row = 0; row < rows.n && row < ROLES_SHOWN; row++)
		table_row(&table, "%s\t%s\t%s", role_name(rows.at[row]->role),
			  port_list(names.at[row]), rows.at[row]->reason);
	if (rows.n > ROLES_SHOWN)
		table_row(&table, "and more, which --json lists");
	table_print(&table, "  ", out);
}

static void print_model(const struct model *model, FILE *out)
{
	struct check_summary summary = check_summarize(&model->said);

	fprintf(out, "%s: %s with %s\n", hostlist_brief(member_names(model->members)),
		text_counted(model->members.n, "node"), model_title(model));
	print_roles(model, out);
	EACH(group, summary.groups)
		if (group->first.severity < SEVERITY_ERROR && group->nodes.n >= model->sound.n)
			group->nodes.n = 0;
	check_print_groups(&summary, SEVERITY_NOTE, "  change", out);
	check_print_groups(&summary, SEVERITY_UNKNOWN, "  unknown", out);
	check_print_groups(&summary, SEVERITY_WARNING, "  warning", out);
	check_print_groups(&summary, SEVERITY_ERROR, "  ODD", out);
	fputc('\n', out);
}

void survey_print(const struct site_survey *survey, FILE *out)
{
	struct check_summary left_out = check_summarize(&survey->left_out);
	struct strings odd = survey_odd_nodes(survey);
	struct strings hidden = { 0 };

	EACH(model, survey->models)
		if (model - survey->models.at < MODELS_SHOWN)
			print_model(model, out);
		else
			strings_append(&hidden, member_names(model->members));
	if (hidden.n)
		fprintf(out, "%s: other models, which --json lists\n", hostlist_brief(hidden));
	check_print_groups(&left_out, SEVERITY_UNKNOWN, "left out", out);
	check_print_groups(&left_out, SEVERITY_ERROR, "LEFT OUT", out);
	fprintf(out, "%s of %s; ", text_counted(survey->members.n, "node"),
		text_counted(survey->models.n, "model"));
	if (odd.n)
		fprintf(out, "%zu %s odd: %s\n", odd.n, odd.n == 1 ? "is" : "are",
			hostlist_brief(odd));
	else
		fputs("none is odd\n", out);
}

static json_t *model_json(const struct model *model)
{
	json_t *ports = json_array();

	EACH(port, model->ports)
		json_array_append_new(
			ports, json_pack("{so ss si ss so}", "port", json_printable(port->name),
					 "link_layer", link_layer_name(port->example->link_layer),
					 "rate", port->rate, "role", role_name(port->role),
					 "reason", json_printable(port->reason)));
	return json_pack("{ss si so so so}", "nodes", hostlist_fold(member_names(model->members)),
			 "gpus", (int)model_example(model)->gpus.n, "rails",
			 json_printables(model->rails), "ports", ports, "remarks",
			 check_remarks_json(&model->said));
}

json_t *survey_json(const struct site_survey *survey)
{
	struct strings odd = survey_odd_nodes(survey);
	json_t *models = json_array();

	EACH(model, survey->models)
		json_array_append_new(models, model_json(model));
	return json_pack("{si ss? so so}", "version", 1, "odd", odd.n ? hostlist_fold(odd) : NULL,
			 "models", models, "left_out", check_remarks_json(&survey->left_out));
}
