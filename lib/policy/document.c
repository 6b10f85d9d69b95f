// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns files into sections of rules. */
#include <ctype.h>
#include <errno.h>

#include "nccl/usage.h"
#include "policy/section.h"
#include "util/file.h"

struct reader {
	struct site *site;
	struct file_line line;
	bool names_plugin;
	struct section *section; /* NULL before the first header and under a broken one */
	bool explained;		 /* an error already says why lines are left out */
};

void site_report(struct site *site, struct file_line line, enum severity severity,
		 const char *cause)
{
	if (line.text)
		line.text = text_printable(line.text);
	site->errors += severity == SEVERITY_ERROR;
	FIND(&site->problems, FINDING_POLICY_LINE, .fact = text_printable(cause),
	     .severity = severity, .line = line);
}

struct strings site_errors(const struct site *site)
{
	struct strings errors = { 0 };

	EACH(problem, site->problems)
		if (problem->severity == SEVERITY_ERROR)
			PUSH(errors,
			     fmt("%s%s: %s", text_printable(problem->line.file),
				 problem->line.number ? fmt(":%zu", problem->line.number) : "",
				 problem->fact));
	return errors;
}

#define REFUSE(reader, ...) \
	site_report((reader)->site, (reader)->line, SEVERITY_ERROR, fmt(__VA_ARGS__))

const struct rule *section_rule(const struct section *section, enum key key)
{
	for (size_t i = section->rules.n; i--;)
		if (section->rules.at[i].key == key)
			return &section->rules.at[i];
	return NULL;
}

/* Each [nodes] stands alone, as its name is only a label. A profile may go on in a later file. */
static const char *identity_of(struct section header)
{
	if (header.kind == SECTION_PROFILE)
		return line_in_case(header.name, tolower);
	/* The capital keeps it apart from any profile. */
	return fmt("Kind %d %s at %s:%zu", header.kind, header.name, header.line.file,
		   header.kind == SECTION_NODES ? header.line.number : 0);
}

struct section *section_open(struct site *site, struct section header)
{
	size_t number = index_of_text(&site->identities, identity_of(header));

	if (number == site->sections.n)
		PUSH(site->sections, memcpy(NEW(struct section), &header, sizeof(header)));
	return site->sections.at[number];
}

struct section *profile_in(const struct site *site, const char *name)
{
	const char *key = identity_of((struct section){ SECTION_PROFILE, .name = name });
	size_t number = index_find(&site->identities, key, strlen(key) + 1);

	return number < site->sections.n ? site->sections.at[number] : NULL;
}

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

/* Whether a line is meant as a header, though its brackets may be missing. */
static bool header_intended(const char *line)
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

/* "[Profile fast]" gives its kind and name. A failure may give the line's text too. */
static bool header_parse(const char *line, struct section *section, const char **error)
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

static void read_header(struct reader *reader, const char *line)
{
	struct section header = { .line = reader->line };
	const char *error;

	reader->section =
		header_parse(line, &header, &error) ? section_open(reader->site, header) : NULL;
	reader->explained = true;
	if (!reader->section)
		site_report(reader->site, header.line, SEVERITY_ERROR,
			    fmt("%s (its section is left out)", error));
}

static bool check_place(struct rule *rule, enum section_kind kind)
{
	if (rule->key == KEY_MATCH && kind != SECTION_NODES)
		return failure(&rule->cause, "match belongs in a [nodes NAME] section");
	if (rule->key == KEY_NEEDS_NETWORK && kind != SECTION_PROFILE)
		return failure(&rule->cause, "needs-network belongs in a profile");
	if (rule->key == KEY_EXTENDS && kind != SECTION_PROFILE)
		return rule_object(rule, "profile", NULL,
				   "only a profile extends others; \"profile\" sets the default");
	if (rule->key == KEY_PROFILE && kind == SECTION_PROFILE)
		return rule_object(rule, "extends", NULL,
				   "a profile builds on others with \"extends\"");
	return true;
}

