// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/preflight.h"

#include <jansson.h>
#include <string.h>

#include "handoff/handoff.h"
#include "policy/section.h"
#include "tools/check/child.h"
#include "util/clock.h"
#include "util/hostlist.h"

/* The tasks start together, unless a prolog or the plugin's own deadline holds one back. */
#define HELLO_PATIENCE_MS 90000
#define ORDER_PATIENCE_MS 30000
#define LEAVING_PATIENCE_MS 10000

struct run {
	const struct preflight *preflight;
	struct checkup *checkup;
	struct child *srun;
	json_t *partial; /* by node: the pieces of an answer so far */
	int serial;
	struct lane **lanes; /* by port: its lane in this round */
};

/* An allocation's task counts would override ours, and the rest would take srun's pipes away. */
static const char *const inherited[] = {
	"SLURM_NTASKS",	   "SLURM_NPROCS",     "SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_TRES",
	"SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE",     "SLURM_UNBUFFEREDIO",
	"SLURM_LABELIO",   "SLURM_EXPORT_ENV",
};

struct strings preflight_srun(const struct preflight *preflight)
{
	struct strings argv = text_split("srun --job-name=snccl-check", " ");

	EACH(option, preflight->srun_options)
		PUSH(argv, *option);
	PUSH(argv, "--ntasks-per-node=1");
	return argv;
}

static void pass_on(struct run *run, const char *line)
{
	if (!checkup_take_finding(run->checkup, line))
		run->preflight->relay(line);
}

/* The next whole reply, or NULL at the deadline or at srun's end. */
static const char *listen_for(struct run *run, int64_t deadline, const char **node)
{
	for (const char *line; (line = child_line(run->srun, deadline));) {
		struct piece piece;

		if (!piece_decode(line, &piece)) {
			pass_on(run, line);
			continue;
		}

		const char *start = json_string_value(json_object_get(run->partial, piece.node));
		const char *text = start ? fmt("%s%s", start, piece.text) : piece.text;
		if (piece.last || strlen(text) > PROTOCOL_LONGEST_ANSWER) {
			json_object_del(run->partial, piece.node);
			*node = piece.node;
			return text;
		}
		json_object_set_new(run->partial, piece.node, json_string_nocheck(text));
	}
	return NULL;
}

static int compare_members(const void *a, const void *b)
{
	return strverscmp(((const struct participant *)a)->name,
			  ((const struct participant *)b)->name);
}

static struct participant *member_named(const struct checkup *checkup, const char *name)
{
	return !checkup->members.n ?
		       NULL :
		       bsearch(&(struct participant){ .name = name }, checkup->members.at,
			       checkup->members.n, sizeof(struct participant), compare_members);
}

static void enrol(struct checkup *checkup, const char *step_nodes)
{
	struct strings names = { 0 };
	const char *error;

	if (!hostlist_expand(step_nodes, &names, &error))
		return;
	EACH(name, names)
		PUSH(checkup->members,
		     (struct participant){ .name = *name, .lost = "never answered" });
	SORT(checkup->members, compare_members);
}

static void gather_hellos(struct run *run)
{
	struct checkup *checkup = run->checkup;
	int64_t deadline = NEVER;
	VEC(struct participant) heard = { 0 };
	const char *node;
	const char *text;

	while ((!checkup->members.n || heard.n < checkup->members.n) &&
	       (text = listen_for(run, deadline, &node))) {
		struct participant member = { .name = node };

		if (deadline == NEVER)
			deadline = clock_ms() + HELLO_PATIENCE_MS;
		if (!greeting_decode(text, &member.hello, &member.lost))
			member.hello = (struct greeting){ 0 };
		else if (!checkup->members.n)
			enrol(checkup, member.hello.step_nodes);
		PUSH(heard, member);
		run->preflight->progress(
			fmt("%zu of %zu nodes are ready", heard.n, checkup->members.n));
	}
	EACH(member, heard) {
		struct participant *place = member_named(checkup, member->name);

		if (place)
			*place = *member;
	}
}

static void lose(struct run *run, size_t node)
{
	struct survey *survey = &run->checkup->survey;

	run->checkup->members.at[node].lost = "stopped answering";
	memset(&survey->usable[node * survey->rails.n], 0, survey->rails.n * sizeof(bool));
}

/* Waits for every node, so that no node starts on the next order before its peer is ready. */
static void command(struct run *run, struct order order)
{
	struct checkup *checkup = run->checkup;
	size_t rails = checkup->survey.rails.n;
	int64_t deadline = clock_ms() + ORDER_PATIENCE_MS;
	bool *awaited = NEW_N(bool, checkup->members.n);
	size_t count = 0;
	const char *name;
	const char *text;

	order.serial = ++run->serial;
	child_say(run->srun, order_encode(&order));
	for (size_t node = 0; node < checkup->members.n; node++)
		count += awaited[node] = checkup_takes_part(checkup, node);
	while (count && (text = listen_for(run, deadline, &name))) {
		const struct participant *member = member_named(checkup, name);
		size_t node = member ? (size_t)(member - checkup->members.at) : 0;
		struct reply reply;

		if (!member || !awaited[node] || !reply_decode(text, &reply) ||
		    reply.serial != order.serial || reply.results.n != rails)
			continue;
		awaited[node] = false;
		count--;
		for (size_t rail = 0; rail < rails && run->lanes; rail++)
			if (run->lanes[node * rails + rail])
				result_merge(&run->lanes[node * rails + rail]->result,
					     reply.results.at[rail]);
	}
	for (size_t node = 0; node < checkup->members.n; node++)
		if (awaited[node])
			lose(run, node);
}

