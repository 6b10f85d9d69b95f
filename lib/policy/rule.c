// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells keys from variables, and checks the variables. */
#include <ctype.h>

#include "nccl/variable.h"
#include "policy/section.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define LONGEST_NAME 255

const char *rule_source(const struct rule *rule)
{
	return fmt("%s:%zu", rule->line.file, rule->line.number);
}

/* KEY_VARIABLE if there is no key of that name, in any case. */
static enum key key_by_name(const char *name)
{
	for (enum key key = KEY_VARIABLE + 1; key < KEY_COUNT; key++)
		if (strcasecmp(policy_keys[key].name, name) == 0)
			return key;
	return KEY_VARIABLE;
}

static bool is_variable_name(const char *name)
{
	return variable_name_valid(name) && strlen(name) <= LONGEST_NAME && strpbrk(name, UPPER);
}

static const char *as_variable(const char *name)
{
	char *variable = text_copy(name);

	for (char *at = variable; *at; at++)
		*at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
	return variable;
}

static bool misspelt(struct rule *rule, const char *meant)
{
	return rule_object(rule, meant, NULL,
			   fmt("\"%s\" is no key or known variable; did you mean %s?",
			       rule->said.name, meant));
}

static bool check_name(struct rule *rule)
{
	const char *name = rule->said.name;
	struct strings keys = { 0 };

	if (text_after(name, "SNCCL_") || text_after(name, "SLURM_"))
		return failure(&rule->cause, "%.80s belongs to %s, and no policy may set it", name,
			       name[1] == 'N' ? "snccl" : "Slurm");
	if (variable_known(name))
		return true;
	if (variable_known(as_variable(name)))
		return misspelt(rule, as_variable(name));

	if (key_by_name(name) != KEY_VARIABLE) {
		rule->cause =
			fmt("this sets the variable %s; the key of that name is on or off", name);
		return true;
	}

	for (enum key key = KEY_VARIABLE + 1; key < KEY_COUNT; key++)
		PUSH(keys, policy_keys[key].name);

	const char *key = text_closest(name, keys);
	if (key) {
		/* MODEL may well be a variable; MIN_RAILS and Fabrik are not. */
		misspelt(rule, key);
		return is_variable_name(name) && !strpbrk(name, LOWER) &&
		       !text_equal(name, as_variable(key));
	}
	if (is_variable_name(name))
		return true;
	if (strpbrk(name, UPPER))
		return failure(
			&rule->cause,
			"\"%.80s\" is no variable's name: up to %d letters, digits and \"_\"", name,
			LONGEST_NAME);
	return failure(&rule->cause,
		       "\"%.80s\" is no key, and a variable has capitals; the keys are %s", name,
		       strings_join(keys, ", "));
}

/* "PATH = /opt/bin:$PATH" would cost every job its PATH. */
static bool check_not_extended(struct rule *rule)
{
	const char *name = rule->said.name;
	struct strings folders = text_split(rule->said.value, ":");
	size_t all = folders.n;

	KEEP(folder, folders,
	     !text_equal(*folder, fmt("$%s", name)) && !text_equal(*folder, fmt("${%s}", name)));
	if (folders.n == all)
		return true;
	rule->said.prepend = true;
	return rule_object(
		rule, NULL, folders.n ? strings_join(folders, ":") : NULL,
		fmt("$%s is not expanded; \"prepend %s = FOLDER\" adds to the job's value", name,
		    name));
}

static bool check_dollars(struct rule *rule)
{
	const char *value = rule->said.value;

	if (!check_not_extended(rule) || !facts_check(value, &rule->cause))
		return false;
	if (rule->said.prepend &&
	    (facts_mention(value, FACT_RANK) || facts_mention(value, FACT_LOCAL_RANK) ||
	     facts_mention(value, FACT_LOCAL_GPU)))
		return failure(&rule->cause, "%s must be the whole value, so not prepended", value);
	for (const char *at = value; (at = strchr(at, '$'));)
		if (strspn(++at, UPPER LOWER))
			rule->cause = fmt("$%.*s stays as it is: only ${facts} are expanded",
					  (int)variable_name_length(at), at);
	return true;
}

static bool take_advice(struct rule *rule)
{
	const struct statement *said = &rule->said;
	/* Of a value that is empty or not complete yet, only the name can be judged. */
	bool whole = *said->value && !said->prepend && !strstr(said->value, "${");
	struct advice advice;
	bool advised = variable_advise(said->name, whole ? said->value : NULL, &advice);

	if (advised && rule->beside_plugin)
		advice_beside_plugin(said->name, &advice);
	if (!advised || advice.severity == SEVERITY_NOTE)
		return true;
	rule_object(rule, advice.better_name, advice.better_value,
		    fmt("%s=%.80s %s; %s", said->name, said->value, advice.problem, advice.remedy));
	return advice.severity != SEVERITY_ERROR;
}

static bool check_variable(struct rule *rule)
{
	if (!check_name(rule))
		return false;
	if (rule->said.prepend && !*rule->said.value)
		return failure(&rule->cause, "there is nothing to prepend");
	return (!strchr(rule->said.value, '$') || check_dollars(rule)) && take_advice(rule);
}

static bool is_text(const char *value)
{
	char *spaced = text_copy(value);

	for (char *tab = spaced; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text_equal(text_printable(spaced), spaced);
}

bool rule_understand(struct rule *rule)
{
	rule->key = key_by_name(rule->said.name);
	if (key_is_namesake(rule))
		rule->key = KEY_VARIABLE;
	if (rule->key != KEY_DESCRIPTION && !is_text(rule->said.value))
		return failure(&rule->cause,
			       "\"%.80s\" holds a control character, or is not saved as UTF-8",
			       rule->said.value);
	if (rule->key == KEY_VARIABLE)
		return check_variable(rule);
	if (rule->said.prepend)
		return failure(&rule->cause, "\"prepend\" is for variables, and %s is a key",
			       rule->said.name);
	return key_parse(rule);
}
