// SPDX-License-Identifier: GPL-2.0-or-later
/* The grammar, up to the words of one line. It knows no key. */
#include <ctype.h>

#include "nccl/variable.h"
#include "policy/section.h"

/* What editors and web pages leave in a text unseen, and what it stands for. */
static const char *const invisibles[][2] = {
	{ "\u00a0", " " }, { "\u2002", " " }, { "\u2003", " " }, { "\u2007", " " },
	{ "\u2009", " " }, { "\u202f", " " }, { "\u3000", " " }, { "\u00ad", "" },
	{ "\u200b", "" },  { "\u2060", "" },  { "\ufeff", "" },
};

/* Word processors curl quotes either way, so any of a row closes any other. */
static const char *const quotes[][3] = {
	{ "\"", "\u201c", "\u201d" },
	{ "'", "\u2018", "\u2019" },
};

const char *line_next(const char *text, size_t *length)
{
	*length = strcspn(text, "\r\n");
	text += *length;
	return text + (text_after(text, "\r\n") ? 2 : *text != '\0');
}

static const char *plain_spaces(char *line)
{
	char *to = line;

	for (const char *at = line; *at;) {
		size_t i = *at & 0x80 ? 0 : COUNT(invisibles);

		while (i < COUNT(invisibles) && !text_after(at, invisibles[i][0]))
			i++;
		if (i == COUNT(invisibles)) {
			*to++ = *at++;
			continue;
		}
		at += strlen(invisibles[i][0]);
		if (*invisibles[i][1])
			*to++ = *invisibles[i][1];
	}
	*to = '\0';
	return line;
}

const char *line_clean(const char *line, size_t length)
{
	line = text_trim(plain_spaces(text_slice(line, length)));
	return strchr(COMMENT, *line) ? "" : line;
}

const char *line_uncommented(const char *line)
{
	const char *end = line;

	while (*end && !(isblank((unsigned char)end[0]) && end[1] && strchr(COMMENT, end[1])))
		end++;
	return text_trim(text_slice(line, end - line));
}

/* What follows a quote of that row, or NULL if none is here. */
static const char *after_quote(const char *at, size_t row)
{
	const char *curled = text_after(at, quotes[row][1]) ?: text_after(at, quotes[row][2]);

	return text_after(at, quotes[row][0]) ?: curled;
}

/* What follows a comma, a space or a quote, or NULL if none is here. */
static const char *after_separator(const char *at)
{
	if (*at == ',' || isblank((unsigned char)*at))
		return at + 1;
	if (*at != '"' && *at != '\'' && !(*at & 0x80))
		return NULL;
	return after_quote(at, 0) ?: after_quote(at, 1);
}

static bool parse_quoted(const char *start, size_t row, const char **value, const char **error)
{
	bool closed = false;

	for (const char *at = start; *at; at++) {
		const char *rest = after_quote(at, row);

		if (rest && !*line_uncommented(rest)) {
			*value = text_slice(start, at - start);
			return true;
		}
		closed |= rest != NULL;
		if (rest && isblank((unsigned char)*rest) &&
		    after_quote(rest + strspn(rest, BLANKS), row))
			break;
	}
	return failure(error, closed ? "text follows the closing quote; quote the whole value" :
				       "the quote is not closed");
}

static bool parse_value(const char *text, const char **value, const char **error)
{
	for (size_t row = 0; row < COUNT(quotes); row++) {
		const char *start = after_quote(text + strspn(text, BLANKS), row);

		if (start)
			return parse_quoted(start, row, value, error);
	}
	*value = line_uncommented(text);
	if (**value && (*value)[strlen(*value) - 1] == '\\')
		return failure(error, "a backslash continues no line; a list key may be repeated");
	return true;
}

/* Takes a word off the line, unless it is the name itself, as in "pin = 1". */
static bool take_word(const char **line, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*line, word, length) != 0 || !isblank((unsigned char)(*line)[length]))
		return false;

	const char *rest = *line + length + strspn(*line + length, BLANKS);
	if (*rest == '=')
		return false;
	*line = rest;
	return true;
}

