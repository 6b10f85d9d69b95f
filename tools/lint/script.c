// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the assignments of a job script, wherever a shell or a launcher takes them. */
#include <string.h>

#include "tools/lint/script.h"

#define KEYWORDS "if|then|elif|else|while|until|do|time|!|{"
#define DECLARERS "export|declare|typeset|local|readonly"
#define ASSIGNERS DECLARERS "|env|alias"
#define NO_LAUNCHERS "echo|printf|grep|egrep|sed|awk|test|[[]|[[][[]|:|unset|make|cmake"
#define MESSAGE_FUNCTIONS "log|log_*|logger|die|fail|warn|warning|error|info|msg|usage"

static bool looks_like_options(const char *text)
{
	const char *value = *text == '-' ? strpbrk(text, "= ") : NULL;

	text += strspn(text, " \t\n");
	/* --env="NCCL_NET=AWS Libfabric" is one option, and --args="-x A=1" holds others. */
	if (value && *value == '=' && is_assignment(value + 1))
		return false;
	return strpbrk(text, " \n") && (*text == '-' || text_after(text, "export ") ||
					strstr(text, " -x ") || strstr(text, " --e"));
}

/* The list in --export=LIST, or the assignment in -xNAME=VALUE and --env=NAME=VALUE; or NULL. */
static const char *option_value(const char *text)
{
	const char *equals = strchr(text, '=');

	if (*text != '-' || !equals)
		return NULL;
	if (text_after(text, "--export=") || is_assignment(equals + 1) || is_export_list(equals))
		return equals + 1;
	return strchr("xe", text[1]) && is_assignment(text + 2) ? text + 2 : NULL;
}

/* A variable of the script's own may gather options or variables for a later command. */
static void take_gathered(struct script *script, const struct word *word)
{
	size_t length = variable_name_length(word->text);
	const char *value = strchr(word->text, '=') + 1;

	if (!mentions_variables(value) || variable_known(text_slice(word->text, length)))
		return;
	if (is_export_list(value) && *value != '-')
		review_export_list(script->review, word, value);
	else if (!piece_queue_quoted(script, word, true) && !strpbrk(value, "(`"))
		piece_queue(script,
			    (struct piece){ { word->span.end - strlen(value), word->span.end },
					    .options = true });
}

/* NAME=VALUE or NAME+=VALUE */
static bool is_shell_assignment(const char *text)
{
	return is_assignment(text) ||
	       (variable_name_length(text) && text_after(text + variable_name_length(text), "+="));
}

/* It is judged now if a program gets it, and otherwise once the whole script is known. */
static void take_assignment(struct script *script, const struct word *word, bool passed_on,
			    bool declared)
{
	take_gathered(script, word);
	if (!is_assignment(word->text))
		return;
	if (!passed_on) {
		PUSH(script->scope.assignments,
		     (struct shell_assignment){ *word, !script->piece.depth, declared });
		return;
	}
	scope_pass_on(&script->scope, word->text);
	review_word(script->review, word, word->text);
}

/* [NAME]=VALUE, in an associative array. */
static void take_element(struct script *script, const struct word *word)
{
	size_t length = variable_name_length(word->text + 1);
	size_t start = word->span.start + 1;

	if (text_after(word->text + 1 + length, "]=") &&
	    text_after(script->review->text + start + length, "]="))
		review_pair(script->review,
			    &(struct word){ text_slice(word->text + 1, length),
					    { start, start + length },
					    false },
			    &(struct word){ word->text + length + 3,
					    { start + length + 2, word->span.end },
					    false });
}

/* Whether the word is text for a shell to run, going by its command and the word before it. */
static bool is_shell_text(const char *program, const char *before, const struct word *word)
{
	if (word->redirected)
		return word_is(program, SHELLS) && strchr(word->text, ' ');
	return text_after(word->text, "--wrap=") ||
	       (strpbrk(word->text, " \n") && (word_is(before, "-c|-[a-z]*c|--wrap") ||
					       word_is(program, "ssh|pdsh|clush|eval|trap")));
}

/* Whether the word holds several options or variables, and is not itself one of them. */
static bool is_option_text(const char *program, const char *before, const char *text)
{
	if (text_equal(before, "mca_base_env_list"))
		return true;
	if (!is_assignment(text))
		return looks_like_options(text);
	/* run "NAME=VALUE COMMAND", but not -e "NAME=TWO WORDS" */
	return *before && strchr(text, ' ') && *before != '-' && !word_is(program, ASSIGNERS) &&
	       !text_equal(before, "env");
}

