// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a batch script needs the job's agreement. That takes a step number, so it is made only
 * for a script that shows the need. Where this misses one, the job runs as it would without snccl.
 */
#include "agent/setup.h"

#include <fnmatch.h>
#include <regex.h>

#include "slurm/handoff/handoff.h"
#include "util/shell.h"

#define DEEPEST 4

#define KEYWORDS \
	"if|then|elif|else|while|until|do|!|{|time|exec|nohup|env|export|local|declare|readonly"
#define NO_PROGRAMS "echo|printf|which|type|command|module|ml|ls|pip*|conda|alias"

/* These count wherever they stand, as a script may keep them in a variable. */
#define MPI_LAUNCHERS "mpirun*|mpiexec*|orterun|prterun|oshrun|shmemrun|horovodrun"

/* These count only as a command of the script itself, as they usually stand behind an srun. */
#define LAUNCHERS "deepspeed|colossalai|pdsh|clush"
#define LOCAL_LAUNCHERS "torchrun|accelerate|vllm"

/* As in "scancel $SLURM_JOB_ID.0", "log.${JOB}.1" or "sstat -j $SLURM_JOB_ID.$step". */
#define NAMES_A_STEP                                     \
	"\\$\\{?[a-z_]*job[a-z_]*[}\"']*\\.[\"']*[0-9]|" \
	"(scancel|sstat|sattach|sacct|scontrol) .*\\$\\{?[a-z_]+[}\"']*\\.[\"']*[$0-9]"

/* Where a piece of shell text stands. */
enum context {
	IN_SCRIPT,
	IN_QUERY, /* in $(...), whose srun asks a node something and runs no rank */
	IN_TEXT,  /* in quotes or a here-document, which may be run later */
};

struct reading {
	struct settings settings;
	regex_t names_a_step;
	enum need need;
	int loops;
	struct strings read; /* variables that only the agreement would give it */
	struct strings assigned;
	bool has_srun;
	bool starts_local_ranks;
	bool asks; /* by itself, with "snccl env", so the rest does not count */
	bool numbers_steps;
};

/* fnmatch() has alternatives too, but on a long word they take minutes or overflow the stack. */
static bool is_any(const char *word, const char *patterns)
{
	char copy[128];

	snprintf(copy, sizeof(copy), "%s", patterns);
	for (char *rest = copy; rest;)
		if (fnmatch(strsep(&rest, "|"), word, 0) == 0)
			return true;
	return false;
}

static bool names(const char *word, const char *programs)
{
	const char *value = *word != '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;

	return !strpbrk(value, " \t\n") && is_any(basename(value), programs);
}

static void raise_need(struct reading *reading, enum need need)
{
	if (!reading->asks)
		reading->need = MAX(reading->need, need);
}

/* From srun's options, which end where the program starts. */
static bool is_on_one_node(struct strings words, size_t first)
{
	bool names_nodes = false;
	bool one_task = false;

	for (size_t i = first; i < words.n && *words.at[i] == '-'; i++) {
		const char *option = words.at[i];

		if (option_takes_value(option) && i + 1 < words.n && *words.at[i + 1] != '-')
			option = fmt("%s=%s", option, words.at[++i]);
		if (is_any(option, "-N1|-N=1|-N1-1|-N=1-1|--nodes=1|--nodes=1-1"))
			return !strings_have(words, ":");
		names_nodes |= is_any(option, "-N*|--nodes=*");
		one_task |= is_any(option, "-n1|-n=1|--ntasks=1");
	}
	return one_task && !names_nodes && !strings_have(words, ":");
}

static bool comes_of_agreement(const struct reading *reading, const char *name)
{
	static const enum fact facts[] = { FACT_IFNAME,	     FACT_IFNAMES,     FACT_ADDRESS,
					   FACT_SUBNET,	     FACT_HCAS,	       FACT_GID_INDEX,
					   FACT_MASTER_ADDR, FACT_MASTER_PORT, FACT_NODES };

	EACH(setting, reading->settings)
		for (size_t i = 0; text_equal(setting->name, name) && i < COUNT(facts); i++)
			if (facts_mention(setting->value, facts[i]))
				return true;
	return is_any(name, "NCCL_IB_HCA|NCCL_SOCKET_IFNAME|GLOO_SOCKET_IFNAME");
}

/* What is in single quotes or escaped is for the tasks, and ${NAME:-...} can do without. */
static void note_reads(struct reading *reading, const char *at, const char *end)
{
	for (char quote = '\0'; at < end; at++) {
		if (*at == '\\' && quote != '\'') {
			at++;
		} else if (quote ? *at == quote : *at == '"' || *at == '\'') {
			quote = (char)(quote ? '\0' : *at);
		} else if (*at == '$' && quote != '\'') {
			const char *start = at + 1 + (at[1] == '{');
			const char *name = text_slice(start, variable_name_length(start));

			if (!(at[1] == '{' &&
			      is_any(fmt("%.2s", start + strlen(name)), "[-=+]*|:[-=+]")) &&
			    comes_of_agreement(reading, name))
				strings_add_once(&reading->read, name);
		}
	}
}

