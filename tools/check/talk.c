// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/talk.h"

#include <unistd.h>

#include "output/tell.h"
#include "util/clock.h"

#define VERSION_NUMBER 3
#define MARK "snccl-check "
#define MOST_PIECES 2048

#define ANSWER_PATIENCE_MS 30000
/* srun passes every question on to every node, at no less than this. */
#define STDIN_BYTES_PER_MS 10000
#define LEAVING_PATIENCE_MS 10000
/* Inside a job srun says nothing while it waits for a step, so the tool does. */
#define SILENCE_MS 15000

#define GREETING_SECONDS 60
#define IDLE_SECONDS 300

struct strings pieces_encode(const char *node, const char *text)
{
	size_t room = TALK_LONGEST_LINE - strlen(MARK " +") - HOSTLIST_MAX_NAME;
	struct strings lines = { 0 };

	for (size_t left = strlen(text); left > room; left -= room, text += room)
		PUSH(lines, fmt(MARK "%s +%.*s", node, (int)room, text));
	PUSH(lines, fmt(MARK "%s .%s", node, text));
	return lines;
}

bool piece_decode(const char *line, struct piece *piece)
{
	const char *node = text_after(line + strspn(line, " 0123456789:"), MARK);
	const char *space = node ? strchr(node, ' ') : NULL;

	if (!space || (space[1] != '+' && space[1] != '.'))
		return false;
	*piece = (struct piece){ text_slice(node, (size_t)(space - node)), space + 2,
				 space[1] == '.' };
	return hostlist_valid_name(piece->node);
}

void code_opening(struct codec *codec, const char **step_nodes)
{
	code_int(codec, &(int){ VERSION_NUMBER }, VERSION_NUMBER, VERSION_NUMBER);
	code_text(codec, step_nodes);
}

/* The next whole answer, or NULL at the deadline or at srun's end. */
static const char *listen_for(struct talk *talk, int64_t deadline, const char **node)
{
	for (const char *line; (line = child_line(talk->child, deadline));) {
		struct piece piece;

		if (!piece_decode(line, &piece)) {
			if (!finding_lines_read(line, &talk->launch))
				show_line(line);
			continue;
		}

		size_t speaker = index_of_text(&talk->speakers, piece.node);
		if (speaker == talk->pieces.n)
			PUSH(talk->pieces, (struct strings){ 0 });

		struct strings *pieces = &talk->pieces.at[speaker];
		PUSH(*pieces, piece.text);
		if (piece.last || pieces->n == MOST_PIECES) {
			const char *text = strings_join(*pieces, "");

			pieces->n = 0;
			*node = piece.node;
			return text;
		}
	}
	return NULL;
}

static struct child *start_tasks(const struct srun *srun, struct strings arguments,
				 const char *variable)
{
	struct strings words = text_split("--mpi=none --kill-on-bad-exit=0 --wait=0", " ");
	char program[PATH_MAX];
	const char *error;

	PUSH(words, realpath("/proc/self/exe", program) ? program : "snccl");
	PUSH(words, srun->tool);
	PUSH(words, "--node");
	strings_append(&words, arguments);

	struct child *child = srun_start(srun, words, variable, &error);
	if (!child)
		show_line(error);
	return child;
}

static const char *await_first_greeting(struct talk *talk, const char **node)
{
	const char *text = listen_for(talk, clock_ms() + SILENCE_MS, node);

	if (!text && talk->srun->in_job && !child_ended(talk->child))
		show_line(fmt(
			"snccl: still waiting for Slurm to start the %s's step; another step or a Prolog may be holding it up",
			talk->srun->tool));
	return text ? text : listen_for(talk, NEVER, node);
}

/* Only a greeting says which nodes the step has, so those before the first good one are kept. */
struct strings talk_begin(struct talk *talk, struct strings arguments, const char *variable,
			  int patience_ms)
{
	struct roster *roster = &talk->roster;
	struct strings nodes = { 0 };
	struct strings heard = { 0 };
	const char *node;

	show_progress("waiting for the nodes");
	talk->child = start_tasks(talk->srun, arguments, variable);
	for (const char *text = talk->child ? await_first_greeting(talk, &node) : NULL; text;
	     text = listen_for(talk, clock_ms() + patience_ms, &node)) {
		const char *step_nodes = "";

		if (!roster->names.n)
			DECODE(code_opening, text, &step_nodes);
		if (*step_nodes && roster_open(roster, step_nodes))
			roster_open(roster, hostlist_fold(roster->names));
		PUSH(nodes, node);
		PUSH(heard, text);
		show_progress(fmt("%zu of %zu nodes are ready", heard.n, roster->names.n));
		if (roster->names.n && heard.n >= roster->names.n)
			break;
	}

	/* The last place takes what is from no node of the step. */
	const char **greetings = NEW_N(const char *, roster->names.n + 1);
	for (size_t i = 0; i < heard.n; i++)
		greetings[roster_find(roster, nodes.at[i])] = heard.at[i];
	return (struct strings){ { greetings, roster->names.n } };
}

const char **talk_ask(struct talk *talk, const char *text)
{
	struct roster *roster = &talk->roster;
	const char **answers = NEW_N(const char *, roster->names.n);
	int64_t deadline = clock_ms() + ANSWER_PATIENCE_MS +
			   (int64_t)(strlen(text) * roster->names.n / STDIN_BYTES_PER_MS);
	const char *name;

	child_say(talk->child, text);
	for (const char *answer; roster->awaited && (answer = listen_for(talk, deadline, &name));) {
		size_t node = roster_find(roster, name);

		if (roster_answer(roster, node, (int)strtol(answer, NULL, 10)))
			answers[node] = answer;
	}
	return answers;
}

bool talk_end(struct talk *talk, const char **error)
{
	int64_t deadline = clock_ms() + LEAVING_PATIENCE_MS;
	const char *node;

	if (!talk->child)
		return failure(error, "no node began the %s", talk->srun->tool);
	child_dismiss(talk->child);
	while (listen_for(talk, deadline, &node))
		continue;

	int status = child_reap(talk->child);
	show_progress("");
	return talk->roster.names.n ||
	       failure(error, "no node began the %s, and srun ended with status %d",
		       talk->srun->tool, status);
}

static void say(const char *node, const char *text)
{
	struct strings lines = text ? pieces_encode(node, text) : (struct strings){ 0 };

	EACH(line, lines)
		dprintf(STDOUT_FILENO, "%s\n", *line);
	alarm(IDLE_SECONDS);
}

bool talk_serve(const char *(*greet)(void *self, const char *node, const char *step_nodes),
		const char *(*answer)(void *self, const char *question), void *self,
		const char **error)
{
	const char *node = getenv("SLURMD_NODENAME");
	const char *step_nodes = getenv("SLURM_STEP_NODELIST");
	char *line = NULL;
	size_t size = 0;

	if (!node || !step_nodes)
		return failure(error, "only snccl itself gives --node, through srun");
	/* The user's options may have asked for more tasks than one a node. */
	if (!text_equal(getenv("SLURM_LOCALID"), "0"))
		return true;
	alarm(GREETING_SECONDS);
	say(node, greet(self, node, step_nodes));
	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		say(node, answer(self, line));
	}
	free(line);
	return true;
}
