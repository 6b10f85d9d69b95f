// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the assignments of a job script, wherever a shell or a launcher takes them. */
#include "tools/lint/script.h"

#include <ctype.h>
#include <string.h>

#include "nccl/variable_table.h"

/* Of scripts within scripts, as in srun bash -c "...". */
#define MAX_DEPTH 4

#define KEYWORDS "if|then|elif|else|while|until|do|time|!|{"
#define EXPORTERS "export|declare|typeset"
#define TEXT_TOOLS "echo|printf|grep|egrep|sed|awk|test|[[]|[[][[]|:"
#define SHELLS "sbatch|bash|sh|zsh|ssh|*.sh|*.sbatch|*.slurm"

struct piece {
	struct span span;
	int depth;
	bool in_double_quotes;
};

struct script {
	struct lint_review *review;
	VEC(struct piece) pieces;  /* still to read, the file itself first */
	VEC(struct word) assigned; /* in the shell only; each name once */
	struct strings passed_on;  /* the known names that are exported, or given to a command */
	bool exports_all;
	bool past_directives;
};

/* Whether a word, or the file that it names, matches one of the patterns "a|b|c". */
static bool is(const char *text, const char *patterns)
{
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);
	bool found =
		!is_assignment(text) && strings_match(text_split(patterns, "|"), basename(text));

	mem_use(outer);
	mem_free(&scratch);
	return found;
}

static bool mentions_nccl(const char *text)
{
	return strstr(text, "CCL_") || strstr(text, "GLOO_");
}

static const char *nccl_name(const char *text)
{
	const char *name = text_after(text, "NCCL_") || text_after(text, "RCCL_") ||
					   text_after(text, "GLOO_") ?
				   text_slice(text, variable_name_length(text)) :
				   NULL;

	/* The others are as often meant for the script's own use: NCCL_HOME, NCCL_VERSION. */
	return name && variable_find(name) ? name : NULL;
}

static void track(struct script *script, const struct word *word, bool shell_only)
{
	const char *name = nccl_name(word->text);

	if (!name)
		return;
	if (!shell_only) {
		strings_add_once(&script->passed_on, name);
		return;
	}
	EACH(earlier, script->assigned)
		if (text_equal(earlier->text, name))
			return;
	PUSH(script->assigned, (struct word){ .text = name, .span = word->span });
}

/* A word that is quoted up to its end, and holds commands or options. */
static void queue_inside(struct script *script, struct piece outer, const struct word *word)
{
	const char *start = script->review->text + word->span.start;
	size_t length = word->span.end - word->span.start, quote = 0;

	while (quote < length && start[quote] != '"' && start[quote] != '\'')
		quote++;
	if (quote + 2 < length && start[length - 1] == start[quote] && mentions_nccl(word->text))
		PUSH(script->pieces,
		     (struct piece){ { word->span.start + quote + 1, word->span.end - 1 },
				     outer.depth + 1,
				     start[quote] == '"' });
}

/* The file that a here-document goes to, or the command that reads it, tells what it is. */
static void take_document(struct script *script, struct piece outer,
			  const struct shell_command *command)
{
	if (command->document.end <= command->document.start)
		return;
	EACH(word, command->words) {
		if (is(word->text, "[nr]ccl.conf|.[nr]ccl.conf")) {
			review_conf(script->review, command->document, false);
			return;
		}
		if (is(word->text, SHELLS)) {
			PUSH(script->pieces,
			     (struct piece){ command->document, outer.depth + 1, false });
			return;
		}
	}
}

static void take_assignment(struct script *script, struct piece piece, const struct word *word,
			    const char *assignment)
{
	const char *name = text_slice(assignment, variable_name_length(assignment));

	review_word(script->review, word, assignment);
	/* OPTIONS="-x NCCL_DEBUG=INFO" */
	if (mentions_nccl(assignment + strlen(name)) && !variable_known(name))
		queue_inside(script, piece, word);
}

/* One of a launcher's options. Returns how many words it takes up, or 0. */
static size_t take_option(struct script *script, struct piece piece, const struct word *words,
			  size_t count)
{
	const char *text = words->text, *rest;

	if ((rest = text_after(text, "--export="))) {
		review_export_list(script->review, words, rest);
	} else if (text_equal(text, "--export") && count > 1) {
		review_export_list(script->review, words + 1, words[1].text);
		return 2;
	} else if (((rest = text_after(text, "--env=")) || (rest = text_after(text, "-x"))) &&
		   is_assignment(rest)) {
		review_word(script->review, words, rest);
	} else if (is(text, "setenv|-env|-genv") && count > 2 && !strchr(words[1].text, '=')) {
		review_pair(script->review, words + 1, words + 2);
		return 3;
	} else if (text_after(text, "--wrap=")) {
		queue_inside(script, piece, words);
	} else if (is(text, "-c|-?c|--wrap|eval") && count > 1 && strchr(words[1].text, ' ')) {
		queue_inside(script, piece, words + 1);
		return 2;
	} else {
		return 0;
	}
	return 1;
}

