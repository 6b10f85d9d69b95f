// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl lint" asks of a policy file: its errors, and lines that are valid but in vain. */
#include <fnmatch.h>
#include <string.h>

#include "policy/section.h"

static void review_names(struct rule *rule, struct strings known)
{
	EACH(item, rule->items) {
		bool found = rule->cause || strcasecmp(*item, NO_PROFILE) == 0;

		EACH(name, known)
			found = found || fnmatch(*item, *name, FNM_CASEFOLD) == 0;
		if (!found)
			rule->cause = profile_unknown(*item, known);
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

		if (policy_keys[rule->key].check_item || rule->said.prepend)
			continue;

		struct rivals *rivals = &all[index_of_text(&subjects, subject_of(rule))];
		const struct rule *later = rule->said.pinned ? rivals->pinned : rivals->any;
		if (later && later->line.file == rule->line.file)
			site_report(site, rule->line, SEVERITY_WARNING,
				    fmt("line %zu sets %s again, and wins", later->line.number,
					subject_of(rule)));
		/* A line whose fact has no value is left out, and then an earlier one counts. */
		if (strstr(rule->said.value, "${"))
			continue;
		rivals->any = rule;
		if (rule->said.pinned)
			rivals->pinned = rule;
	}
}

static int by_place(const void *left, const void *right)
{
	const struct file_line *a = &((const struct finding *)left)->line;
	const struct file_line *b = &((const struct finding *)right)->line;
	int order = strcmp(a->file, b->file);

	return order ? order : ORDER(a->number, b->number);
}

struct findings site_review(struct site *site)
{
	struct strings known = profile_names(site);

	EACH(section, site->sections) {
		review_repeats(site, *section);
		EACH(rule, (*section)->rules) {
			if (rule->key == KEY_PROFILE || rule->key == KEY_ALLOW_PROFILES)
				review_names(rule, known);
			if (policy_keys[rule->key].list)
				items_review(rule);
			if (policy_keys[rule->key].adds_up && !rule->items.n)
				rule->cause = fmt(
					"%s adds up over all sections, so an empty one clears nothing",
					rule->said.name);
			if (rule->cause)
				site_report(site, rule->line, SEVERITY_WARNING, rule->cause);
		}
	}
	SORT(site->problems, by_place);
	return site->problems;
}
