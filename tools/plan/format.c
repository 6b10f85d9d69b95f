// SPDX-License-Identifier: GPL-2.0-or-later
/* A plan, written for people, programs and shells. */
#include "decide/compare.h"
#include "decide/rails/rails.h"
#include "output/step_json.h"
#include "tools/plan/plan.h"
#include "util/hostlist.h"

#define LISTED_VALUES 8

static const char *title_of(const struct plan *plan)
{
	struct strings profiles = plan->nodes->policy->profiles;
	const char *profile = profiles.n ? strings_join(profiles, ",") : "none";
	struct strings nodes = { 0 };

	if (!plan->nodes->inventory)
		return fmt("Profile %s, without inventories: no port or interface is chosen",
			   profile);
	EACH(review, plan->reviews)
		PUSH(nodes, review->node);
	return fmt("Profile %s on %s", profile, hostlist_brief(nodes));
}

/* Each variable with its reason, each port's role, then the findings. */
static void write_table(const struct plan *plan, FILE *out)
{
	struct messages messages = findings_fold(plan->findings);

	fprintf(out, "%s:\n", text_printable(title_of(plan)));
	reviews_explain(plan->reviews, "  ", out);
	if (plan->decision.roles.n) {
		fputs("\nPorts:\n", out);
		roles_explain(plan->decision.roles, "  ", out);
	}
	if (messages.n)
		fputc('\n', out);
	EACH(message, messages)
		fprintf(out, "%s\n", message->text);
}

static json_t *variables_value(struct reviews reviews)
{
	struct shared_values values = reviews_fold(reviews);
	json_t *array = json_array();

	EACH(value, values)
		json_array_append_new(array,
				      json_pack("{so so so so so}", "name",
						json_text(value->variable.name), "value",
						json_text(value->variable.value), "nodes",
						json_text(hostlist_fold(value->nodes)), "source",
						json_text(value->variable.source), "overrode",
						json_text(value->variable.overrode)));
	return array;
}

static json_t *findings_value(struct findings findings)
{
	struct messages messages = findings_fold(findings);
	json_t *array = json_array();

	EACH(message, messages)
		json_array_append_new(array, json_pack("{ss sb so so}", "code",
						       finding_kinds[message->code].name, "fatal",
						       message->severity == SEVERITY_ERROR, "nodes",
						       json_text(hostlist_fold(message->nodes)),
						       "message", json_text(message->text)));
	return array;
}

static json_t *nodes_value(const struct plan *plan)
{
	json_t *object = json_object();

	EACH(review, plan->reviews) {
		json_t *value = json_choice(&plan->decision.choices[review - plan->reviews.at]);
		json_t *environment = json_object();

		EACH(variable, review->variables)
			json_object_set_new(environment, text_printable(variable->name),
					    json_text(variable->value));
		json_object_update_new(value,
				       json_pack("{so s[]}", "environment", environment, "roles"));
		json_object_set_new(object, review->node, value);
	}
	EACH(node, plan->decision.roles)
		EACH(port, node->ports)
			json_array_append_new(
				json_object_get(json_object_get(object, node->node), "roles"),
				json_pack("{so ss so sb}", "port",
					  json_text(port_name(port->port->device,
							      port->port->number)),
					  "role", role_name(port->role), "reason",
					  json_text(port->reason), "used", port->used));
	return object;
}

static void write_json(const struct plan *plan, FILE *out)
{
	json_print(json_pack("{si so so so so}", "version", 1, "profiles",
			     json_texts(plan->nodes->policy->profiles), "variables",
			     variables_value(plan->reviews), "findings",
			     findings_value(plan->findings), "nodes", nodes_value(plan)),
		   out);
}

static void comment(const char *text, FILE *out)
{
	fprintf(out, "# %s\n", text_printable(text));
}

struct strings plan_write(const struct plan *plan, const struct format *format, FILE *out)
{
	struct strings differing = { 0 };

	if (format->begin)
		format->begin(plan, out);
	if (!format->assign)
		return differing;

