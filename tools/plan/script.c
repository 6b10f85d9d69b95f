// SPDX-License-Identifier: GPL-2.0-or-later
/* The forms that set variables: one file for all nodes. */
#include <string.h>

#include "decide/compare.h"
#include "tools/plan/format.h"
#include "util/hostlist.h"

#define LISTED_VALUES 8

typedef void assignment_writer(const struct variable *variable, FILE *out);

static void comment(const char *text, FILE *out)
{
	fprintf(out, "# %s\n", text_printable(text));
}

static struct strings write_all(const struct document *document, assignment_writer *assign,
				FILE *out)
{
	struct reviews reviews = document_reviews(document);
	struct shared_values values = reviews_fold(reviews);
	struct variables first = document->plan->variables[reviews.at - document->plan->reviews.at];
	struct strings differing = { 0 };

	comment(fmt("Written by \"snccl plan\". %s.", document_title(document)), out);
	for (size_t start = 0, end = 0; start < values.n; start = end) {
		const struct reviewed_variable *usual = &values.at[start].variable;
		size_t alike = 0;

		for (; end < values.n && text_equal(values.at[end].variable.name, usual->name);
		     end++)
			if (text_equal(values.at[end].variable.value, usual->value))
				alike += values.at[end].nodes.n;
		fputc('\n', out);
		if (alike == reviews.n) {
			comment(usual->source, out);
			assign(variable_named(first, usual->name), out);
			continue;
		}
		PUSH(differing, usual->name);
		comment(fmt("%s differs between nodes, so it is not set here:", usual->name), out);
		for (size_t i = start; i < end && i < start + LISTED_VALUES; i++)
			comment(fmt("  %s: %s", hostlist_brief(values.at[i].nodes),
				    values.at[i].variable.value),
				out);
	}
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

struct strings write_sh(const struct document *document, FILE *out)
{
	return write_all(document, assign_in_sh, out);
}

struct strings write_sbatch(const struct document *document, FILE *out)
{
	const struct inventory *inventory = document->nodes->inventory;

	fputs("#!/bin/bash\n", out);
	if (inventory)
		fprintf(out, "#SBATCH --nodes=%zu\n", document->node_count);
	if (inventory && inventory->gpus.n)
		fprintf(out, "#SBATCH --gpus-per-node=%zu\n", inventory_step_gpu_count(inventory));

	struct strings differing = write_sh(document, out);
	fputs("\nsrun \"$@\"\n", out);
	return differing;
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

struct strings write_nccl_conf(const struct document *document, FILE *out)
{
	return write_all(document, assign_in_conf, out);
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

struct strings write_python(const struct document *document, FILE *out)
{
	fputs("# Run this before NCCL starts, as before torch.distributed.init_process_group().\n"
	      "import os\n\n",
	      out);
	return write_all(document, assign_in_python, out);
}
