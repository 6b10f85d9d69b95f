// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/shell.h"

#include <ctype.h>
#include <string.h>

#define MAX_NESTING 64
#define WORD_ENDS " \t\n;&|()<>"

static size_t offset(const struct shell *shell, const char *at)
{
	return shell->start + (at - shell->text);
}

/* What closes the construct that opens here, or 0. "Within" closes the one around it. */
static int closer_of(const char *at, int within)
{
	if (*at == '$' && at[1] == '(')
		return ')';
	if (*at == '$' && at[1] == '{')
		return '}';
	if (*at == '`' || *at == '"')
		return *at;
	if (within == '"')
		return 0;
	return *at == '\'' ? '\'' : *at == '(' ? ')' : 0;
}

/* From an opening quote, "$(", "${" or "(" to just after its closer. NULL if there is none. */
static const char *skip_nested(const char *at)
{
	int open[MAX_NESTING] = { 0 };
	size_t depth = 0;

	do {
		int within = depth ? open[depth - 1] : '\0';
		int closer = within == '\'' ? '\0' : closer_of(at, within);

		if (!*at || (closer && depth == MAX_NESTING))
			return NULL;
		if (depth && *at == within) {
			depth--;
		} else if (closer) {
			open[depth++] = closer;
			at += *at == '$';
		} else if (*at == '\\' && within != '\'' && at[1]) {
			at++;
		} else if (*at == '#' && within == ')' && isspace((unsigned char)at[-1])) {
			at += strcspn(at, "\n") - 1;
		}
		at++;
	} while (depth);
	return at;
}

/* In $'...' a backslash escapes even the quote. */
static const char *skip_escaped(const char *at)
{
	for (at += 2; *at && *at != '\''; at++)
		at += *at == '\\' && at[1];
	return *at ? at + 1 : NULL;
}

static const char *word_end(struct shell *shell, const char *at)
{
	while (*at && !strchr(WORD_ENDS, *at)) {
		const char *next = at + 1 + (*at == '\\' && at[1]);

		if (text_after(at, "$'"))
			next = skip_escaped(at);
		else if (closer_of(at, '\0'))
			next = skip_nested(at);
		if (!next) {
			shell->unclosed = true;
			shell->unclosed_at = offset(shell, at);
			return NULL;
		}
		at = next;
	}
	return at;
}

static void find_substitutions(const struct shell *shell, const char *at, const char *end,
			       struct shell_command *command)
{
	for (bool in_quotes = false; at && at < end;) {
		const char *next = at + 1 + (*at == '\\');
		bool opens = *at == '`' || text_after(at, "$(");

		if (*at == '"')
			in_quotes = !in_quotes;
		else if (!in_quotes && text_after(at, "$'"))
			next = skip_escaped(at);
		else if (opens || (!in_quotes && *at == '\''))
			next = skip_nested(at);
		if (opens && next && !text_after(at, "$(("))
			PUSH(command->substitutions,
			     (struct span){ offset(shell, at + 1 + (*at == '$')),
					    offset(shell, next - 1) });
		at = next;
	}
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
	const char *end = word_end(shell, at);

	if (!end)
		return strchr(at, '\0');
	find_substitutions(shell, at, end, command);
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
