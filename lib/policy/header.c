// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines that start a section. */
#include "policy/section.h"

static const char *kinds[SECTION_KINDS] = { "site", "partition", "nodes", "profile" };

/* Where a header's first word is, and how long. */
static const char *first_word(const char *line, size_t *length)
{
	line += strspn(line, BLANKS "[");
	*length = strcspn(line, BLANKS "]:=.\"");
	return line;
}

/* The kind that a header names or nearly names, or SECTION_KINDS. */
static enum section_kind likely_kind(const char *line)
{
	size_t length;
	const char *word = first_word(line, &length);
	const char *meant =
		text_closest(text_slice(word, length), (struct strings){ { kinds, COUNT(kinds) } });
	enum section_kind kind = 0;

	while (kind < SECTION_KINDS && kinds[kind] != meant)
		kind++;
	return kind;
}

bool header_intended(const char *line)
{
	return *line == '[' ||
	       (!strpbrk(line_uncommented(line), "=:") && likely_kind(line) != SECTION_KINDS);
}

bool site_looks_like_policy(const char *text)
{
	if (text_after(text, "#!"))
		return false;
	while (*text) {
		size_t length;
		const char *start = text;

		text = line_next(start, &length);
		if (length > LINE_MAX_BYTES || !memchr(start, '[', length))
			continue;

		/* A shell's tests have a space after the bracket, and compare something. */
		const char *line = line_uncommented(line_clean(start, length));
		if (*line == '[' && !strpbrk(line, "$=&|") && likely_kind(line) != SECTION_KINDS)
			return true;
	}
	return false;
}

static bool check_name(const struct section *section, const char **error)
{
	const char *name = section->name;

	if (section->kind == SECTION_SITE && *name)
		return failure(error, "[site] takes no name");
	if (section->kind == SECTION_SITE || section->kind == SECTION_NODES)
		return true;
	if (!*name)
		return failure(error, "the name is missing, as in [%s NAME]", kinds[section->kind]);
	if (section->kind == SECTION_PARTITION)
		return true;
	if (strcasecmp(name, NO_PROFILE) == 0)
		return failure(error, "the profile \"" NO_PROFILE "\" is built in");
	return check_profile_name(name, error) ||
	       failure(error, "%s: up to 64 letters, digits, \"-\", \"_\" and \".\"", *error);
}

static bool brackets_pair_up(const char *text)
{
	int open = 0;

	for (; *text; text++)
		open += (*text == '[') - (*text == ']');
	return !open;
}

bool header_parse(const char *line, struct section *section, const char **error)
{
	line = text_trim(text_slice(line, strcspn(line, COMMENT)));

	size_t length;
	const char *word = first_word(line, &length);
	const char *rest = word + length + strspn(word + length, BLANKS ":=.");
	const char *close = strrchr(rest, ']');
	const char *name = close ? text_slice(rest, close - rest) : rest;

	section->kind = likely_kind(line);
	section->name = strings_join(line_items(name), ",");
	if (section->kind == SECTION_KINDS)
		return failure(
			error,
			"%.80s is no section; there are [site], [partition NAME], [nodes NAME] and [profile NAME]",
			line);
	if (close && close[1])
		return failure(error, "text follows the header; give it a line of its own");
	if (!brackets_pair_up(name))
		return failure(error, "the header's brackets do not pair up");
	if (!check_name(section, error))
		return false;
	if (*line == '[' && close &&
	    strcasecmp(text_slice(word, length), kinds[section->kind]) == 0)
		return true;
	section->line.text =
		fmt("[%s%s%s]", kinds[section->kind], *section->name ? " " : "", section->name);
	return failure(error, "\"%.80s\" is no header; did you mean %.100s?", line,
		       section->line.text);
}