	struct shared_values values = reviews_fold(plan->reviews);
	fputs(format->head ?: "", out);
	comment(fmt("Written by \"snccl plan\". %s.", title_of(plan)), out);
	for (size_t start = 0, end = 0; start < values.n; start = end) {
		const struct reviewed_variable *usual = &values.at[start].variable;
		size_t alike = 0;

		for (; end < values.n && text_equal(values.at[end].variable.name, usual->name);
		     end++)
			if (text_equal(values.at[end].variable.value, usual->value))
				alike += values.at[end].nodes.n;
		fputc('\n', out);
		if (alike == plan->reviews.n) {
			comment(usual->source, out);
			format->assign(variable_named(*plan->variables, usual->name), out);
			continue;
		}
		PUSH(differing, usual->name);
		comment(fmt("%s differs between nodes, so it is not set here:", usual->name), out);
		for (size_t i = start; i < end && i < start + LISTED_VALUES; i++)
			comment(fmt("  %s: %s", hostlist_brief(values.at[i].nodes),
				    values.at[i].variable.value),
				out);
	}
	fputs(format->tail ?: "", out);
	return differing;
}

/* Folders go before whatever the path is when the script runs. */
static bool only_prepends(const struct variable *variable)
{
	return *variable_folders(variable) &&
	       (!variable->winner || variable->winner->layer == LAYER_USER_ENVIRONMENT);
}

static void assign_in_sh(const struct variable *variable, FILE *out)
{
	const char *name = variable->name;

	if (only_prepends(variable))
		fprintf(out, "export %s=%s\"${%s:+:$%s}\"\n", name,
			text_shell_word(variable_folders(variable)), name, name);
	else
		fprintf(out, "export %s=%s\n", name, text_shell_word(variable_whole(variable)));
}

static void begin_sbatch(const struct plan *plan, FILE *out)
{
	const struct inventory *inventory = plan->nodes->inventory;

	fputs("#!/bin/bash\n", out);
	if (inventory)
		fprintf(out, "#SBATCH --nodes=%zu\n", plan->count);
	if (inventory && inventory->gpus.n)
		fprintf(out, "#SBATCH --gpus-per-node=%zu\n", inventory_step_gpu_count(inventory));
}

/* NCCL takes all after the first "=" as it is: no quotes, no export, no comment. */
static void assign_in_conf(const struct variable *variable, FILE *out)
{
	const char *line = fmt("%s=%s", variable->name, variable_whole(variable));

	if (!text_after(line, "NCCL_") && !text_after(line, "RCCL_"))
		comment(fmt("Not NCCL's own, so set it in the environment: %s", line), out);
	else if (strpbrk(line, "\r\n"))
		comment(fmt("This file cannot hold a line break: %s", line), out);
	else
		fprintf(out, "%s\n", line);
}

static const char *python_literal(const char *text)
{
	bool bytes = !text_equal(text, text_printable(text));
	struct text literal;
	FILE *out = text_open(&literal);

	fputs(bytes ? "os.fsdecode(b\"" : "\"", out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (bytes && (*at < ' ' || *at > '~'))
			fprintf(out, "\\x%02x", *at);
		else
			fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	}
	fputs(bytes ? "\")" : "\"", out);
	return text_close(&literal);
}

static void assign_in_python(const struct variable *variable, FILE *out)
{
	const char *name = python_literal(variable->name);

	if (only_prepends(variable))
		fprintf(out,
			"os.environ[%s] = \":\".join(filter(None, [%s, os.environ.get(%s)]))\n",
			name, python_literal(variable_folders(variable)), name);
	else
		fprintf(out, "os.environ[%s] = %s\n", name,
			python_literal(variable_whole(variable)));
}

const struct format plan_formats[] = {
	{ "table", .begin = write_table },
	{ "sh", .assign = assign_in_sh },
	{ "sbatch", begin_sbatch, assign_in_sh, .tail = "\nsrun \"$@\"\n" },
	{ "nccl.conf", .assign = assign_in_conf },
	{ "python", .assign = assign_in_python,
	  .head = "# Run this before NCCL starts, as before torch.distributed.init_process_group().\n"
		  "import os\n\n" },
	{ "json", .begin = write_json },
	{ 0 },
};
