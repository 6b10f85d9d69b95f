// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/shell.h"

#include <ctype.h>

#define MAX_NESTING 64
#define WORD_ENDS " \t\n;&|()<>"

static size_t offset(const struct shell *shell, const char *at)
{
	return shell->start + (at - shell->text);
}

/* What closes the construct that opens here, or 0. "Within" closes the one around it. */
static int closer_of(const char *at, int within)
{
	if (within == '\'')
		return 0;
	if (*at == '$' && (at[1] == '(' || at[1] == '{'))
		return at[1] == '(' ? ')' : '}';
	if (*at == '`' || *at == '"')
		return *at;
	if (within == '"')
		return 0;
	return at[*at == '$'] == '\'' ? '\'' : *at == '(' ? ')' : 0;
}

/*
 * Returns what follows one character, or a whole quote or bracket, or NULL if that is never closed.
 * It adds the outermost substitutions to the command, unless that is NULL.
 */
static const char *skip(const struct shell *shell, const char *at, int within, int depth,
			struct shell_command *command)
{
	int closer = closer_of(at, within);

	if (*at == '#' && within == ')' && isspace((unsigned char)at[-1]))
		return at + strcspn(at, "\n");
	if (!closer)
		return at + 1 + (*at == '\\' && at[1]);

	bool substitutes = *at == '`' || text_after(at, "$(");
	const char *start = at + 1 + (*at == '$');
	/* In '...' nothing escapes the quote, but in $'...' a backslash does. */
	const char *end = *at == '\'' ? strchr(start, '\'') : start;
	while (end && *end && *end != closer && depth < MAX_NESTING)
		end = skip(shell, end, closer, depth + 1, substitutes ? NULL : command);
	if (!end || *end != closer)
		return NULL;
	if (command && substitutes && !text_after(at, "$(("))
		PUSH(command->substitutions,
		     (struct span){ offset(shell, start), offset(shell, end) });
	return end + 1;
}

/* This is exact only for a word without expansions, and only such a value is judged. */
static const char *unquoted(const char *at, const char *end)
{
	char *text = NEW_N(char, end - at + 1), *out = text;
	char quote = '\0';

	for (; at < end; at++) {
		if (*at == '\\' && quote != '\'' && at + 1 < end &&
		    (!quote || strchr("\"\\$`\n", at[1]))) {
			if (*++at != '\n')
				*out++ = *at;
		} else if (quote ? *at == quote : *at == '"' || *at == '\'') {
			quote = (char)(quote ? '\0' : *at);
		} else if (*at != SHELL_FILLER) {
			*out++ = *at;
		}
	}
	return text;
}

static const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t' || text_after(at, "\\\n"))
		at += *at == '\\' ? 2 : 1;
	return at;
}

/* Returns what follows it, which after an unclosed quote is the end of the text. */
static const char *take_word(struct shell *shell, const char *at, bool redirected,
			     struct shell_command *command)
{
	const char *end = at;
	size_t before = command->substitutions.n;

	for (const char *next; *end && !strchr(WORD_ENDS, *end); end = next)
		if (!(next = skip(shell, end, 0, 0, command))) {
			command->substitutions.n = before;
			shell->unclosed = true;
			shell->unclosed_at = offset(shell, end);
			return strchr(at, '\0');
		}
	if (end > at)
		PUSH(command->words, (struct word){ unquoted(at, end),
						    { offset(shell, at), offset(shell, end) },
						    redirected });
	return end;
}

/* The body starts on the next line, or after the bodies that this line has already. */
static void take_document(struct shell *shell, const char *at, struct shell_command *command)
{
	const char *delimiter = LAST(command->words)->text;
	const char *body =
		shell->document_end ? shell->text + shell->document_end : at + strcspn(at, "\n");
	const char *line;

	body += !shell->document_end && *body;
	for (line = body; *line; line += *line == '\n') {
		const char *rest = text_after(line + strspn(line, "\t"), delimiter);

		if (rest && strchr("\n", *rest))
			break;
		line += strcspn(line, "\n");
	}
	command->document = (struct span){ offset(shell, body), offset(shell, line) };
	line += strcspn(line, "\n");
	shell->document_end = line + (*line == '\n') - shell->text;
}

static const char *take_redirection(struct shell *shell, const char *at,
				    struct shell_command *command)
{
	bool document = text_after(at, "<<") && at[2] != '<';
	size_t words = command->words.n;

	at += strspn(at, "<>&");
	at += document && *at == '-';
	at = take_word(shell, skip_blanks(at), true, command);
	if (document && command->words.n > words)
		take_document(shell, at, command);
	return at;
}

static const char *take_comment(const struct shell *shell, const char *at,
				struct shell_command *command)
{
	if (!text_after(at, "#SBATCH") || (at > shell->text && at[-1] != '\n') || command->words.n)
		return at + strcspn(at, "\n");

	/* A quote that is left open ends with the line. */
	size_t length = strcspn(at, "\n");
	struct shell line = { text_slice(at, length), .start = offset(shell, at) };
	const char *rest = line.text + strlen("#SBATCH");
	while (*(rest += strspn(rest, WORD_ENDS)) && *rest != '#')
		rest = take_word(&line, rest, false, command);
	command->directive = true;
	return at + length;
}

/* Returns what follows the character that ends a command. */
static const char *take_separator(struct shell *shell, const char *at)
{
	/* In arithmetic, "<<" is a shift. */
	if (text_after(at, "(("))
		return at + 2 + strcspn(at + 2, ")\n");
	if (*at == '(' || *at == ')')
		shell->in_array = *at == '(' && at > shell->text && at[-1] == '=';
	if (*at != '\n' || !shell->document_end)
		return at + 1;

	const char *next = shell->text + shell->document_end;
	shell->document_end = 0;
	return next > at ? next : at + 1;
}

bool shell_next(struct shell *shell, struct shell_command *command)
{
	const char *at = shell->text + shell->at;

	*command = (struct shell_command){ .array = shell->in_array };
	if (!*at)
		return false;
	while (*(at = skip_blanks(at))) {
		if (*at == '#') {
			at = take_comment(shell, at, command);
		} else if (*at == '<' || *at == '>') {
			at = take_redirection(shell, at, command);
		} else if (!strchr(WORD_ENDS, *at)) {
			at = take_word(shell, at, false, command);
		} else {
			at = take_separator(shell, at);
			break;
		}
	}
	shell->at = at - shell->text;
	return true;
}
