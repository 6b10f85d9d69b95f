// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the assignments of a job script, and of the scripts within it, wherever they stand. */
#include "tools/lint/review.h"

#define KEYWORDS "if|then|elif|else|while|until|do|time|!|{"
#define DECLARERS "export|declare|typeset|local|readonly"
#define ASSIGNERS DECLARERS "|env|alias"
#define NO_LAUNCHERS "echo|printf|grep|egrep|sed|awk|test|[[]|[[][[]|:|unset|make|cmake"
#define MESSAGE_FUNCTIONS "log|log_*|logger|die|fail|warn|warning|error|info|msg|usage"
#define SHELLS "sbatch|bash|sh|dash|ksh|zsh|ssh|pdsh|eval"
#define SCRIPT_FILES "*.sh|*.bash|*.sbatch|*.slurm|.bashrc|.profile|.bash_profile"
#define VARIABLE_FILES ".deepspeed_env|*.env"
#define CONF_FILES "[nr]ccl.conf|.[nr]ccl.conf"

/* Of scripts within scripts, as in srun bash -c "...". */
#define MAX_DEPTH 4

/* A part of the file that is read as shell text of its own. */
struct piece {
	struct span span;
	int depth;
	const char *escaped; /* whose backslash an outer shell takes off; may be NULL */
	bool options;	     /* it holds a launcher's options or variables, and no commands */
};

struct script {
	struct lint_review *review;
	VEC(struct piece) pieces; /* the file itself first */
	struct index queued;	  /* the spans of the others */
	struct piece piece;	  /* the one being read */
	struct scope scope;
	bool past_directives;
};

/* Whether the text may hold a variable that lint judges. */
static bool mentions_variables(const char *text)
{
	return strings_match(
		text_split("*CCL_* *NC[CL]* *GLOO_* *FI_* *UCX_* *NVSHMEM_* *CUDA_*", " "), text);
}

/* A substitution within a quoted string is found both from outside the string and from inside. */
static void queue(struct script *script, struct piece piece)
{
	piece.depth = script->piece.depth + 1;
	if (piece.depth <= MAX_DEPTH && piece.span.start < piece.span.end &&
	    index_of(&script->queued, &piece.span, sizeof(piece.span)) == script->pieces.n - 1)
		PUSH(script->pieces, piece);
}

/* Queues what is between a word's quotes. False if that is nothing of interest. */
static bool queue_quoted(struct script *script, const struct word *word, bool options)
{
	const char *text = script->review->text;
	size_t open = word->span.start;

	while (open < word->span.end && !strchr("\"'", text[open]) &&
	       !text_after(text + open, "$("))
		open++;

	const char *close = memrchr(text + open, text[open], word->span.end - open);
	if (!close || text[open] == '$' || !mentions_variables(word->text))
		return false;
	/* A quote that is itself escaped ends before its backslash. */
	close -= open > word->span.start && text[open - 1] == '\\' && close[-1] == '\\';
	queue(script, (struct piece){ { open + 1, close - text },
				      .escaped = text[open] == '"' ? "\"$`" : NULL,
				      .options = options });
	return true;
}

static bool has_word(struct words words, const char *patterns)
{
	EACH(word, words)
		if (word_is(word->text, patterns))
			return true;
	return false;
}

/* As in "cat <<END | sbatch". */
static bool piped_to_shell(const struct script *script, const struct shell_command *command)
{
	const char *rest = script->review->text + LAST(command->words)->span.end;

	rest += strspn(rest, " \t");
	if (*rest++ != '|')
		return false;
	rest += strspn(rest, " \t");
	return word_is(text_slice(rest, strcspn(rest, " \t\n)")), SHELLS);
}

/* The file that a here-document goes to, the command that reads it or its start tells its kind. */
static void take_document(struct script *script, const struct shell_command *command)
{
	struct span span = command->document;
	const char *start = script->review->text + span.start;

	if (span.end <= span.start)
		return;
	start += strspn(start, " \t\n");

	const char *line = text_slice(start, strcspn(start, "\n"));
	bool is_script = text_after(line, "#SBATCH") || text_after(line, "export ") ||
			 (text_after(line, "#!") && strstr(line, "sh"));
	if (has_word(command->words, CONF_FILES))
		review_conf(script->review, span, false);
	else if (is_script || has_word(command->words, SHELLS "|read|" SCRIPT_FILES) ||
		 piped_to_shell(script, command))
		queue(script, (struct piece){ span, .escaped = "$`" });
	else if (has_word(command->words, VARIABLE_FILES) || *line == '-')
		queue(script, (struct piece){ span, .options = true });
}

/* echo "export NCCL_DEBUG=INFO" >> env.sh */
static void take_echo(struct script *script, const struct shell_command *command)
{
	const struct word *file = LAST(command->words);

	if (!file->redirected ||
	    !word_is(file->text, SCRIPT_FILES "|" VARIABLE_FILES "|" CONF_FILES))
		return;
	EACH(word, command->words)
		if (!word->redirected && !strchr(word->text, '\\') &&
		    !(strpbrk(word->text, " \n") && queue_quoted(script, word, true)) &&
		    is_assignment(word->text))
			review_word(script->review, word, word->text);
}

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
	else if (!queue_quoted(script, word, true) && !strpbrk(value, "(`"))
		queue(script, (struct piece){ { word->span.end - strlen(value), word->span.end },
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
	use_of(&script->scope, word->text)->passed_on = true;
	review_word(script->review, word, word->text);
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

	if ((is_shell_text(program, before, word) && queue_quoted(script, word, false)) ||
	    word->redirected ||
	    (is_option_text(program, before, text) && queue_quoted(script, word, true)))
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
	else if (*text == '[' && text_after(text + 1 + variable_name_length(text + 1), "]="))
		review_word(script->review, word, text + 1);
}

static void take_arguments(struct script *script, struct words words)
{
	const char *program = words.at->text;
	bool declares = word_is(program, DECLARERS);
	bool exports =
		text_equal(program, "export") || (declares && has_word(words, "-x*|-[a-z]*x*"));

	script->scope.exports_all |=
		(exports && has_word(words, "$*")) ||
		(text_equal(program, "set") && has_word(words, "-a*|-[a-z]*a*|allexport"));
	for (size_t i = 0, used; i < words.n && !review_full(script->review);
	     i += used ? used : 1) {
		const struct word *word = words.at + i;
		const char *before = i ? word[-1].text : "";

		used = review_spaces(script->review, word, words.n - i, exports);
		if (!used && word_is(before, "setenv|-env|-genv") && i + 1 < words.n &&
		    !strchr(word->text, '=')) {
			review_pair(script->review, word[0], word[1]);
			used = 2;
		}
		if (used)
			use_of(&script->scope, word->text)->passed_on = true;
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
		take_arguments(script, command->words);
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
	struct word *word = command->words.at, *end = word + command->words.n;

	script->past_directives = true;
	take_document(script, command);
	EACH(span, command->substitutions)
		queue(script,
		      (struct piece){ *span, .escaped = script->review->text[span->end] == '`' ?
								"$`" :
								NULL });
	while (word < end && word_is(word->text, KEYWORDS))
		word++;

	struct word *program = word;
	while (!command->array && program < end && is_shell_assignment(program->text))
		program++;
	for (; word < program && !review_full(script->review); word++)
		take_assignment(script, word, program < end || script->piece.options, false);
	if (program < end && word_is(program->text, "echo|printf"))
		take_echo(script, command);
	else if (program < end && !word_is(program->text, NO_LAUNCHERS "|" MESSAGE_FUNCTIONS))
		take_arguments(script, (struct words){ { program, end - program } });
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
