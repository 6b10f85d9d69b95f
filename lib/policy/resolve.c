// SPDX-License-Identifier: GPL-2.0-or-later
/* Which sections and profiles apply to a step. */
#include <fnmatch.h>

#include "policy/section.h"
#include "util/hostlist.h"

#define MOST_NAMES 64 /* in one list of profiles */

/* A list of profiles, looked up. */
struct profile_list {
	struct sections profiles;
	struct section *fabric; /* the one of them that sets "fabric", or NULL */
	bool none;
	const char *error; /* the first */
};

static bool applies(const struct section *section, const struct policy_query *query)
{
	if (section->kind == SECTION_PARTITION)
		return query->partition &&
		       strings_match(line_items(section->name), query->partition);
	if (section->kind == SECTION_NODES && query->node)
		EACH(rule, section->rules)
			EACH(pattern, rule->items)
				if (rule->key == KEY_MATCH &&
				    hostlist_includes(*pattern, query->node))
					return true;
	return section->kind == SECTION_SITE;
}

static struct claims claims_of_sections(const struct site *site, const struct policy_query *query)
{
	struct claims claims = { 0 };

	EACH(section, site->sections)
		if (applies(*section, query))
			claims_add(&claims, *section, LAYER_SITE + (*section)->kind);
	return claims;
}

/* An empty allow-profiles allows all. */
static bool allows(struct strings allowed, const char *name)
{
	EACH(pattern, allowed)
		if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return !allowed.n;
}

static const char *refusal(const struct site *site, const char *name, struct strings allowed)
{
	struct strings valid = profile_names(site);

	KEEP(other, valid, allows(allowed, *other));
	PUSH(valid, NO_PROFILE);
	if (!profile_find(site, name))
		return profile_unknown(name, valid);
	return fmt("profile %s is not allowed here; choose from %s", name, profile_menu(valid));
}

/* A later fabric profile takes the place of an earlier one. */
static void choose_one(const struct site *site, struct section *profile, struct profile_list *list)
{
	bool fabric = profile_fabric(site, profile);

	KEEP(other, list->profiles, *other != profile && !(fabric && *other == list->fabric));
	PUSH(list->profiles, profile);
	if (fabric)
		list->fabric = profile;
}

static struct profile_list choose(const struct site *site, struct strings names,
				  struct strings allowed)
{
	struct profile_list list = { 0 };

	if (names.n > MOST_NAMES)
		return (struct profile_list){
			.error = fmt("more than the limit of %d profiles are named", MOST_NAMES)
		};
	EACH(name, names) {
		struct section *profile = profile_find(site, *name);

		if (strcasecmp(*name, NO_PROFILE) == 0)
			list.none = true;
		else if (profile && allows(allowed, *name))
			choose_one(site, profile, &list);
		else if (!list.error)
			list.error = refusal(site, *name, allowed);
	}
	if (list.none && list.profiles.n)
		return (struct profile_list){
			.none = true,
			.error = fmt("\"" NO_PROFILE
				     "\" turns all profiles off, so it cannot go with %s",
				     list.profiles.at[0]->name),
		};
	return list;
}

static struct profile_list choose_defaults(const struct site *site,
					   const struct policy_query *query, struct claims sections)
{
	const struct claim *line = claims_winner(sections, KEY_PROFILE);
	struct strings names = line ? claims_items(sections, KEY_PROFILE) :
				      line_items(query->default_profiles ?: "auto");
	struct profile_list list = choose(site, names, (struct strings){ 0 });

	if (list.error)
		list.error = fmt(
			"%s: %s",
			line ? rule_source(line->rule) : "plugstack.conf's default=", list.error);
	return list;
}

/* Whether the default's fabric profile gives way, to the user's or for a job on one node. */
static bool gives_way(const struct site *site, const struct policy_query *query,
		      const struct profile_list *defaults, const struct profile_list *named,
		      struct claims all)
{
	if (!defaults->fabric)
		return false;
	if (named->fabric)
		return claims_winner(all, KEY_FABRIC)->rule->number ==
		       profile_fabric(site, named->fabric)->number;
	return query->one_node_job &&
	       profile_fabric(site, defaults->fabric)->number == FABRIC_EXTERNAL;
}

/*
 * Profiles' pins share a layer, so their order decides. Those of a default that gave way still
 * hold, unless the profile in its place pins the same. Those of the other defaults beat all.
 */
