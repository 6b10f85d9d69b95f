// SPDX-License-Identifier: GPL-2.0-or-later
/* A plan, written for people, shells and programs. Values stay text in every form. */
#pragma once

#include "tools/plan/plan.h"

struct document {
	const struct node *nodes;
	size_t node_count;
	const struct plan *plan;
	size_t shown; /* the one node to write for, or node_count for all */
};

struct format {
	const char *name;
	/* Returns the variables that one file cannot hold, as the nodes' values differ. */
	struct strings (*write)(const struct document *document, FILE *out);
	bool shows_findings;
};

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);
struct strings format_names(void);

struct reviews document_reviews(const struct document *document);
/* Of the nodes that are shown, where they have ports and a say in the rails. */
struct step_roles document_roles(const struct document *document);
const char *document_title(const struct document *document);

struct strings write_table(const struct document *document, FILE *out);
struct strings write_json(const struct document *document, FILE *out);
struct strings write_sh(const struct document *document, FILE *out);
struct strings write_sbatch(const struct document *document, FILE *out);
struct strings write_nccl_conf(const struct document *document, FILE *out);
struct strings write_python(const struct document *document, FILE *out);
