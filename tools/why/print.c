// SPDX-License-Identifier: GPL-2.0-or-later
/* The verdict in a line, then the evidence and what to do. Only a cause names a rank or node. */
#include <inttypes.h>

#include "tools/why/why.h"
#include "util/table.h"
#include "watch/rank_groups.h"
#include "watch/traffic.h"

#define MOST_CAUSES 4
#define MOST_GROUPS 6

/* UNKNOWN_COUNT if no port has such a counter. */
static uint64_t total(const struct step *step, enum port_count count)
{
	uint64_t sum = UNKNOWN_COUNT;

	EACH(port, step->ports)
		if (port->counts[count] != UNKNOWN_COUNT)
			sum = count_add(sum == UNKNOWN_COUNT ? 0 : sum, port->counts[count]);
	return sum;
}

/* A step that has made no choice of its own lives on the job's. */
static const char *network_of(const struct verdict *verdict)
{
	const struct step *step = verdict->focus;
	const struct step *launch = step;
	uint64_t losses = total(step, TALLY_LOSSES);
	uint64_t again = total(step, TALLY_RETRANSMISSIONS);
	struct strings words = { 0 };

	EACH(other, verdict->steps)
		if (!launch->transport && other->for_script)
			launch = other;
	if (launch->rails_used)
		PUSH(words,
		     fmt("%d of %s", launch->rails_used,
			 text_counted(MAX(launch->rails_used, launch->rails_present), "rail")));
	else if (text_equal(launch->transport, "tcp"))
		PUSH(words, "TCP");
	else
		PUSH(words, step->ports.n ? text_counted(step->ports.n, "port") :
					    "ports of NCCL's choice");
	if (total(step, TALLY_SENT) && total(step, TALLY_SENT) != UNKNOWN_COUNT)
		PUSH(words, fmt("%s sent", bytes_text(total(step, TALLY_SENT))));
	if (losses != UNKNOWN_COUNT)
		PUSH(words, losses ? text_counted(losses, "lost packet") : "no losses");
	if (again && again != UNKNOWN_COUNT)
		PUSH(words, text_counted(again, "retransmission"));
	return strings_join(words, ", ");
}

/* One group for each fate, in the order of their ends. Tasks stand in where no rank was seen. */
static struct rank_groups ranks_of(const struct step *step)
{
	struct rank_groups ranks = { 0 };
	struct index fates = { 0 };

	for (enum process_role role = PROCESS_RANK; role <= PROCESS_LAUNCHER && !ranks.n; role++)
		EACH(group, step->judged) {
			if (group->first.role != role)
				continue;

			size_t number = index_of_text(&fates, rank_fate(&group->first, false));
			if (number == ranks.n)
				PUSH(ranks, (struct rank_group){ .first = group->first });
			ranks.at[number].count += group->count;
		}
	return ranks;
}

static const char *ranks_in_brief(const struct step *step)
{
	struct rank_groups ranks = ranks_of(step);

	if (ranks.n != 1)
		return ranks.n ? "no rank stands out as the cause" :
				 "nothing is recorded of its ranks";
	return fmt("%s %s", ranks.at->first.role == PROCESS_LAUNCHER ? "the script" : "every rank",
		   rank_fate(&ranks.at->first, false));
}

static const char *headline(const struct verdict *verdict)
{
	const struct message *first = verdict->causes.n ? &verdict->causes.at->message : NULL;

	/* The launch has made up for these, so they must not pass for the cause of a hang. */
	if (first && !verdict_explains(verdict) &&
	    (first->code == FINDING_RAIL_DROPPED || first->code == FINDING_TCP_FALLBACK))
		return fmt("%s; that slows a job, and does not stop it [%s]", first->problem,
			   finding_kinds[first->code].name);
	if (first)
		return fmt("%s [%s]", first->problem, finding_kinds[first->code].name);
	if (!verdict->focus)
		return "It is running, and snccl has recorded nothing against it";
	return fmt("%s: %s; %s",
		   verdict->focus->ports.n ? "The network was sound" :
					     "No fault of the network was seen",
		   network_of(verdict), ranks_in_brief(verdict->focus));
}

static const char *outcome_of(const struct verdict *verdict, const struct step *step)
{
	if (step->refused)
		return "refused";
	if (step->ended)
		return step->failed ? "failed" : "completed";
	return verdict->running && step->began ? "running" : "unknown";
}