static void note_program(struct reading *reading, struct strings words, size_t first,
			 enum context context)
{
	const char *program = words.at[first];
	enum need of_one_node = reading->loops > 0 ? NEED_ALL_NODES : NEED_SOME_NODES;

	/* A variable may hold just the options. */
	if (context == IN_TEXT && is_any(program, "-N*|--nodes*") && is_on_one_node(words, first))
		raise_need(reading, of_one_node);
	for (size_t i = first; i < words.n; i++) {
		if (!names(words.at[i], "srun"))
			continue;
		reading->has_srun |= context != IN_QUERY;
		if (context != IN_QUERY && is_on_one_node(words, i + 1))
			raise_need(reading, of_one_node);
		/* Ray's head, with its workers in another step. */
		if (reading->need && command_starts_daemons((int)words.n, (char *const *)words.at))
			raise_need(reading, NEED_ALL_NODES);
		return;
	}
	if (context == IN_TEXT)
		return;
	if (names(program, LAUNCHERS))
		raise_need(reading, NEED_ALL_NODES);
	reading->starts_local_ranks |=
		names(program, LOCAL_LAUNCHERS) ||
		is_any(strings_join(words, " "),
		       "* -m torch.distributed.*|ray start*|*[ /]ray start*");
}

static void read_text(struct reading *reading, const char *text, enum context context, int depth);

static void read_command(struct reading *reading, const char *text,
			 const struct shell_command *command, enum context context, int depth)
{
	struct strings words = { 0 };
	size_t first = 0;

	EACH(word, command->words)
		PUSH(words, word->text);
	for (; first < words.n; first++) {
		const char *word = words.at[first];
		size_t length = variable_name_length(word);

		if (word[length] == '=')
			PUSH(reading->assigned, text_slice(word, length));
		else if (!is_any(word, KEYWORDS))
			break;
		reading->loops += text_equal(word, "do");
	}
	reading->numbers_steps |=
		!regexec(&reading->names_a_step, strings_join(words, " "), 0, NULL, 0);
	EACH(span, command->substitutions)
		read_text(reading, text_slice(text + span->start, span->end - span->start),
			  IN_QUERY, depth + 1);
	if (first < words.n && is_any(words.at[first], NO_PROGRAMS))
		return;
	if (first < words.n) {
		reading->loops -= text_equal(words.at[first], "done");
		note_program(reading, words, first, context);
	}
	for (size_t i = 0; i < words.n; i++) {
		const char *word = words.at[i];
		const char *next = i + 1 < words.n ? words.at[i + 1] : "";
		struct span span = command->words.at[i].span;

		reading->asks |= names(word, "snccl") && text_equal(next, "env");
		if (names(word, MPI_LAUNCHERS) && !is_any(next, "--version|-V"))
			raise_need(reading, NEED_ALL_NODES);
		if (context != IN_TEXT && !reading->asks)
			note_reads(reading, text + span.start, text + span.end);
		if (strpbrk(word, " \t\n"))
			read_text(reading, i < first ? strchr(word, '=') + 1 : word, IN_TEXT,
				  depth + 1);
	}
	read_text(reading,
		  text_slice(text + command->document.start,
			     command->document.end - command->document.start),
		  IN_TEXT, depth + 1);
}

static void read_text(struct reading *reading, const char *text, enum context context, int depth)
{
	struct shell shell = { .text = text };
	struct shell_command command;
	int loops = reading->loops;

	while (depth < DEEPEST && shell_next(&shell, &command))
		if (!command.directive)
			read_command(reading, text, &command, context, depth);
	reading->loops = loops; /* a "do" in quotes may be no shell's */
}

enum need need_of(const char *script, struct settings settings)
{
	struct reading reading = { .settings = settings };
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	regcomp(&reading.names_a_step, NAMES_A_STEP, REG_EXTENDED | REG_ICASE | REG_NOSUB);
	read_text(&reading, script, IN_SCRIPT, 0);
	if (reading.starts_local_ranks && reading.has_srun)
		raise_need(&reading, NEED_ALL_NODES);
	EACH(name, reading.read)
		if (!strings_have(reading.assigned, *name))
			reading.need = MAX(reading.need, NEED_SOME_NODES);
	regfree(&reading.names_a_step);
	mem_use(outer);
	mem_free(&scratch);
	return reading.numbers_steps ? NEED_NONE : reading.need;
}