static void take_argument(struct script *script, const char *program, const char *before,
			  const struct word *word)
{
	const char *text = word->text;
	const char *value = option_value(text);

	if ((is_shell_text(program, before, word) && piece_queue_quoted(script, word, false)) ||
	    word->redirected ||
	    (is_option_text(program, before, text) && piece_queue_quoted(script, word, true)))
		return;
	scope_see(&script->scope, program, before, text);
	if (text_after(text, "--export=") || (value && is_export_list(value)))
		review_export_list(script->review, word, value);
	else if (value)
		review_word(script->review, word, value);
	else if (text_equal(before, "--export") ||
		 (!word_is(program, ASSIGNERS) && is_export_list(text)))
		review_export_list(script->review, word, text);
	else if (is_shell_assignment(text))
		take_assignment(script, word, true, false);
	else if (*text == '[')
		take_element(script, word);
}

static bool has_option(const struct word *words, size_t count, const char *patterns)
{
	for (size_t i = 1; i < count; i++)
		if (word_is(words[i].text, patterns))
			return true;
	return false;
}

static void take_arguments(struct script *script, const struct word *words, size_t count)
{
	const char *program = words->text;
	bool declares = word_is(program, DECLARERS);
	bool exports = text_equal(program, "export") ||
		       (declares && has_option(words, count, "-x*|-[a-z]*x*"));

	script->scope.exports_all |=
		(exports && has_option(words, count, "$*")) ||
		(text_equal(program, "set") && has_option(words, count, "-a*|-[a-z]*a*|allexport"));
	for (size_t i = 0, used; i < count && !review_full(script->review); i += used ? used : 1) {
		const struct word *word = words + i;
		const char *before = i ? word[-1].text : "";

		used = word->redirected ? 0 :
					  review_spaces(script->review, word, count - i, exports);
		if (!used && word_is(before, "setenv|-env|-genv") && i + 1 < count &&
		    !strchr(word->text, '=')) {
			review_pair(script->review, word, word + 1);
			used = 2;
		}
		if (used)
			scope_pass_on(&script->scope, word->text);
		else if (!declares || exports)
			take_argument(script, program, before, word);
		else if (is_shell_assignment(word->text))
			take_assignment(script, word, false, true);
	}
}

static void take_directive(struct script *script, const struct shell_command *command)
{
	script->scope.has_directives = true;
	if (!script->past_directives || script->piece.depth) {
		take_arguments(script, command->words.at, command->words.n);
		return;
	}
	EACH(word, command->words)
		if (strcasestr(word->text, "nccl_") || text_after(word->text, "--nccl-")) {
			review_add(script->review, word->span.start, SEVERITY_ERROR,
				   FINDING_IGNORED_LINE,
				   "sbatch ignores this line, as it follows a command",
				   "move it above the first command");
			return;
		}
}

static void take_command(struct script *script, const struct shell_command *command)
{
	const struct word *word = command->words.at, *end = word + command->words.n;

	script->past_directives = true;
	piece_take_document(script, command);
	EACH(span, command->substitutions)
		piece_queue(
			script,
			(struct piece){ *span, .escaped = script->review->text[span->end] == '`' ?
								  "$`" :
								  NULL });
	while (word < end && word_is(word->text, KEYWORDS))
		word++;

	const struct word *program = word;
	while (!command->array && program < end && is_shell_assignment(program->text))
		program++;
	for (; word < program && !review_full(script->review); word++)
		take_assignment(script, word, program < end || script->piece.options, false);
	if (program < end && word_is(program->text, "echo|printf"))
		piece_take_echo(script, command);
	else if (program < end && !word_is(program->text, NO_LAUNCHERS "|" MESSAGE_FUNCTIONS))
		take_arguments(script, program, end - program);
}

static void take_piece(struct script *script)
{
	struct lint_review *review = script->review;
	struct span span = script->piece.span;
	char *text = text_slice(review->text + span.start, span.end - span.start);
	struct shell shell = { text, .start = span.start };
	struct shell_command command;

	for (char *at = text; script->piece.escaped && (at = strchr(at, '\\')) && at[1]; at += 2)
		if (strchr(script->piece.escaped, at[1]))
			*at = SHELL_FILLER;
	while (!review_full(review) && shell_next(&shell, &command))
		if (command.words.n)
			(command.directive ? take_directive : take_command)(script, &command);
	if (shell.unclosed && !script->piece.depth)
		review_add(review, shell.unclosed_at, SEVERITY_WARNING, FINDING_UNCHECKED,
			   "a quote or bracket is never closed, so the rest is not checked",
			   "close it");
}

void review_script(struct lint_review *review)
{
	struct script script = { .review = review };

	PUSH(script.pieces, (struct piece){ .span = { 0, review->size } });
	for (size_t i = 0; i < script.pieces.n; i++) {
		script.piece = script.pieces.at[i];
		take_piece(&script);
	}
	scope_review(&script.scope, review);
}