static void add_step(struct table *table, const struct verdict *verdict)
{
	const struct step *step = verdict->focus;
	struct rank_groups ranks = ranks_of(step);
	const char *outcome = outcome_of(verdict, step);

	table_row(table, "Step\t%s.%s%s, started at %s; %s", verdict->id, step->name,
		  step->nodes ? fmt(" on %s", text_counted(step->nodes, "node")) : "",
		  timestamp_text(step->began ? step->began / 1000 : step->since),
		  step->ended			 ? fmt("%s after %" PRId64 " s",
				       step->failed ? "failed or was cancelled" : outcome,
						       MAX(step->time - step->began / 1000, 0)) :
		  text_equal(outcome, "unknown") ? "no end is recorded" :
						   outcome);
	table_row(table, "Network\t%s", network_of(verdict));
	for (size_t i = 0; i < MIN(ranks.n, MOST_GROUPS); i++) {
		const struct rank_group *group = &ranks.at[i];

		table_row(table, "%s\t%d %s%s%s", i ? "" : "Ranks", group->count,
			  rank_fate(&group->first, group->count > 1),
			  group->first.ended && group->first.status != STATUS_LEFT ?
				  fmt("%s%s %s", group->first.trouble ? ", and ended" : "",
				      group->count > 1 ? ", the first at" : " at",
				      timestamp_text(group->first.ended / 1000)) :
				  "",
			  i + 1 == MOST_GROUPS && ranks.n > MOST_GROUPS ? "; --json has the rest" :
									  "");
	}
}

static struct strings advice(const struct verdict *verdict)
{
	struct strings lines = { 0 };

	for (size_t i = 0; i < MIN(verdict->causes.n, MOST_CAUSES); i++) {
		const struct message *message = &verdict->causes.at[i].message;

		/* To leave a node out helps the job, and the code's own remedy mends the node. */
		strings_add_once(&lines, text_after(message->remedy, "--exclude=") ?
						 fmt("%s; %s", message->remedy,
						     finding_kinds[message->code].remedy) :
						 message->remedy);
	}
	if (verdict_explains(verdict))
		return lines;
	if (verdict->running && !verdict->remark)
		PUSH(lines,
		     fmt("if it hangs, \"snccl why --ras %s\" asks NCCL which rank is behind",
			 verdict->id));
	else if (verdict->focus && verdict->focus->failed)
		PUSH(lines,
		     "unless it was cancelled, \"snccl logs\" finds the first error in the job's output");
	else if (verdict->from_log && verdict_is_open(verdict))
		PUSH(lines, fmt("if it still runs, \"sudo -u OWNER snccl why %s\" sees its ranks",
				verdict->id));
	return lines;
}

void verdict_print(const struct verdict *verdict, FILE *out)
{
	struct strings lines = advice(verdict);
	struct table table = { 0 };

	fprintf(out, "Job %s: %s\n\n", verdict->id, headline(verdict));
	if (verdict->focus)
		add_step(&table, verdict);
	for (size_t i = 1; i < MIN(verdict->causes.n, MOST_CAUSES); i++) {
		const struct cause *cause = &verdict->causes.at[i];

		table_row(&table, "Also\t%s [%s]%s", cause->message.problem,
			  finding_kinds[cause->message.code].name,
			  cause->step && cause->step != verdict->focus ?
				  fmt(", in step %s", cause->step->name) :
				  "");
	}
	if (verdict->causes.n > MOST_CAUSES)
		table_row(&table, "\tand %zu more, which --json has",
			  verdict->causes.n - MOST_CAUSES);
	if (verdict->restarts)
		table_row(&table, "Requeued\t%s%s%s", text_counted(verdict->restarts, "time"),
			  verdict->before ? ", after this: " : "",
			  verdict->before ? verdict->before->message.problem : "");
	if (verdict->remark)
		table_row(&table, "NCCL\t%s", verdict->remark);
	if (verdict->skipped)
		table_row(&table, "Skipped\t%s",
			  text_counted(verdict->skipped, "torn or foreign line"));
	EACH(line, lines)
		table_row(&table, "%s\t%s", line == lines.at ? "To do" : "", *line);
	table_print(&table, "", out);
}

static json_t *step_json(const struct verdict *verdict, const struct step *step)
{
	return json_pack("{ss ss ss si sI ss? si si so so}", "job", step->job, "step", step->name,
			 "outcome", outcome_of(verdict, step), "restarts", step->restarts, "nodes",
			 (json_int_t)step->nodes, "transport", step->transport, "rails_used",
			 step->rails_used, "rails_present", step->rails_present, "ports",
			 json_tallies(step->ports), "ranks", json_rank_groups(step->ranks));
}

void verdict_print_json(const struct verdict *verdict, FILE *out)
{
	json_t *causes = json_array();
	json_t *steps = json_array();

	EACH(cause, verdict->causes) {
		json_t *one = json_message(&cause->message);

		json_object_set_new(one, "step", json_text(cause->step ? cause->step->name : NULL));
		json_array_append_new(causes, one);
	}
	EACH(step, verdict->steps)
		json_array_append_new(steps, step_json(verdict, step));
	json_print(json_pack("{ss ss sb so so so sI}", "job", verdict->id, "verdict",
			     headline(verdict), "running", verdict->running, "causes", causes,
			     "steps", steps, "ras", json_printable(verdict->remark), "skipped",
			     (json_int_t)verdict->skipped),
		   out);
}
