// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl lint" asks of a policy file: its errors, and lines that are valid but in vain. */
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>

#include "policy/section.h"
#include "util/index.h"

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
		if (*line == '[' && !strpbrk(line, "$=&|") &&
		    header_likely_kind(line) != SECTION_KINDS)
			return true;
	}
	return false;
}

static void warn(struct site *site, const struct rule *rule, const char *cause)
{
	document_object(&site->own, rule, (struct objection){ .cause = cause }, true);
}

static void review_names(struct site *site, const struct rule *rule, struct strings known)
{
	EACH(item, rule->items) {
		bool found = strcasecmp(*item, NO_PROFILE) == 0;

		EACH(name, known)
			found = found || fnmatch(*item, *name, FNM_CASEFOLD) == 0;
		if (!found) {
			warn(site, rule, profile_unknown(*item, known));
			return;
		}
	}
}

static const char *subject_of(const struct rule *rule)
{
	return rule->key == KEY_DSCP ? "NCCL_IB_TC" : rule->said.name;
}

/* The nearest later lines that set the same thing. */
struct rivals {
	const struct rule *any;
	const struct rule *pinned;
};

static void review_repeats(struct site *site, const struct section *section)
{
	struct rivals *all = NEW_N(struct rivals, section->rules.n);
	struct index subjects = { 0 };

	for (size_t i = section->rules.n; i--;) {
		const struct rule *rule = &section->rules.at[i];

		if (key_is_list(rule->key) || rule->said.prepend)
			continue;

		struct rivals *rivals = &all[index_of_text(&subjects, subject_of(rule))];
		const struct rule *later = rule->said.pinned ? rivals->pinned : rivals->any;
		if (later && later->path == rule->path)
			warn(site, rule,
			     fmt("line %d sets %s again, and wins", later->line, subject_of(rule)));
		/* A line whose fact has no value is left out, and then an earlier one counts. */
		if (strstr(rule->said.value, "${"))
			continue;
		rivals->any = rule;
		if (rule->said.pinned)
			rivals->pinned = rule;
	}
}

static void review(struct site *site)
{
	struct strings known = site_profile_names(site);

	EACH(section, site->own.sections) {
		review_repeats(site, *section);
		EACH(rule, (*section)->rules) {
			if (rule->key == KEY_PROFILE || rule->key == KEY_ALLOW_PROFILES)
				review_names(site, rule, known);
			document_object(&site->own, rule, items_review(rule), true);
			if (key_adds_up(rule->key) && !rule->items.n)
				warn(site, rule,
				     fmt("%s adds up over all sections, so an empty one clears nothing",
					 rule->said.name));
		}
	}
}

static int by_place(const void *left, const void *right)
{
	const struct site_problem *a = left;
	const struct site_problem *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : ORDER(a->line, b->line);
}

/* FILE for a path in FILE.d, else NULL. */
static const char *main_file_of(const char *path)
{
	char folder[PATH_MAX];

	if (!realpath(dirname(text_copy(path)), folder) || fnmatch("*.d", folder, 0) != 0)
		return NULL;
	return text_slice(folder, strlen(folder) - strlen(".d"));
}

struct site_problems site_lint(const char *profiles_folder, const char *path)
{
	const char *config = main_file_of(path);
	const char *name = basename(text_copy(path));
	struct site *site = config ? site_load_with(profiles_folder, config, name) :
				     site_load(profiles_folder, path);

	if (!site->has_file)
		document_report(&site->own,
				(struct site_problem){ .path = path, .cause = strerror(ENOENT) });
	review(site);

	struct site_problems problems = site->own.problems;
	if (config) {
		const char *as_read = fmt("%s.d/%s", config, name);

		KEEP(problem, problems, text_equal(problem->path, as_read));
		EACH(problem, problems)
			problem->path = path;
	}
	SORT(problems, by_place);
	return problems;
}

struct site_problems site_lint_bytes(const char *profiles_folder, const char *path,
				     const char *bytes, size_t size)
{
	struct site *site = site_parse(profiles_folder, path, bytes, size);

	review(site);
	SORT(site->own.problems, by_place);
	return site->own.problems;
}
