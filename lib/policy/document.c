// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns files into sections of rules. */
#include <errno.h>
#include <string.h>

#include "nccl/net.h"
#include "policy/section.h"
#include "util/file.h"

struct reader {
	struct policy_document *document;
	const char *path;
	int line;
	bool names_plugin;
	struct section *section; /* NULL before the first header and under a broken one */
	bool explained;		 /* an error already says why lines are left out */
};

void document_report(struct policy_document *document, struct site_problem problem)
{
	problem.cause = text_printable(problem.cause);
	if (problem.corrected)
		problem.corrected = text_printable(problem.corrected);
	document->errors += !problem.warning;
	PUSH(document->problems, problem);
}

void document_object(struct policy_document *document, const struct rule *rule,
		     struct objection objection, bool warning)
{
	const char *corrected = objection.meant.name ? line_format(objection.meant) : NULL;

	if (objection.cause)
		document_report(document, (struct site_problem){ rule->path, rule->line, warning,
								 objection.cause, corrected });
}

struct strings document_errors(const struct policy_document *document)
{
	struct strings errors = { 0 };

	EACH(problem, document->problems)
		if (!problem->warning)
			PUSH(errors,
			     fmt("%s%s: %s", text_printable(problem->path),
				 problem->line ? fmt(":%d", problem->line) : "", problem->cause));
	return errors;
}

static void report(struct reader *reader, struct site_problem problem)
{
	problem.path = reader->path;
	problem.line = reader->line;
	document_report(reader->document, problem);
}

#define REFUSE(reader, ...) report((reader), (struct site_problem){ .cause = fmt(__VA_ARGS__) })

const struct rule *section_rule(const struct section *section, enum key key)
{
	for (size_t i = section->rules.n; i--;)
		if (section->rules.at[i].key == key)
			return &section->rules.at[i];
	return NULL;
}

/* Each [nodes] stands alone, as its name is only a label. A profile may go on in a later file. */
static bool continues(const struct section *header, const struct section *earlier)
{
	if (header->kind != earlier->kind || header->kind == SECTION_NODES)
		return false;
	if (header->kind == SECTION_PROFILE)
		return strcasecmp(header->name, earlier->name) == 0;
	return header->path == earlier->path && text_equal(header->name, earlier->name);
}

static void leave_section(struct reader *reader)
{
	reader->section = NULL;
	reader->explained = true;
}

static void read_header(struct reader *reader, const char *line)
{
	struct section header = { .path = reader->path, .line = reader->line };
	struct site_problem problem = { 0 };

	leave_section(reader);
	if (!header_parse(line, &header, &problem)) {
		problem.cause = fmt("%s (its section is left out)", problem.cause);
		report(reader, problem);
		return;
	}
	EACH(earlier, reader->document->sections)
		if (continues(&header, *earlier)) {
			reader->section = *earlier;
			return;
		}
	reader->section = NEW(struct section);
	*reader->section = header;
	PUSH(reader->document->sections, reader->section);
}

static bool check_place(const struct rule *rule, enum section_kind kind,
			struct objection *objection)
{
	if (rule->key == KEY_MATCH && kind != SECTION_NODES)
		return failure(&objection->cause, "match belongs in a [nodes NAME] section");
	if (rule->key == KEY_NEEDS_NETWORK && kind != SECTION_PROFILE)
		return failure(&objection->cause, "needs-network belongs in a profile");
	if (rule->key == KEY_EXTENDS && kind != SECTION_PROFILE) {
		objection->cause = "only a profile extends others; \"profile\" sets the default";
		return rule_suggest(rule, "profile", NULL, objection);
	}
	if (rule->key == KEY_PROFILE && kind == SECTION_PROFILE) {
		objection->cause = "a profile builds on others with \"extends\"";
		return rule_suggest(rule, "extends", NULL, objection);
	}
	return true;
}

static void read_rule(struct reader *reader, const char *line)
{
	struct rule rule = { .path = reader->path,
			     .line = reader->line,
			     .beside_plugin = reader->names_plugin };
	struct objection objection = { 0 };
	bool valid = line_parse(line, &rule.said, &objection.cause);

	if (valid)
		valid = rule_understand(&rule, &objection) &&
			check_place(&rule, reader->section->kind, &objection);
	else
		objection.meant = rule.said;
	if (valid)
		PUSH(reader->section->rules, rule);
	document_object(reader->document, &rule, objection, valid);
}

static void read_line(struct reader *reader, const char *text, size_t length)
{
	const char *line = line_clean(text, length);

	if (*line)
		PUSH(reader->document->said, line);
	if (length > LINE_MAX_BYTES) {
		REFUSE(reader,
		       "the line is longer than the limit of %d bytes; a list key may be repeated",
		       LINE_MAX_BYTES);
		if (*line == '[')
			leave_section(reader);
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
	struct policy_document *document = reader->document;
	size_t lines = 0;
	size_t length;

	for (const char *at = text; *at; at = line_next(at, &length))
		lines++;
	if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff")) {
		reader->line = 1;
		REFUSE(reader, "the file is saved as UTF-16; save it as UTF-8");
	} else if (strlen(text) < size) {
		reader->line = (int)lines + (!*text || strchr("\r\n", text[strlen(text) - 1]));
		REFUSE(reader,
		       "a NUL byte: the file is binary, damaged or UTF-16; save it as UTF-8");
	} else if (document->bytes + size > POLICY_MAX_BYTES) {
		REFUSE(reader, "it takes the policy past the limit of %zu KiB",
		       POLICY_MAX_BYTES / 1024);
	} else if (document->lines + lines > POLICY_MAX_LINES) {
		REFUSE(reader, "it takes the policy past the limit of %d lines", POLICY_MAX_LINES);
	} else {
		document->bytes += size;
		document->lines += lines;
		return true;
	}
	return false;
}

static bool has_room(struct reader *reader)
{
	if (reader->document->errors >= POLICY_MAX_ERRORS)
		REFUSE(reader, "after %d errors, the rest is left out", POLICY_MAX_ERRORS);
	else if (reader->document->sections.n > POLICY_MAX_SECTIONS)
		REFUSE(reader, "past the limit of %d sections, the rest is left out",
		       POLICY_MAX_SECTIONS);
	else
		return true;
	return false;
}

void document_parse(struct policy_document *document, const char *path, const char *bytes,
		    size_t size)
{
	struct reader reader = { .document = document, .path = path };
	const char *text = text_slice(bytes, size);

	if (!check_whole(&reader, text, size))
		return;
	/* Every step reads these files, so the search is left out where it can change no advice. */
	reader.names_plugin = (strstr(text, "NCCL_IB_DISABLE") || strstr(text, "NCCL_ALGO") ||
			       strstr(text, "NCCL_PROTO")) &&
			      nccl_text_names_plugin(text);
	for (reader.line = 1; *text && has_room(&reader); reader.line++) {
		const char *line = text;
		size_t length;

		text = line_next(line, &length);
		read_line(&reader, line, length);
	}
}

bool document_read(struct policy_document *document, const char *path)
{
	const char *error;
	size_t size;
	const char *bytes = file_read(path, POLICY_MAX_BYTES, &size, &error);

	if (!bytes && errno == ENOENT)
		return false;
	if (bytes)
		document_parse(document, path, bytes, size);
	else
		document_report(document, (struct site_problem){ .path = path,
								 .cause = error + strlen(path) +
									  strlen(": ") });
	return true;
}