/* "dscp: 26", "dscp 26", "pinned NAME = 1" and "PATH += /opt". */
static bool explain_missing_sign(const char *word, const char *rest, struct statement *statement,
				 const char **error)
{
	static const char *prefixes[] = { "pin", "prepend", "export" };
	const char *prefix = text_closest(word, (struct strings){ { prefixes, COUNT(prefixes) } });

	if (text_after(rest, "+="))
		return failure(error, "there is no \"+=\"; repeat a list key, or use \"prepend\"");
	if (*rest != ':' && strchr(rest, '='))
		return failure(error, "\"%.80s\" cannot stand before a name; %s", word,
			       prefix ? fmt("did you mean \"%s\"?", prefix) :
					"\"pin\", \"prepend\" and \"export\" can");
	if (*word && *rest && parse_value(rest + (*rest == ':'), &statement->value, error))
		statement->name = word;
	return failure(error, "\"%.80s\" is not followed by \"=\"; a line is NAME = VALUE", word);
}

/*
 * Refuses "NCCL_A=1 NCCL_B=2" and "A=1; B=2", which are two statements in a shell. In a line that
 * is not written in a shell's style, only a variable that is known counts as a second one.
 */
static bool check_one_statement(const char *value, bool shell_style, const char **error)
{
	for (const char *at = value; (at = strpbrk(at, BLANKS)); at++) {
		const char *name = text_slice(at + 1, variable_name_length(at + 1));
		bool assigned =
			at[1 + strlen(name)] == '=' &&
			(variable_known(name) || (shell_style && isupper((unsigned char)*name)));

		if (assigned || (shell_style && at > value && at[-1] == ';'))
			return failure(
				error,
				"\"%.80s\" would be part of the value; give it a line of its own%s",
				at + 1, variable_known(name) ? "" : ", or quote the value");
	}
	return true;
}

bool line_parse(const char *line, struct statement *statement, const char **error)
{
	*statement = (struct statement){ 0 };
	for (;;)
		if (take_word(&line, "pin"))
			statement->pinned = true;
		else if (take_word(&line, "prepend"))
			statement->prepend = true;
		else if (!take_word(&line, "export"))
			break;

	size_t length = strcspn(line, BLANKS "=:+");
	const char *name = text_slice(line, length);
	const char *rest = line + length + strspn(line + length, BLANKS);
	if (*rest != '=')
		return explain_missing_sign(name, line_uncommented(rest), statement, error);
	if (!length)
		return failure(error, "there is no name before \"=\"");
	if (!parse_value(rest + 1, &statement->value, error))
		return false;

	bool shell_style = line[length] == '=' && (rest[1] == ',' || !after_separator(rest + 1));
	const char *semicolon = strchr(statement->value, ';');
	if (strcasecmp(name, "description") != 0) {
		if (shell_style && semicolon && !semicolon[1])
			statement->value =
				text_slice(statement->value, semicolon - statement->value);
		if (!check_one_statement(statement->value, shell_style, error))
			return false;
	}
	statement->name = name;
	return true;
}

const char *line_format(struct statement statement)
{
	const char *bare = NULL;
	const char *error;
	bool plain = parse_value(fmt(" %s", statement.value), &bare, &error) &&
		     text_equal(bare, statement.value);
	const char *quote = plain ? "" : strchr(statement.value, '"') ? "'" : "\"";

	return fmt("%s%s%s =%s%s%s%s", statement.pinned ? "pin " : "",
		   statement.prepend ? "prepend " : "", statement.name, *statement.value ? " " : "",
		   quote, statement.value, quote);
}

struct strings line_items(const char *value)
{
	struct strings items = { 0 };

	while (*value) {
		const char *end = value;

		for (bool inside = false; *end && (inside || !after_separator(end)); end++)
			inside = *end == '[' || (inside && *end != ']');
		if (end > value)
			PUSH(items, text_slice(value, end - value));
		value = *end ? after_separator(end) : end;
	}
	return items;
}

char *line_in_case(const char *text, int (*convert)(int))
{
	char *copy = text_copy(text);

	for (char *at = copy; *at; at++)
		*at = (char)convert((unsigned char)*at);
	return copy;
}
