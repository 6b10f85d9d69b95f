// SPDX-License-Identifier: GPL-2.0-or-later
/* A survey of running nodes, through srun. Each sends its inventory, and then shakes hands. */
#include "tools/health/health.h"
#include "tools/survey/survey.h"

#define GREETING_PATIENCE_MS 30000
#define BEFORE_INVENTORY '\f' /* neither the codec nor JSON writes it */

/* srun sends every question to every node, which grows with the square of their number. */
#define MOST_NODES_TESTED 1024

struct live {
	struct wire wire; /* first, so that it leads to the rest */
	struct talk talk;
	struct site_survey *survey;
};

struct preface {
	const char *step_nodes;
	const char *partition;
	struct findings checks;
};

static void code_preface(struct codec *codec, struct preface *preface)
{
	code_opening(codec, &preface->step_nodes);
	code_optional_text(codec, &preface->partition);
	code_findings(codec, &preface->checks);
}

void code_exchange(struct codec *codec, struct exchange *exchange)
{
	code_int(codec, &exchange->round, 0, INT_MAX);
	code_handshake_question(codec, &exchange->question);
	code_handshake_answer(codec, &exchange->answer);
}

const char *live_greeting(const struct inventory *inventory, const char *step_nodes,
			  struct findings checks)
{
	struct preface preface = { step_nodes, getenv("SLURM_JOB_PARTITION"), checks };

	return fmt("%s%c%s", ENCODE(code_preface, &preface), BEFORE_INVENTORY,
		   json_dumped(inventory_json(inventory), JSON_COMPACT));
}

static void lose(struct live *live, size_t node, const char *why)
{
	roster_drop(&live->talk.roster, node);
	FIND(&live->survey->left_out.findings, FINDING_NODE_LOST, live->talk.roster.names.at[node],
	     why, .severity = SEVERITY_ERROR);
}

static void shake(struct wire *wire, const struct agreement *agreement, const struct node *nodes,
		  size_t count, struct handshake_answer *answers)
{
	struct live *live = (struct live *)wire;
	struct roster *roster = &live->talk.roster;
	bool *asked = NEW_N(bool, roster->names.n);
	int round = roster_next_round(roster);
	struct strings lines = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct exchange exchange = { round,
					     .question =
						     agreement_question(agreement, i).handshake };
		size_t node = roster_find(roster, nodes[i].name);

		asked[node] = exchange.question.step && roster->states[node] == ROSTER_AWAITED;
		if (asked[node])
			PUSH(lines, fmt("%s %s", nodes[i].name, ENCODE(code_exchange, &exchange)));
	}
	for (size_t node = 0; node < roster->names.n; node++)
		if (!asked[node])
			roster_answer(roster, node, round);

	const char **heard = talk_ask(&live->talk, strings_join(lines, "\n"));
	for (size_t i = 0; i < count; i++) {
		size_t node = roster_find(roster, nodes[i].name);
		struct exchange exchange = { 0 };

		if (heard[node] && DECODE(code_exchange, heard[node], &exchange))
			answers[i] = exchange.answer;
		else if (asked[node] && !child_ended(live->talk.child))
			lose(live, node, "stopped answering, so its rails are not tested");
	}
}

static void take_greeting(struct live *live, size_t node, const char *text)
{
	const char *json = text ? strchr(text, BEFORE_INVENTORY) : NULL;
	struct inventories read = { 0 };
	struct preface preface = { 0 };
	const char *error = text ? GARBLED_GREETING : "never answered";

	if (!json || !DECODE(code_preface, text_slice(text, json - text), &preface) ||
	    !inventories_parse("its inventory", json + 1, strlen(json + 1), &read, &error)) {
		lose(live, node, error);
		return;
	}
	read.at->node = live->talk.roster.names.at[node];
	survey_add(live->survey, read.at)->checks = preface.checks;
	live->survey->query.partition = preface.partition;
}

/* Slurm passes over a node that is drained, down or busy without a word. */
static void name_the_absent(struct live *live)
{
	struct roster *roster = &live->talk.roster;
	const char *error;
	struct slurm_nodes rows = slurm_list(NULL, &error);

	EACH(row, rows)
		if (text_equal(row->partition, live->survey->query.partition) &&
		    roster_find(roster, row->name) == roster->names.n)
			FIND(&live->survey->left_out.findings, FINDING_NOT_TESTED, row->name,
			     fmt("in the partition but not in the step, and now %s",
				 strings_join(row->state, "+")),
			     .severity = SEVERITY_UNKNOWN);
}

bool survey_live(struct site_survey *survey, struct strings options, const char *config,
		 const char **error)
{
	struct srun srun = { .tool = "survey" };
	struct live live = { { shake }, { .srun = &srun }, survey };
	struct strings arguments = { 0 };

	if (!srun_prepare(&srun, options, false, error))
		return false;
	if (config)
		PUSH(arguments, fmt("--config=%s", config));
	if (survey->query.named_profiles)
		PUSH(arguments, fmt("--nccl-profile=%s", survey->query.named_profiles));

	/* The plugin is to leave the step alone. Unlike the option, this does no harm without it.
	 */
	struct strings greetings = talk_begin(&live.talk, arguments, PASSED_ON("nccl_profile=none"),
					      GREETING_PATIENCE_MS);
	for (size_t node = 0; node < greetings.n; node++)
		take_greeting(&live, node, greetings.at[node]);

	bool done = survey_run(survey, greetings.n <= MOST_NODES_TESTED ? &live.wire : NULL, error);
	if (!talk_end(&live.talk, error))
		return false;
	name_the_absent(&live);
	return done;
}