static void track_mentions(struct script *script, const char *text)
{
	for (const char *at = text; *at; at += *at != '\0') {
		track(script, &(struct word){ .text = at }, false);
		at += variable_name_length(at);
	}
}

static void take_arguments(struct script *script, struct piece piece, const struct word *words,
			   size_t count)
{
	bool exporting = is(words->text, EXPORTERS), remote = is(words->text, "ssh|pdsh");

	for (size_t i = 0, used; i < count && !review_full(script->review); i += used ? used : 1) {
		const struct word *word = words + i;

		used = 0;
		if (word->redirected)
			continue;
		track_mentions(script, word->text);
		script->exports_all |= (exporting && *word->text == '$') ||
				       (text_equal(words->text, "set") &&
					is(word->text, "-a*|-[a-z]*a*|allexport"));
		used = review_spaces(script->review, word, count - i, exporting);
		if (!used)
			used = take_option(script, piece, word, count - i);
		if (used)
			continue;
		if (remote && strchr(word->text, ' '))
			queue_inside(script, piece, word);
		else if (is_assignment(word->text))
			take_assignment(script, piece, word, word->text);
	}
}

static void take_directive(struct script *script, struct piece piece,
			   const struct shell_command *command)
{
	if (!script->past_directives || piece.depth) {
		take_arguments(script, piece, command->words.at, command->words.n);
		return;
	}
	EACH(word, command->words)
		if (strcasestr(word->text, "nccl_") || text_after(word->text, "--nccl-")) {
			review_add(script->review, word->span.start, ADVICE_ERROR,
				   LINT_IGNORED_LINE,
				   "sbatch ignores this line, as it follows a command",
				   "move it above the first command");
			return;
		}
}

static void take_command(struct script *script, struct piece piece,
			 const struct shell_command *command)
{
	const struct word *word = command->words.at, *end = word + command->words.n;

	script->past_directives = true;
	take_document(script, piece, command);
	while (word < end && is(word->text, KEYWORDS))
		word++;

	const struct word *program = word;
	while (!command->array && program < end && is_assignment(program->text))
		program++;
	for (; word < program && !review_full(script->review); word++) {
		bool shell_only = program == end;

		track(script, word, shell_only && !piece.depth);
		/* A script's own variable may well be in lower case. */
		if (!shell_only || !islower((unsigned char)*word->text) ||
		    mentions_nccl(word->text))
			take_assignment(script, piece, word, word->text);
	}
	if (program < end && !is(program->text, TEXT_TOOLS))
		take_arguments(script, piece, program, end - program);
}

static void take_piece(struct script *script, struct piece piece)
{
	struct lint_review *review = script->review;
	char *text = text_slice(review->text + piece.span.start, piece.span.end - piece.span.start);
	struct shell shell = shell_open(text, piece.span);
	struct shell_command command;

	for (char *at = text; piece.in_double_quotes && (at = strstr(at, "\\\"")); at++)
		*at = SHELL_FILLER;
	while (!review_full(review) && shell_next(&shell, &command))
		if (command.words.n)
			(command.directive ? take_directive : take_command)(script, piece,
									    &command);
	if (shell.unclosed && !piece.depth)
		review_add(review, shell.unclosed_at, ADVICE_WARNING, LINT_UNCHECKED,
			   "a quote or bracket is never closed, so the rest is not checked",
			   "close it");
}

static bool is_read(const char *text, const char *name)
{
	return strstr(text, fmt("$%s", name)) || strstr(text, fmt("${%s", name));
}

static void check_exports(const struct script *script)
{
	struct lint_review *review = script->review;

	EACH(word, script->assigned) {
		if (script->exports_all || strings_have(script->passed_on, word->text) ||
		    is_read(review->text, word->text))
			continue;
		review_add(review, word->span.start, ADVICE_WARNING, LINT_NOT_EXPORTED,
			   fmt("%s is set in the shell only, so no program gets it", word->text),
			   "export it")
			->edit = (struct edit){ { word->span.start, word->span.start }, "export " };
	}
}

void review_script(struct lint_review *review)
{
	struct script script = { .review = review };

	PUSH(script.pieces, (struct piece){ .span = { 0, review->size } });
	for (size_t i = 0; i < script.pieces.n; i++)
		if (script.pieces.at[i].depth <= MAX_DEPTH)
			take_piece(&script, script.pieces.at[i]);
	check_exports(&script);
}
