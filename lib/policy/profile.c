// SPDX-License-Identifier: GPL-2.0-or-later
/* Profiles by name, and what they extend. */
#include <string.h>

#include "policy/section.h"

#define LONGEST_MENU 60

static struct section *find_in(struct sections sections, const char *name)
{
	EACH(section, sections)
		if ((*section)->kind == SECTION_PROFILE && strcasecmp((*section)->name, name) == 0)
			return *section;
	return NULL;
}

static struct section *find_shipped(const struct site *site, const char *name)
{
	struct section *profile = find_in(site->shipped, name);
	struct policy_document document = { 0 };

	if (!profile || !profile->unread)
		return profile;
	profile->unread = false;
	document_read(&document, profile->path);

	const struct section *found = find_in(document.sections, name);
	if (found)
		profile->rules = found->rules;
	if (document.errors)
		profile->trouble = document_errors(&document).at[0];
	else if (!found)
		profile->trouble = fmt("%s: it has no [profile %s]", profile->path, profile->name);
	return profile;
}

static int by_name(const void *a, const void *b)
{
	return strcasecmp((*(struct section *const *)a)->name, (*(struct section *const *)b)->name);
}

static struct section *find_own(const struct site *site, const char *name)
{
	struct section *wanted = &(struct section){ .name = name };
	struct section **found = NULL;

	if (site->profiles.n)
		found = bsearch(&wanted, site->profiles.at, site->profiles.n, sizeof(void *),
				by_name);
	return found ? *found : NULL;
}

struct section *profile_find(const struct site *site, const char *name)
{
	struct section *own = find_own(site, name);

	return own ? own : find_shipped(site, name);
}

static bool holds(struct sections sections, const struct section *section)
{
	EACH(other, sections)
		if (*other == section)
			return true;
	return false;
}

struct walk {
	const struct site *site;
	struct sections path; /* from the profile asked for to the one in hand */
	struct sections *done;
};

/* A site's profile may build on the shipped one that it replaces, even through others. */
static struct section *parent_named(const struct walk *walk, const char *name)
{
	const struct section *child = *LAST(walk->path);
	struct section *parent = profile_find(walk->site, name);

	if (parent == child || (child->shipped && holds(walk->path, parent))) {
		struct section *shipped = find_shipped(walk->site, name);

		return shipped ? shipped : parent;
	}
	return parent;
}

// NOLINTNEXTLINE(misc-no-recursion): at most POLICY_MAX_DEPTH deep
static void gather(struct walk *walk, struct section *profile)
{
	if (!profile || holds(walk->path, profile) || holds(*walk->done, profile) ||
	    walk->path.n > POLICY_MAX_DEPTH)
		return;
	PUSH(walk->path, profile);
	EACH(rule, profile->rules)
		if (rule->key == KEY_EXTENDS)
			EACH(name, rule->items) {
				struct section *parent = parent_named(walk, *name);

				/* Only a shipped one can lack a parent: the site's are checked. */
				if (!parent)
					profile->trouble = fmt("%s: %s is not installed",
							       rule_source(rule), *name);
				gather(walk, parent);
			}
	walk->path.n--;
	PUSH(*walk->done, profile);
}

void profile_lineage(const struct site *site, struct section *profile, struct sections *lineage)
{
	gather(&(struct walk){ .site = site, .done = lineage }, profile);
}

const struct rule *profile_fabric(const struct site *site, struct section *profile)
{
	struct sections lineage = { 0 };
	const struct rule *fabric = NULL;

	profile_lineage(site, profile, &lineage);
	EACH(section, lineage)
		EACH(rule, (*section)->rules)
			if (rule->key == KEY_FABRIC &&
			    (!fabric || rule->said.pinned >= fabric->said.pinned))
				fabric = rule;
	return fabric;
}

static const char *cycle_through(const struct walk *walk, const struct section *parent)
{
	struct strings names = { 0 };

	EACH(profile, walk->path)
		if (names.n || *profile == parent)
			PUSH(names, (*profile)->name);
	return fmt("a cycle: %s extends %s", strings_join(names, " extends "), parent->name);
}

