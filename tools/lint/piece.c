// SPDX-License-Identifier: GPL-2.0-or-later
/* Scripts within a script: quoted strings, substitutions and here-documents. */
#include <string.h>

#include "tools/lint/script.h"

/* Of scripts within scripts, as in srun bash -c "...". */
#define MAX_DEPTH 4

#define SCRIPT_FILES "*.sh|*.bash|*.sbatch|*.slurm|.bashrc|.profile|.bash_profile"
#define VARIABLE_FILES ".deepspeed_env|*.env"
#define CONF_FILES "[nr]ccl.conf|.[nr]ccl.conf"

bool mentions_variables(const char *text)
{
	static const char *const marks[] = { "CCL_", "NCL",  "NCC",	 "GLOO_",
					     "FI_",  "UCX_", "NVSHMEM_", "CUDA_" };

	for (size_t i = 0; i < COUNT(marks); i++)
		if (strstr(text, marks[i]))
			return true;
	return false;
}

/* A substitution within a quoted string is found both from outside the string and from inside. */
void piece_queue(struct script *script, struct piece piece)
{
	piece.depth = script->piece.depth + 1;
	if (piece.depth <= MAX_DEPTH && piece.span.start < piece.span.end &&
	    index_of(&script->queued, &piece.span, sizeof(piece.span)) == script->pieces.n - 1)
		PUSH(script->pieces, piece);
}

bool piece_queue_quoted(struct script *script, const struct word *word, bool options)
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
	piece_queue(script, (struct piece){ { open + 1, close - text },
					    .escaped = text[open] == '"' ? "\"$`" : NULL,
					    .options = options });
	return true;
}

/* Whether a command names a file or a program of this kind. */
static bool names(const struct shell_command *command, const char *patterns)
{
	EACH(word, command->words)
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
void piece_take_document(struct script *script, const struct shell_command *command)
{
	struct span span = command->document;
	const char *start = script->review->text + span.start;

	if (span.end <= span.start)
		return;
	start += strspn(start, " \t\n");

	const char *line = text_slice(start, strcspn(start, "\n"));
	bool is_script = text_after(line, "#SBATCH") || text_after(line, "export ") ||
			 (text_after(line, "#!") && strstr(line, "sh"));
	if (names(command, CONF_FILES))
		review_conf(script->review, span, false);
	else if (is_script || names(command, SHELLS "|read|" SCRIPT_FILES) ||
		 piped_to_shell(script, command))
		piece_queue(script, (struct piece){ span, .escaped = "$`" });
	else if (names(command, VARIABLE_FILES) || *line == '-')
		piece_queue(script, (struct piece){ span, .options = true });
}

/* echo "export NCCL_DEBUG=INFO" >> env.sh */
void piece_take_echo(struct script *script, const struct shell_command *command)
{
	const struct word *file = LAST(command->words);

	if (!file->redirected ||
	    !word_is(file->text, SCRIPT_FILES "|" VARIABLE_FILES "|" CONF_FILES))
		return;
	EACH(word, command->words)
		if (!word->redirected && !strchr(word->text, '\\') &&
		    !(strpbrk(word->text, " \n") && piece_queue_quoted(script, word, true)) &&
		    is_assignment(word->text))
			review_word(script->review, word, word->text);
}
