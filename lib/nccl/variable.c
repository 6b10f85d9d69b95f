// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks names up, and words the advice. */
#include "nccl/variable.h"

/* The prefixes whose names we judge. Only of NCCL's own do we know nearly every name. */
static const char *const families[] = { "NCCL_",    "RCCL_", "TORCH_NCCL_", "GLOO_", "UCX_",
					"NVSHMEM_", "FI_",   "PET_",	    "TP_",   "OMPI_MCA_" };

/* Mistakes that are too far from the real name to be found by their spelling. */
static const char *const mistaken_names[][2] = {
	{ "NCCL_IB_RETRY_COUNT", "NCCL_IB_RETRY_CNT" }, { "NCCL_IB_TRAFFIC_CLASS", "NCCL_IB_TC" },
	{ "NCCL_IB_GID", "NCCL_IB_GID_INDEX" },		{ "NCCL_GID_INDEX", "NCCL_IB_GID_INDEX" },
	{ "NCCL_IFNAME", "NCCL_SOCKET_IFNAME" },	{ "NCCL_BUFFER_SIZE", "NCCL_BUFFSIZE" },
	{ "NCCL_DISABLE_P2P", "NCCL_P2P_DISABLE" },	{ "NCCL_DISABLE_IB", "NCCL_IB_DISABLE" },
};

/* Apptainer hands APPTAINERENV_NAME to its container as NAME. */
static const char *unwrapped(const char *name)
{
	return text_after(name, "APPTAINERENV_") ?: text_after(name, "SINGULARITYENV_") ?: name;
}

const struct known_variable *variable_find(const char *name)
{
	EACH(variable, known_variables)
		if (text_equal(variable->name, name))
			return variable;
	return NULL;
}

bool variable_known(const char *name)
{
	return strings_have(variable_other_names, unwrapped(name)) ||
	       variable_find(unwrapped(name));
}

bool variable_must_match(const char *name)
{
	const struct known_variable *variable = variable_find(name);

	return variable && variable->traits & MUST_MATCH;
}

static bool in_family(const char *name, const char *prefix)
{
	return strncasecmp(name, prefix, strlen(prefix)) == 0;
}

/*
 * Names share long stems, so only the words that differ are compared: IB_HAC is a slip for
 * IB_HCA, but IB_MTU is none for IB_TC, although it too is only two letters away.
 */
static bool near_miss(const char *name, const char *known)
{
	size_t name_end = strlen(name), known_end = strlen(known), start = 0;

	for (size_t i = 0; name[i] && name[i] == known[i]; i++)
		if (name[i] == '_')
			start = i + 1;
	for (size_t a = name_end, b = known_end; a > start && b > start && name[--a] == known[--b];)
		if (name[a] == '_') {
			name_end = a;
			known_end = b;
		}

	const char *word = text_slice(known + start, known_end - start);
	struct strings only = { .at = &word, .n = 1 };
	return text_closest(text_slice(name + start, name_end - start), only) != NULL;
}

/*
 * The variable that this is, but for a slip in its prefix. Short prefixes are too alike to tell,
 * and other makers' libraries have NCCL's names under their own letter: HCCL, MCCL and CNCL.
 */
static const char *with_prefix_mended(const char *name)
{
	if (!*name || text_after(name + 1, "CCL_") || text_after(name, "CNCL_"))
		return NULL;
	for (size_t i = 0; i < COUNT(families); i++) {
		const char *prefix = families[i];
		size_t length = strlen(prefix);

		for (size_t cut = length - 1; length > 4 && cut <= length + 1 && cut < strlen(name);
		     cut++)
			if (text_closest(text_slice(name, cut),
					 (struct strings){ .at = &prefix, .n = 1 }) &&
			    variable_find(fmt("%s%s", prefix, name + cut)))
				return fmt("%s%s", prefix, name + cut);
	}
	return NULL;
}

static const char *respelt(const char *name)
{
	struct strings known = { 0 };
	bool judged = false;

	for (size_t i = 0; i < COUNT(families); i++)
		judged |= in_family(name, families[i]);
	if (!judged)
		return with_prefix_mended(name);
	for (size_t i = 0; i < COUNT(mistaken_names); i++)
		if (text_equal(name, mistaken_names[i][0]))
			return mistaken_names[i][1];
	EACH(variable, known_variables)
		if (variable->name)
			PUSH(known, variable->name);
	if (in_family(name, "NCCL_"))
		strings_append(&known, variable_other_names);

	const char *closest = text_closest(name, known);
	return closest && near_miss(name, closest) ? closest : NULL;
}

const char *variable_intended(const char *name)
{
	const char *inner = unwrapped(name);
	const struct known_variable *variable = variable_find(inner);
	const char *intended = variable		     ? variable->successor :
			       variable_known(inner) ? NULL :
						       respelt(inner);

	return intended ? fmt("%.*s%s", (int)(inner - name), name, intended) : NULL;
}

bool variable_advise(const char *name, const char *value, struct advice *advice)
{
	if (value && !*value)
		return false;

	const struct known_variable *variable = variable_find(unwrapped(name));
	bool nccls = in_family(unwrapped(name), "NCCL_");
	const char *intended = variable_intended(name);
	const char *remedy = intended ? fmt("write %s", intended) : "remove it";

	if (variable && variable->kind == VALUE_RETIRED)
		return conclude(advice, intended ? SEVERITY_UNKNOWN : SEVERITY_NOTE,
				FINDING_RETIRED_NAME,
				fmt("has no effect after %s", variable->meaning), .remedy = remedy,
				.better_name = intended);
	if (intended)
		return conclude(advice, error_if(nccls), FINDING_MISSPELT_NAME,
				"has no effect, as nothing reads that name", .remedy = remedy,
				.better_name = intended);
	if (nccls && !variable_known(name))
		return conclude(advice, SEVERITY_NOTE, FINDING_UNKNOWN_NAME,
				"is not a variable of NCCL up to 2.32",
				.remedy = "remove it, unless a plugin or your own code reads it");
	/* A policy's value is not known until its facts are filled in. */
	if (!variable || !value || strstr(value, "${") ||
	    (!variable_misread(variable, value, advice) && !variable_trap(variable, value, advice)))
		return false;
	if (!advice->remedy)
		advice->remedy = advice->better_value ?
					 fmt("set %s=%s", name, advice->better_value) :
					 "remove it";
	return true;
}

bool variable_harmful(const char *name, const char *value, struct advice *advice)
{
	return variable_advise(name, value, advice) && advice->severity >= SEVERITY_WARNING;
}

void advice_beside_plugin(const char *name, struct advice *advice)
{
	name = unwrapped(name);
	if (text_equal(name, "NCCL_IB_DISABLE") && advice->code == FINDING_DEBUG_LEFTOVER)
		*advice = (struct advice){ SEVERITY_NOTE, FINDING_MISUNDERSTOOD,
					   "does not affect the net plugin, which carries the data",
					   .remedy = "it counts only if the plugin fails to load" };
	/* Some plugins support only one algorithm or protocol. */
	if (advice->code == FINDING_FORCED_TUNING && advice->severity == SEVERITY_UNKNOWN)
		advice->severity = SEVERITY_NOTE;
}