static void check(struct walk *walk, struct policy_document *document, struct section *profile);

/* Why the profile in hand cannot extend that one, or NULL if it can. */
// NOLINTNEXTLINE(misc-no-recursion): at most POLICY_MAX_DEPTH deep
static const char *check_parent(struct walk *walk, struct policy_document *document,
				const char *name)
{
	struct section *parent = parent_named(walk, name);

	if (!parent)
		return profile_unknown(name, site_profile_names(walk->site));
	if (holds(walk->path, parent))
		return cycle_through(walk, parent);
	if (walk->path.n <= POLICY_MAX_DEPTH)
		check(walk, document, parent);
	if (walk->path.n + parent->depth > POLICY_MAX_DEPTH)
		return fmt("extends goes deeper than the limit of %d profiles", POLICY_MAX_DEPTH);

	struct section *child = *LAST(walk->path);
	if (child->depth <= parent->depth)
		child->depth = parent->depth + 1;
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most POLICY_MAX_DEPTH deep
static void check(struct walk *walk, struct policy_document *document, struct section *profile)
{
	if (profile->checked)
		return;
	PUSH(walk->path, profile);
	EACH(rule, profile->rules) {
		const char *cause = NULL;

		if (rule->key != KEY_EXTENDS)
			continue;
		if (document->errors > POLICY_MAX_ERRORS)
			rule->items.n = 0;
		for (size_t i = 0; i < rule->items.n && !cause; i++)
			cause = check_parent(walk, document, rule->items.at[i]);
		if (!cause)
			continue;
		rule->items.n = 0;
		document_object(document, rule, (struct objection){ .cause = cause }, false);
	}
	walk->path.n--;
	profile->checked = true;
}

void profiles_link(struct site *site)
{
	struct walk walk = { .site = site };

	EACH(section, site->own.sections)
		if ((*section)->kind == SECTION_PROFILE)
			PUSH(site->profiles, *section);
	SORT(site->profiles, by_name);
	EACH(section, site->own.sections)
		check(&walk, &site->own, *section);
}

struct strings site_profile_names(const struct site *site)
{
	struct strings names = { 0 };

	EACH(profile, site->profiles)
		PUSH(names, (*profile)->name);
	EACH(profile, site->shipped)
		if (!find_own(site, (*profile)->name))
			PUSH(names, (*profile)->name);
	strings_sort(&names);
	return names;
}

const char *profile_menu(struct strings names)
{
	size_t all = names.n;

	if (all <= LONGEST_MENU)
		return strings_join(names, ", ");
	names.n = LONGEST_MENU;
	return fmt("%s and %zu more", strings_join(names, ", "), all - names.n);
}

const char *profile_unknown(const char *name, struct strings valid)
{
	const char *meant = text_closest(name, valid);

	return fmt("there is no profile \"%s\"%s; choose from %s",
		   text_printable(fmt("%.80s", name)),
		   meant ? fmt(" (did you mean %s?)", meant) : "",
		   valid.n ? profile_menu(valid) : NO_PROFILE);
}

bool site_describe(const struct site *site, const char *name, struct profile_summary *summary,
		   const char **error)
{
	struct section *profile = profile_find(site, name);
	struct sections lineage = { 0 };

	if (!profile)
		return failure(error, "%s", profile_unknown(name, site_profile_names(site)));

	const struct rule *description = section_rule(profile, KEY_DESCRIPTION);
	const struct rule *fabric = profile_fabric(site, profile);
	*summary = (struct profile_summary){
		.name = profile->name,
		.description = description ? description->said.value : "",
		.fabric = fabric ? fabric->said.value : NULL,
		.path = profile->path,
		.shipped = profile->shipped,
	};
	profile_lineage(site, profile, &lineage);
	EACH(section, lineage) {
		if ((*section)->trouble)
			summary->trouble = (*section)->trouble;
		EACH(rule, (*section)->rules)
			if (rule->key != KEY_DESCRIPTION && rule->key != KEY_EXTENDS)
				PUSH(summary->lines,
				     (struct profile_line){ line_format(rule->said),
							    (*section)->name, rule_source(rule) });
	}
	return true;
}
