// SPDX-License-Identifier: GPL-2.0-or-later
/* Profiles by name, and what they extend. */
#include "policy/section.h"

#define LONGEST_MENU 60

static struct section *find_shipped(const struct site *site, const char *name)
{
	struct section *profile = profile_in(site->shipped, name);
	struct site file = { 0 };

	if (!profile || !profile->unread)
		return profile;
	profile->unread = false;
	document_read(&file, profile->line.file, true);

	const struct section *found = profile_in(&file, name);
	if (found)
		profile->rules = found->rules;
	if (file.errors)
		profile->trouble = site_errors(&file).at[0];
	else if (!found)
		profile->trouble =
			fmt("%s: it has no [profile %s]", profile->line.file, profile->name);
	return profile;
}

struct section *profile_find(const struct site *site, const char *name)
{
	return profile_in(site, name) ?: find_shipped(site, name);
}

bool sections_have(struct sections sections, const struct section *section)
{
	EACH(other, sections)
		if (*other == section)
			return true;
	return false;
}

struct walk {
	const struct site *site;
	struct sections path; /* from the profile asked for to the one in hand */
	struct sections done;
};

/* A site's profile may build on the shipped one that it replaces, even through others. */
static struct section *parent_named(const struct walk *walk, const char *name)
{
	const struct section *child = *LAST(walk->path);
	struct section *parent = profile_find(walk->site, name);

	if (parent == child || (child->shipped && sections_have(walk->path, parent)))
		return find_shipped(walk->site, name) ?: parent;
	return parent;
}

// NOLINTNEXTLINE(misc-no-recursion): at most POLICY_MAX_DEPTH deep
static void gather(struct walk *walk, struct section *profile)
{
	if (!profile || sections_have(walk->path, profile) || sections_have(walk->done, profile) ||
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
	PUSH(walk->done, profile);
}

struct sections profiles_lineage(const struct site *site, struct sections profiles)
{
	struct walk walk = { .site = site };

	EACH(profile, profiles)
		gather(&walk, *profile);
	return walk.done;
}

const char *profiles_trouble(const struct site *site, struct sections profiles)
{
	struct sections lineage = profiles_lineage(site, profiles);

	EACH(profile, lineage)
		if ((*profile)->trouble)
			return (*profile)->trouble;
	return NULL;
}

static const char *cycle_through(const struct walk *walk, const struct section *parent)
{
	struct strings names = { 0 };

	EACH(profile, walk->path)
		if (names.n || *profile == parent)
			PUSH(names, (*profile)->name);
	return fmt("a cycle: %s extends %s", strings_join(names, " extends "), parent->name);
}

static void check(struct walk *walk, struct site *site, struct section *profile);

/* Why the profile in hand cannot extend that one, or NULL if it can. */
// NOLINTNEXTLINE(misc-no-recursion): at most POLICY_MAX_DEPTH deep
static const char *check_parent(struct walk *walk, struct site *site, const char *name)
{
	struct section *parent = parent_named(walk, name);

	if (!parent)
		return profile_unknown(name, profile_names(walk->site));
	if (sections_have(walk->path, parent))
		return cycle_through(walk, parent);
	if (walk->path.n <= POLICY_MAX_DEPTH)
		check(walk, site, parent);
	if (walk->path.n + parent->depth > POLICY_MAX_DEPTH)
		return fmt("extends goes deeper than the limit of %d profiles", POLICY_MAX_DEPTH);

	struct section *child = *LAST(walk->path);
	if (child->depth <= parent->depth)
		child->depth = parent->depth + 1;
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most POLICY_MAX_DEPTH deep
static void check(struct walk *walk, struct site *site, struct section *profile)
{
	if (profile->checked)
		return;
	PUSH(walk->path, profile);
	EACH(rule, profile->rules) {
		const char *cause = NULL;

		if (rule->key != KEY_EXTENDS)
			continue;
		if (site->errors > POLICY_MAX_ERRORS)
			rule->items.n = 0;
		for (size_t i = 0; i < rule->items.n && !cause; i++)
			cause = check_parent(walk, site, rule->items.at[i]);
		if (!cause)
			continue;
		rule->items.n = 0;
		site_report(site, rule->line, SEVERITY_ERROR, cause);
	}
	walk->path.n--;
	profile->checked = true;
}

void profiles_check(struct site *site)
{
	EACH(section, site->sections)
		check(&(struct walk){ .site = site }, site, *section);
}

struct strings profile_names(const struct site *site)
{
	struct strings names = { 0 };

	EACH(section, site->sections)
		if ((*section)->kind == SECTION_PROFILE)
			PUSH(names, (*section)->name);
	EACH(profile, site->shipped->sections)
		if (!profile_in(site, (*profile)->name))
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
