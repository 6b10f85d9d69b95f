// SPDX-License-Identifier: GPL-2.0-or-later
/* Which claims on a node count, and who wins a variable. This is the only place that decides it. */
#include "nccl/usage.h"
#include "util/index.h"

bool setting_narrows(const struct setting *setting)
{
	return setting->layer == LAYER_SYSTEM_FILE &&
	       (text_equal(setting->name, "NCCL_IB_HCA") ||
		text_equal(setting->name, "NCCL_SOCKET_IFNAME"));
}

static int strength(const struct setting *setting)
{
	return setting_narrows(setting) ? -1 : (int)setting->layer;
}

/* Sorts pointers into one array, where the later of two equals wins. */
static int by_name_then_strength(const void *left, const void *right)
{
	const struct setting *a = *(const struct setting *const *)left;
	const struct setting *b = *(const struct setting *const *)right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = ORDER(strength(b), strength(a));
	return order ? order : ORDER(b, a);
}

static bool is_template(const struct setting *setting)
{
	return !layer_is_user(setting->layer) && setting->layer != LAYER_SYSTEM_FILE &&
	       setting->layer != LAYER_DETECTED;
}

static void enter(struct variable *variable, const struct setting *claim,
		  struct strings ignore_user, const struct facts *facts)
{
	struct setting filled = *claim;

	if (is_template(claim))
		filled.value = facts_expand(claim->value, facts);
	if (!filled.value)
		return;
	if (layer_is_user(claim->layer) && strings_match(ignore_user, claim->name)) {
		PUSH(variable->ignored, filled);
	} else if (claim->prepend) {
		PUSH(variable->prepends, filled);
	} else if (variable->winner) {
		PUSH(variable->beaten, filled);
	} else {
		variable->winner = claim;
		variable->value = filled.value;
	}
}

struct variables variables_settle(struct settings claims, struct strings ignore_user,
				  struct facts facts)
{
	VEC(const struct setting *) sorted = { 0 };
	struct variables variables = { 0 };
	struct variable class = { 0 };
	struct variable level = { 0 };

	EACH(claim, claims)
		PUSH(sorted, claim);
	SORT(sorted, by_name_then_strength);

	EACH(claim, sorted)
		if (text_equal((*claim)->name, "NCCL_IB_TC"))
			enter(&class, *claim, ignore_user, &facts);
		else if (text_equal((*claim)->name, "NCCL_IB_SL"))
			enter(&level, *claim, ignore_user, &facts);
	facts.value[FACT_SL] = level.value && *level.value ? level.value : NULL;
	facts.value[FACT_TC] = class.value && *class.value ? class.value : NULL;

	EACH(claim, sorted) {
		if (!variables.n || !text_equal(LAST(variables)->name, (*claim)->name))
			PUSH(variables, (struct variable){ .name = (*claim)->name });
		enter(LAST(variables), *claim, ignore_user, &facts);
	}
	KEEP(variable, variables,
	     variable->winner || variable->ignored.n || *variable_folders(variable));
	return variables;
}

/*
 * Slurm gives a step on one node no access to Slingshot, and NCCL has no fallback from a network
 * that NCCL_NET names. Left unnamed, the plugin is still NCCL's first choice.
 */
static bool forces_absent_net(const struct node *node, const struct setting *setting)
{
	return node->one_node_step && text_equal(setting->name, "NCCL_NET") &&
	       (setting->layer == LAYER_DEFAULT_PROFILE || setting->layer == LAYER_NAMED_PROFILE) &&
	       nccl_net_is_external(setting->value);
}

struct variables node_settle(const struct node *node, struct settings claims, struct facts facts,
			     struct strings names)
{
	EACH(setting, node->policy->settings)
		if ((!names.n || strings_have(names, setting->name)) &&
		    !forces_absent_net(node, setting))
			PUSH(claims, *setting);
	EACH(setting, node->user_settings)
		if (!names.n || strings_have(names, setting->name))
			PUSH(claims, *setting);
	return variables_settle(claims, node->policy->ignore_user, facts);
}

bool node_has(const struct node *node, const struct choice *choice)
{
	EACH(port, choice->ports)
		if (!inventory_port(node->inventory, port->device, port->number))
			return false;
	EACH(name, choice->interfaces)
		if (!inventory_interface(node->inventory, *name))
			return false;
	return !choice->net_plugin || text_equal(choice->net_plugin, "none") ||
	       strings_have(node->policy->net_plugins, choice->net_plugin);
}

const struct variable *variable_named(struct variables variables, const char *name)
{
	EACH(variable, variables)
		if (text_equal(variable->name, name))
			return variable;
	return NULL;
}

const char *variable_value(struct variables variables, const char *name)
{
	const struct variable *variable = variable_named(variables, name);

	return variable && variable->value && *variable->value ? variable->value : NULL;
}

int variable_number(struct variables variables, const char *name, int unset)
{
	const char *value = variable_value(variables, name);

	return value ? (int)strtol(value, NULL, 0) : unset;
}

bool variable_is_detected(struct variables variables, const char *name)
{
	const struct variable *variable = variable_named(variables, name);

	return variable && variable->winner && variable->winner->layer == LAYER_DETECTED;
}

const char *variable_folders(const struct variable *variable)
{
	struct strings folders = { 0 };
	struct index seen = { 0 };

	if (!variable->prepends.n)
		return "";
	EACH(prepend, variable->prepends) {
		struct strings own = text_split(prepend->value, ":");

		EACH(folder, own)
			if (index_of_text(&seen, *folder) == folders.n)
				PUSH(folders, *folder);
	}
	return strings_join(folders, ":");
}

const char *variable_whole(const struct variable *variable)
{
	const char *folders = variable_folders(variable);
	const char *value = variable->value ? variable->value : "";

	return *folders ? fmt("%s%s%s", folders, *value ? ":" : "", value) : value;
}

void variables_override(struct variables *variables, const char *name, const char *value,
			const char *reason)
{
	struct variables changed = { 0 };
	struct setting *winner = NEW(struct setting);

	*winner = (struct setting){ name, value, reason, LAYER_DETECTED, false };
	EACH(variable, *variables)
		if (!text_equal(variable->name, name))
			PUSH(changed, *variable);
	PUSH(changed,
	     (struct variable){ .name = name, .winner = value ? winner : NULL, .value = value });
	*variables = changed;
}

bool variable_is_exported(const struct variable *variable)
{
	if (!variable->winner || variable->winner->layer == LAYER_USER_ENVIRONMENT)
		return false;
	/* NCCL reads its files by itself, and an export would hide later changes to them. */
	return !layer_is_file(variable->winner->layer) || variable->beaten.n || variable->ignored.n;
}

void variables_add_prefixed(struct variables *variables, struct strings prefixes)
{
	struct variables plain = *variables;

	EACH(prefix, prefixes)
		EACH(variable, plain) {
			const char *name = fmt("%s%s", *prefix, variable->name);

			/* What only the user has set is not snccl's to carry. */
			if (!(variable_is_exported(variable) || variable->beaten.n) ||
			    text_after(variable->name, *prefix) || variable->prepends.n ||
			    (variable_named(plain, name) && !layer_is_pin(variable->winner->layer)))
				continue;
			variables_override(variables, name, variable->value,
					   variable->winner->source);
			/* Its facts show how a value differs by task. */
			if (is_template(variable->winner))
				LAST(*variables)->winner = variable->winner;
		}
}
