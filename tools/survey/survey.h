// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A cluster's nodes, sorted into models and compared within each. The roles and faults are those of
 * an agreement among all nodes of a model.
 */
#pragma once

#include "decide/rails/rails.h"
#include "tools/check/check.h"
#include "tools/inventory/inventory.h"
#include "tools/plan/plan.h"

/* One port of a model. */
struct model_port {
	const char *name;
	const struct port *example;
	enum port_role role;
	const char *reason;
	int rate;
};

/* A node's port in such a place. Zeroed, the node lacks it. */
struct member_port {
	const struct port *port;
	struct port_fate fate;
};

struct member {
	struct node node;
	struct findings checks;	   /* the host checks, which only a live node runs */
	struct findings oddities;  /* how its ports differ from the model's */
	const size_t *places;	   /* for each of its ports, the model's */
	struct member_port *ports; /* by the model's */
	const struct choice *choice;
};

struct members {
	VEC(struct member *);
};

struct model {
	struct members members; /* the first is the most typical */
	struct members sound;	/* those of the last agreement */
	VEC(struct model_port) ports;
	struct strings rails;
	bool tested;	    /* by the handshake */
	int suggested_dscp; /* or 0 */
	struct check_result said;

	/* What survey_find_models() goes by. */
	size_t alike; /* the nodes of its own build */
	int fastest;
	struct index places; /* numbers its ports */
	struct strings devices;
	bool by_name; /* its PCI addresses differ from node to node, as in some virtual machines */
};

struct site_survey {
	const struct site *site;
	struct policy_query query;
	struct members members;
	VEC(struct model) models; /* the commonest first */
	struct check_result left_out;
};

struct member *survey_add(struct site_survey *survey, struct inventory *inventory);

/* Finds the models, and judges each. The wire may be NULL. False for an unknown profile. */
bool survey_run(struct site_survey *survey, struct wire *wire, const char **error);

/* The same for the nodes that srun gives with these options. The policy file may be NULL. */
bool survey_live(struct site_survey *survey, struct strings options, const char *config,
		 const char **error);

/* The stages of a run. */
void survey_find_models(struct site_survey *survey);
void survey_foretell(struct model *model);

/* The nodes that are faulty or unlike their model. */
struct strings survey_odd_nodes(const struct site_survey *survey);

/* It fits one screen however many nodes there are, while JSON folds nothing away. */
void survey_print(const struct site_survey *survey, FILE *out);
json_t *survey_json(const struct site_survey *survey);

/* A policy file that names and counts each model's rails. */
const char *survey_policy(const struct site_survey *survey);

/* "8 NVIDIA GPUs and 8 InfiniBand rails of 400 Gb/s" */
const char *model_title(const struct model *model);
struct strings member_names(struct members members);

/* As they are if they are few, and else folded like hosts. */
const char *port_list(struct strings names);

static inline const struct inventory *model_example(const struct model *model)
{
	return model->members.at[0]->node.inventory;
}

/* What the tasks of a live survey say: a greeting, and then answers to the handshake. */
const char *live_greeting(const struct inventory *inventory, const char *step_nodes,
			  struct findings checks);

/* One of the two is empty. A question's line begins with the name of its node. */
struct exchange {
	int round;
	struct handshake_question question;
	struct handshake_answer answer;
};

void code_exchange(struct codec *codec, struct exchange *exchange);