static void introduce(struct run *run)
{
	const struct checkup *checkup = run->checkup;
	struct order order = { .kind = ORDER_MEET };

	for (size_t node = 0; node < checkup->members.n; node++) {
		const struct participant *member = &checkup->members.at[node];
		bool part = checkup_takes_part(checkup, node);

		PUSH(order.nodes, part ? member->name : "");
		for (size_t rail = 0; rail < checkup->survey.rails.n; rail++) {
			const char *card =
				part ? member->hello.usage.endpoints.at[rail].card : NULL;

			PUSH(order.cards, card ? card : "");
		}
	}
	command(run, order);
}

/* One rail at a time: together they would measure the host's memory and the task's one CPU. */
static void measure(struct run *run, struct lanes round, size_t rail)
{
	bool wanted = false;

	EACH(lane, round)
		wanted |= lane->rail[0] == rail && lane->rail[1] == rail &&
			  lane->result.outcome == OUTCOME_PASSED;
	if (!wanted)
		return;
	run->preflight->progress(fmt("round %d: measuring %s", run->checkup->rounds,
				     run->checkup->usual.endpoints.at[rail].name));
	command(run, (struct order){ .kind = ORDER_LATENCY, .rail = (int)rail });
	command(run, (struct order){ .kind = ORDER_BANDWIDTH, .rail = (int)rail });
}

static void play(struct run *run, struct lanes round)
{
	struct survey *survey = &run->checkup->survey;
	size_t ports = survey->nodes * survey->rails.n;
	struct order join = { .kind = ORDER_JOIN, .hops = { .at = NEW_N(int, ports), .n = ports } };

	run->lanes = NEW_N(struct lane *, ports);
	EACH(lane, round) {
		int a = (int)(lane->node[0] * survey->rails.n + lane->rail[0]);
		int b = (int)(lane->node[1] * survey->rails.n + lane->rail[1]);

		join.hops.at[a] = b - a;
		join.hops.at[b] = a - b;
		run->lanes[a] = run->lanes[b] = lane;
	}
	run->preflight->progress(fmt("round %d: %s %zu paths%s", ++run->checkup->rounds,
				     survey->passes > 1 ? "retrying" : "trying", round.n,
				     survey->crossing ? " between rails" : ""));
	command(run, join);
	command(run, (struct order){ .kind = ORDER_REACH });
	for (size_t rail = 0; rail < survey->rails.n; rail++)
		measure(run, round, rail);
	survey_record(survey, round);
}

/* When srun ends or all nodes fall silent, as at a time limit, that is no node's fault. */
static void remark_on_losses(struct checkup *checkup, bool cut_short)
{
	EACH(member, checkup->members)
		if (member->lost)
			REMARK(checkup, "node-lost", GRAVITY_PROBLEM, one_string(member->name),
			       cut_short ? "the step ended before the check did" : member->lost,
			       cut_short ? "see what srun said" :
					   "look at its slurmd and kernel logs",
			       .blames = !cut_short);
}

/* The step's last --nccl-profile counts, or else the job's, as salloc or sbatch passed it on. */
static bool opted_out(struct strings options)
{
	const char *profiles = getenv("_SLURM_SPANK_OPTION_snccl_nccl_profile");

	if (!profiles)
		profiles = getenv(PASSED_ON("nccl_profile"));
	EACH(option, options) {
		const char *value = text_after(*option, "--nccl-profile=");

		if (value)
			profiles = value;
		else if (text_equal(*option, "--nccl-profile") && option < LAST(options))
			profiles = option[1];
	}
	return profiles && strings_have(text_split(profiles, ", "), NO_PROFILE);
}

static void survey_fabric(struct run *run)
{
	struct checkup *checkup = run->checkup;

	checkup_prepare(checkup);
	if (opted_out(run->preflight->srun_options))
		EACH(member, checkup->members)
			KEEP(check, member->hello.checks, !text_equal(check->name, NO_SETTINGS));
	checkup_judge_hosts(checkup);
	introduce(run);
	for (struct lanes round; (round = survey_next_round(&checkup->survey)).n;)
		play(run, round);

	size_t left = 0;
	for (size_t node = 0; node < checkup->members.n; node++)
		left += checkup_takes_part(checkup, node);
	remark_on_losses(checkup, !left);
	if (checkup->rounds && left)
		checkup_judge_traffic(checkup);
	else if (checkup->members.n == 1)
		REMARK(checkup, "one-node", GRAVITY_UNKNOWN,
		       .fact = "one node has no peer to send to",
		       .remedy = "ask for more, as with -N2");
}

bool preflight_run(const struct preflight *preflight, struct checkup *checkup, const char **error)
{
	struct run run = { .preflight = preflight, .checkup = checkup };
	struct strings argv = preflight_srun(preflight);
	const char *const ours[] = { "--mpi=none", "--kill-on-bad-exit=0",
				     "--wait=0",   preflight->program,
				     "check",	   "--node" };

	for (size_t i = 0; i < COUNT(ours); i++)
		PUSH(argv, ours[i]);
	for (size_t i = 0; i < COUNT(inherited); i++)
		unsetenv(inherited[i]);
	setenv(TOOL_VARIABLE, "check", 1);
	if (!(run.srun = child_start(argv, error)))
		return false;
	run.partial = json_object();
	preflight->progress("waiting for the nodes");
	gather_hellos(&run);
	if (checkup->members.n)
		survey_fabric(&run);

	int64_t deadline = clock_ms() + LEAVING_PATIENCE_MS;
	const char *node;
	child_dismiss(run.srun);
	while (listen_for(&run, deadline, &node))
		continue;
	json_decref(run.partial);

	int status = child_reap(run.srun);
	return checkup->members.n || checkup_count(checkup, GRAVITY_PROBLEM) ||
	       failure(error, "no node began the check, and srun ended with status %d", status);
}
