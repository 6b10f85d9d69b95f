// SPDX-License-Identifier: GPL-2.0-or-later
/* What the rules that apply to a step come to. */
#include "policy/section.h"

void claims_add(struct claims *claims, const struct section *section, enum layer layer)
{
	enum layer pin = section->kind == SECTION_PROFILE ? LAYER_PROFILE_PIN :
							    LAYER_SITE_PIN + section->kind;

	EACH(rule, section->rules)
		PUSH(*claims, (struct claim){ rule, section, rule->said.pinned ? pin : layer,
					      .named = layer == LAYER_NAMED_PROFILE });
}

struct claims claims_with_profiles(const struct site *site, struct claims others,
				   struct sections profiles, enum layer layer)
{
	struct sections lineage = profiles_lineage(site, profiles);
	struct claims claims = { 0 };

	EACH(claim, others)
		PUSH(claims, *claim);
	EACH(profile, lineage)
		claims_add(&claims, *profile, layer);
	return claims;
}

struct claims profile_lines(const struct site *site, struct section *profile)
{
	struct claims lines =
		claims_with_profiles(site, (struct claims){ 0 },
				     (struct sections){ { &profile, 1 } }, LAYER_NAMED_PROFILE);

	KEEP(line, lines, line->rule->key != KEY_DESCRIPTION && line->rule->key != KEY_EXTENDS);
	return lines;
}

const struct claim *claims_winner(struct claims claims, enum key key)
{
	const struct claim *winner = NULL;

	EACH(claim, claims)
		if (claim->rule->key == key && (!winner || claim->layer >= winner->layer))
			winner = claim;
	return winner;
}

const struct rule *profile_fabric(const struct site *site, struct section *profile)
{
	const struct claim *fabric = claims_winner(profile_lines(site, profile), KEY_FABRIC);

	return fabric ? fabric->rule : NULL;
}

/* Whether a claim takes effect, as the winner or as a part of the winning list. */
static bool holds(const struct claim *claim, const struct claim *winner)
{
	/* Once such a list is pinned, the user's profiles cannot add to it. The site still can. */
	if (policy_keys[claim->rule->key].adds_up)
		return claim->layer != LAYER_NAMED_PROFILE || !layer_is_pin(winner->layer);
	if (policy_keys[claim->rule->key].check_item)
		return claim->section == winner->section && claim->layer == winner->layer &&
		       claim->named == winner->named &&
		       claim->rule->line.file == winner->rule->line.file;
	return claim == winner;
}

struct strings claims_items(struct claims claims, enum key key)
{
	const struct claim *winner = claims_winner(claims, key);
	struct strings items = { 0 };

	EACH(claim, claims)
		if (claim->rule->key == key && holds(claim, winner))
			strings_append(&items, claim->rule->items);
	return items;
}

static int number_of(struct claims claims, enum key key, int unset)
{
	const struct claim *winner = claims_winner(claims, key);

	return winner ? (int)winner->rule->number : unset;
}

static void set(struct settings *settings, const struct claim *claim, const char *name,
		const char *value)
{
	PUSH(*settings, (struct setting){ .name = name,
					  .value = value,
					  .source = rule_source(claim->rule),
					  .layer = claim->layer,
					  .prepend = claim->rule->said.prepend });
}

/* A profile that is both a default and named by the user must not prepend its folders twice. */
static bool repeats_prepend(struct claims claims, const struct claim *claim)
{
	for (const struct claim *other = claims.at; claim->rule->said.prepend && other < claim;
	     other++)
		if (other->rule == claim->rule)
			return true;
	return false;
}

static struct settings settings_of(struct claims claims)
{
	const struct claim *fabric = claims_winner(claims, KEY_FABRIC);
	struct settings settings = { 0 };

	EACH(claim, claims) {
		const struct rule *rule = claim->rule;

		if (rule->key == KEY_VARIABLE && !repeats_prepend(claims, claim))
			set(&settings, claim, rule->said.name, rule->said.value);
		/* The DSCP is the upper six bits of the traffic class. */
		if (rule->key == KEY_DSCP)
			set(&settings, claim, "NCCL_IB_TC", fmt("%ld", rule->number * 4));
		/* Net plugins ignore NCCL_IB_DISABLE, but NCCL_NET shuts them out. */
		if (claim == fabric && rule->number == FABRIC_TCP) {
			set(&settings, claim, "NCCL_IB_DISABLE", "1");
			set(&settings, claim, "NCCL_NET", "Socket");
		}
	}
	return settings;
}

/* One finding for each key at most. Variables are left to lib/decide/variables, which sees the
 * user's too. */
static void report_overruled(struct claims claims, enum key key, struct findings *findings)
{
	const struct claim *winner = claims_winner(claims, key);
	const struct claim *wish = NULL;

	EACH(claim, claims)
		if (claim->named && claim->rule->key == key)
			wish = claim;
	if (!wish || winner->named || holds(wish, winner) ||
	    text_equal(wish->rule->said.value, winner->rule->said.value))
		return;
	FIND(findings, FINDING_VALUE_PINNED,
	     .fact = fmt("%s has \"%s\"", rule_source(winner->rule),
			 line_format(winner->rule->said)),
	     .effect = fmt("\"%s\" of profile %s does not apply", line_format(wish->rule->said),
			   wish->section->name),
	     .remedy = "leave that profile out, or ask an admin");
}

void claims_settle(struct claims claims, struct policy *policy)
{
	const struct claim *network = claims_winner(claims, KEY_RDMA_NETWORK);
	const struct claim *record = claims_winner(claims, KEY_RECORD);

	policy->fabric = number_of(claims, KEY_FABRIC, 0);
	policy->hcas = claims_items(claims, KEY_HCAS);
	policy->exclude_hcas = claims_items(claims, KEY_EXCLUDE_HCAS);
	policy->interfaces = claims_items(claims, KEY_INTERFACES);
	policy->exclude_interfaces = claims_items(claims, KEY_EXCLUDE_INTERFACES);
	if (network)
		policy->rdma_network = network->rule->network;
	policy->roce_version = number_of(claims, KEY_ROCE_VERSION, 0);
	policy->pkey = number_of(claims, KEY_PKEY, 0);
	policy->min_rate = number_of(claims, KEY_MIN_RATE, 0);
	policy->min_rails = number_of(claims, KEY_MIN_RAILS, 0);
	policy->expect_rails = number_of(claims, KEY_EXPECT_RAILS, 0);
	policy->rails = number_of(claims, KEY_RAILS, 0);
	policy->net_plugins = claims_items(claims, KEY_NET_PLUGIN);
	policy->no_handshake = !number_of(claims, KEY_HANDSHAKE, true);
	policy->job_agreement = number_of(claims, KEY_JOB_AGREEMENT, 0);
	policy->no_watch = !number_of(claims, KEY_WATCH, true);
	policy->report = number_of(claims, KEY_REPORT, 0);
	policy->record = record ? record->rule->said.value : "on";
	policy->requeues = number_of(claims, KEY_ON_FAULT, 0);
	policy->export_prefixes = claims_items(claims, KEY_EXPORT_PREFIX);
	policy->fail = finding_set_of(claims_items(claims, KEY_FAIL));
	policy->quiet = finding_set_of(claims_items(claims, KEY_QUIET));
	policy->ignore_user = claims_items(claims, KEY_IGNORE_USER);
	policy->settings = settings_of(claims);
	for (enum key key = KEY_FABRIC; key < KEY_COUNT; key++)
		report_overruled(claims, key, &policy->overruled);
}