static struct claims stack(const struct site *site, struct claims sections,
			   const struct profile_list *defaults, const struct profile_list *named,
			   struct section *displaced)
{
	struct claims claims = claims_with_profiles(
		site, sections, (struct sections){ { &displaced, 1 } }, LAYER_DEFAULT_PROFILE);
	struct sections kept = { 0 };

	KEEP(claim, claims, claim->layer != LAYER_DEFAULT_PROFILE);
	EACH(profile, defaults->profiles)
		if (*profile != displaced)
			PUSH(kept, *profile);
	claims = claims_with_profiles(site, claims, named->profiles, LAYER_NAMED_PROFILE);
	return claims_with_profiles(site, claims, kept, LAYER_DEFAULT_PROFILE);
}

/* Leaves out the lines of each profile that needs an option which the step's --network lacks. */
static struct claims with_network(struct claims claims, const struct policy_query *query,
				  struct findings *findings)
{
	struct strings given = text_split(query->network ? query->network : "", ",");
	const struct rule *needs = NULL;
	struct claims kept = { 0 };

	EACH(claim, claims) {
		bool met = true;

		if (claim == claims.at || claim[-1].section != claim->section)
			needs = section_rule(claim->section, KEY_NEEDS_NETWORK);
		for (size_t i = 0; needs && i < needs->items.n; i++)
			met &= strings_have(given, needs->items.at[i]);
		if (met)
			PUSH(kept, *claim);
		else if (claim->rule == needs && query->uses_network)
			FIND(findings, FINDING_NETWORK_OPTION, NULL,
			     fmt("profile %s is left out", claim->section->name),
			     "the step may be slower without it",
			     fmt("give srun --network=%s", strings_join(needs->items, ",")));
	}
	return kept;
}

enum policy_outcome site_resolve(const struct site *site, const struct policy_query *query,
				 struct policy *policy, const char **error)
{
	struct claims sections = claims_of_sections(site, query);
	struct profile_list defaults = choose_defaults(site, query, sections);

	/* The user's profiles can change neither the mode nor allow-profiles. */
	struct claims without_user =
		claims_with_profiles(site, sections, defaults.profiles, LAYER_DEFAULT_PROFILE);
	const struct claim *mode = claims_winner(without_user, KEY_MODE);
	struct profile_list named = choose(site, line_items(query->named_profiles ?: ""),
					   claims_items(without_user, KEY_ALLOW_PROFILES));
	const char *damage =
		profiles_trouble(site, defaults.profiles) ?: profiles_trouble(site, named.profiles);
	const char *trouble = named.error ?: defaults.error ?: damage;
	enum policy_outcome outcome = named.error ? POLICY_REFUSED :
				      trouble	  ? POLICY_BAD_DEFAULT :
						    POLICY_OK;

	if (trouble)
		*error = trouble;
	*policy = (struct policy){
		.has_file = site->has_file,
		.mode = mode ? (enum mode)mode->rule->number : MODE_ON,
		.opted_out = named.none || (defaults.none && !named.profiles.n),
	};
	if (policy->opted_out) {
		KEEP(claim, without_user, layer_is_pin(claim->layer));
		claims_settle(with_network(without_user, query, &(struct findings){ 0 }), policy);
		PUSH(policy->profiles, NO_PROFILE);
		return outcome;
	}

	struct claims all = stack(site, sections, &defaults, &named, defaults.fabric);
	if (gives_way(site, query, &defaults, &named, all))
		KEEP(profile, defaults.profiles, *profile != defaults.fabric);
	else
		all = stack(site, sections, &defaults, &named, NULL);
	claims_settle(with_network(all, query, &policy->overruled), policy);
	EACH(profile, defaults.profiles)
		if (!sections_have(named.profiles, *profile))
			PUSH(policy->profiles, (*profile)->name);
	EACH(profile, named.profiles)
		PUSH(policy->profiles, (*profile)->name);
	return outcome;
}

bool site_may_accept(const struct site *site, const char *named_profiles, const char **error)
{
	struct strings widest = { 0 };
	bool limited_everywhere = false;

	if (!site->has_file || site->errors || !named_profiles)
		return true;
	EACH(section, site->sections)
		EACH(rule, (*section)->rules) {
			if (rule->key == KEY_MODE && rule->number != MODE_ON)
				return true;
			if (rule->key != KEY_ALLOW_PROFILES)
				continue;
			limited_everywhere |= (*section)->kind == SECTION_SITE;
			strings_append(&widest, rule->items);
		}
	if (!limited_everywhere)
		widest.n = 0;

	const char *refused = choose(site, line_items(named_profiles), widest).error;
	return !refused || failure(error, "%s", refused);
}
