// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <unistd.h>

#include "agent/trials.h"
#include "cli/cli.h"
#include "tools/survey/survey.h"

#define POLL_US 1000

static const char help[] =
	"Usage: snccl survey [OPTION...] [SRUN OPTION... | INVENTORY...]\n"
	"\n"
	"Says which models of node a cluster has, which nodes are odd, what enabling snccl would\n"
	"change, and what it cannot know. It needs no plugin. Through srun, it also tests each rail.\n"
	"\n"
	"  --write-policy FILE   write a new policy file that names and counts each model's rails\n"
	"  --config FILE         go by this policy file, instead of the site's\n"
	"  --nccl-profile NAMES  go by these profiles\n"
	"  --json                print all of it as JSON\n"
	"\n"
	"Example, for all free nodes of a partition: snccl survey -p gpu -N1-9999\n";

/* The side of a task. It is here, as only cli may use the agent's part in the handshake. */
struct task {
	const struct site *site;
	struct policy_query query;
	struct policy policy;
	struct inventory inventory;
	struct node node;
	struct offer offer;
	struct responder *responder;
};

static const char *greet(void *self, const char *name, const char *step_nodes)
{
	struct task *task = self;
	struct local local = { .query = { &task->inventory, .for_all_jobs = true } };
	const char *error;

	task->query.node = name;
	task->query.partition = getenv("SLURM_JOB_PARTITION");
	local_policy(task->site, task->query, &task->policy, &error);
	task->inventory = probe_node(name);
	probe_add_step(&task->inventory);
	task->inventory.routing = routing_dump();
	task->node = replay_node(&task->inventory, &task->policy);
	task->offer = replay_offer(&task->node);
	task->responder = responder_open(&task->node, &task->offer);
	local_add_rails(&local, &task->policy, (const char *[]){ NULL });
	return live_greeting(&task->inventory, step_nodes, host_check_all(&local.query));
}

static const char *answer(void *self, const char *line)
{
	struct task *task = self;
	const char *text = text_after(line, task->node.name);
	struct exchange asked = { 0 };

	if (!text || *text != ' ' || !DECODE(code_exchange, text + 1, &asked))
		return NULL;

	struct exchange reply = { .round = asked.round };
	responder_begin(task->responder, &asked.question, INT_MAX);
	while (!responder_serve(task->responder, &reply.answer))
		usleep(POLL_US);
	return ENCODE(code_exchange, &reply);
}

static bool write_policy(const char *path, const char *text, const char **error)
{
	FILE *file = fopen(path, "wxe");

	if (file && (fputs(text, file) == EOF) + (fclose(file) == EOF) == 0)
		return true;
	failure(error, "%s: %s", path, strerror(errno));
	if (file)
		unlink(path);
	return false;
}

static enum exit_code run(char **argv)
{
	struct site_survey survey = { 0 };
	const char *config = NULL;
	const char *path = NULL;
	const char *error;
	bool json = false;
	bool node = false;
	const struct cli_option options[] = {
		{ "write-policy", .value = &path },
		{ "config", .value = &config },
		{ "nccl-profile", .value = &survey.query.named_profiles },
		{ "json", .flag = &json },
		{ "node", .flag = &node },
		{ 0 },
	};
	struct strings words = cli_take(argv, options);

	if (!(survey.site = cli_plugins_site(config, &survey.query)))
		return EXIT_USAGE;
	if (node) {
		struct task task = { survey.site, .query = survey.query };

		return talk_serve(greet, answer, &task, &error) ? EXIT_FINE : cli_refuse(error);
	}
	if (path && (!*path || *path == '-'))
		return cli_refuse("--write-policy needs the name of a new file");
	if (path && access(path, F_OK) == 0)
		return cli_error("%s exists, and a survey replaces no file", path);

	bool saved = words.n && *words.at[0] != '-';
	struct inventories inventories = { 0 };
	EACH(word, words)
		if (saved && **word == '-')
			return cli_error("\"%s\" does not go with saved inventories", *word);

	bool unread = saved && cli_complain(inventories_read_all(words, &inventories));
	EACH(inventory, inventories)
		survey_add(&survey, inventory);
	if (saved ? !survey_run(&survey, NULL, &error) :
		    !survey_live(&survey, words, config, &error))
		return cli_refuse(error);
	if (json)
		json_print(survey_json(&survey), stdout);
	else if (survey.members.n || !unread)
		survey_print(&survey, stdout);
	fflush(stdout);
	if (unread)
		return path ? cli_error("%s is not written, as an inventory is unreadable", path) :
			      EXIT_USAGE;
	if (path && !write_policy(path, survey_policy(&survey), &error))
		return cli_refuse(error);
	if (path && !json)
		printf("The policy is in %s.\n", text_printable(path));
	return survey_odd_nodes(&survey).n || findings_fatal(survey.left_out.findings) ?
		       EXIT_PROBLEMS :
		       EXIT_FINE;
}

const struct command survey_command = {
	"survey", "Find a cluster's models and odd nodes, and write a first policy", help, run
};