static void read_rule(struct reader *reader, const char *line)
{
	struct rule rule = { .line = reader->line, .beside_plugin = reader->names_plugin };
	bool valid = line_parse(line, &rule.said, &rule.cause) ?
			     rule_understand(&rule) && check_place(&rule, reader->section->kind) :
			     rule_object(&rule, rule.said.name, NULL, rule.cause);

	if (rule.cause)
		site_report(reader->site, rule.line, error_if(!valid), rule.cause);
	rule.line.text = rule.cause = NULL;
	if (valid)
		PUSH(reader->section->rules, rule);
}

static void read_line(struct reader *reader, const char *text, size_t length)
{
	const char *line = line_clean(text, length);

	if (*line)
		PUSH(reader->site->said, line);
	if (length > LINE_MAX_BYTES) {
		REFUSE(reader,
		       "the line is longer than the limit of %d bytes; a list key may be repeated",
		       LINE_MAX_BYTES);
		if (*line == '[') {
			reader->section = NULL;
			reader->explained = true;
		}
	} else if (!*line) {
		return;
	} else if (header_intended(line)) {
		read_header(reader, line);
	} else if (reader->section) {
		read_rule(reader, line);
	} else if (!reader->explained) {
		REFUSE(reader,
		       "lines before the first section are left out; put [site] above them");
		reader->explained = true;
	}
}

/* Half a file is worse than none, so what concerns all of it is checked first. */
static bool check_whole(struct reader *reader, const char *text, size_t size)
{
	struct site *site = reader->site;
	size_t lines = 0;
	size_t length;

	for (const char *at = text; *at; at = line_next(at, &length))
		lines++;
	if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff")) {
		reader->line.number = 1;
		REFUSE(reader, "the file is saved as UTF-16; save it as UTF-8");
	} else if (strlen(text) < size) {
		reader->line.number = lines + (!*text || strchr("\r\n", text[strlen(text) - 1]));
		REFUSE(reader,
		       "a NUL byte: the file is binary, damaged or UTF-16; save it as UTF-8");
	} else if (site->bytes + size > POLICY_MAX_BYTES) {
		REFUSE(reader, "it takes the policy past the limit of %zu KiB",
		       POLICY_MAX_BYTES / 1024);
	} else if (site->lines + lines > POLICY_MAX_LINES) {
		REFUSE(reader, "it takes the policy past the limit of %d lines", POLICY_MAX_LINES);
	} else {
		site->bytes += size;
		site->lines += lines;
		return true;
	}
	return false;
}

void document_parse(struct site *site, const char *path, const char *bytes, size_t size)
{
	struct reader reader = { site, .line.file = path };
	const char *text = text_slice(bytes, size);

	if (!check_whole(&reader, text, size))
		return;
	/* Every step reads these files, so the search is left out where it can change no advice. */
	reader.names_plugin = (strstr(text, "NCCL_IB_DISABLE") || strstr(text, "NCCL_ALGO") ||
			       strstr(text, "NCCL_PROTO")) &&
			      nccl_text_names_plugin(text);
	reader.line.number = 1;
	while (*text && site->errors < POLICY_MAX_ERRORS &&
	       site->sections.n <= POLICY_MAX_SECTIONS) {
		const char *line = text;
		size_t length;

		text = line_next(line, &length);
		read_line(&reader, line, length);
		reader.line.number++;
	}
	if (*text && site->errors >= POLICY_MAX_ERRORS)
		REFUSE(&reader, "after %d errors, the rest is left out", POLICY_MAX_ERRORS);
	else if (*text)
		REFUSE(&reader, "past the limit of %d sections, the rest is left out",
		       POLICY_MAX_SECTIONS);
}

bool document_read(struct site *site, const char *path, bool optional)
{
	const char *error;
	size_t size;
	const char *bytes = file_read(path, POLICY_MAX_BYTES, &size, &error);

	if (!bytes && optional && errno == ENOENT)
		return false;
	if (bytes)
		document_parse(site, path, bytes, size);
	else
		site_report(site, (struct file_line){ .file = path }, SEVERITY_ERROR,
			    error + strlen(path) + strlen(": "));
	return true;
}
