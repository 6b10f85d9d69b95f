// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks names up, and words the advice. */
#include <string.h>

#include "nccl/variable_table.h"

/* clang-format off */
const struct code advice_codes[CODE_COUNT + 1] = {
	[CODE_MISSPELT_NAME] = { "misspelt-name", "Nothing reads this name, and a real one is very like it" },
	[CODE_UNKNOWN_NAME] = { "unknown-name", "No known release reads this name, though a plugin may" },
	[CODE_RETIRED_NAME] = { "retired-name", "Only very old releases read this name" },
	[CODE_STRAY_CHARACTERS] = { "stray-characters", "Quotes, spaces or control characters are part of the value" },
	[CODE_NOT_A_NUMBER] = { "not-a-number", "The value is read as another number than it seems to be" },
	[CODE_OUT_OF_RANGE] = { "out-of-range", "The number is outside what the variable can hold" },
	[CODE_UNKNOWN_WORD] = { "unknown-word", "The value is not among the variable's words, or has the wrong case" },
	[CODE_BAD_LIST] = { "bad-list", "Some entries of a list are lost, or can match nothing" },
	[CODE_LOOSE_FILTER] = { "loose-filter", "A name is matched as a prefix, and so admits other devices" },
	[CODE_WRONG_DEVICE] = { "wrong-device", "An interface is named where an RDMA device belongs, or the reverse" },
	[CODE_LOOPBACK] = { "loopback", "The list admits lo, which no other node can reach" },
	[CODE_DSCP_AS_CLASS] = { "dscp-as-class", "A DSCP or a priority is given where the whole ToS byte belongs" },
	[CODE_CONGESTION_CLASS] = { "congestion-class", "Data is put in the class of congestion notifications" },
	[CODE_NOT_PORTABLE] = { "not-portable", "The value is right only on some nodes or fabrics" },
	[CODE_MISUNDERSTOOD] = { "misunderstood", "The value does not do what it is commonly said to do" },
	[CODE_DEBUG_LEFTOVER] = { "debug-leftover", "The value helps to find a fault, and slows every other run" },
};
/* clang-format on */

/* The prefixes whose names we judge. Of a complete family we know nearly every name. */
static const struct family {
	const char *prefix;
	bool complete;
} families[] = {
	{ "NCCL_", true }, { "RCCL_", false },	   { "TORCH_NCCL_", false }, { "GLOO_", false },
	{ "UCX_", false }, { "NVSHMEM_", false },  { "FI_", false },	     { "PET_", false },
	{ "TP_", false },  { "OMPI_MCA_", false }, { "NCLL_", false },	     { "NNCL_", false },
	{ "NCL_", false }, { "NCCCL_", false },	   { "GLO_", false },
};

/* Mistakes that are too far from the real name to be found by their spelling. */
static const char *const mistaken_names[][2] = {
	{ "NCCL_IB_RETRY_COUNT", "NCCL_IB_RETRY_CNT" }, { "NCCL_IB_TRAFFIC_CLASS", "NCCL_IB_TC" },
	{ "NCCL_IB_GID", "NCCL_IB_GID_INDEX" },		{ "NCCL_GID_INDEX", "NCCL_IB_GID_INDEX" },
	{ "NCCL_IFNAME", "NCCL_SOCKET_IFNAME" },	{ "NCCL_BUFFER_SIZE", "NCCL_BUFFSIZE" },
	{ "NCCL_DISABLE_P2P", "NCCL_P2P_DISABLE" },	{ "NCCL_DISABLE_IB", "NCCL_IB_DISABLE" },
};

const char *advice_level_name(enum advice_level level)
{
	return level == ADVICE_ERROR ? "error" : level == ADVICE_WARNING ? "warning" : "note";
}

/* Apptainer hands APPTAINERENV_NAME to its container as NAME. */
static const char *unwrapped(const char *name)
{
	const char *inner = text_after(name, "APPTAINERENV_");

	if (!inner)
		inner = text_after(name, "SINGULARITYENV_");
	return inner ? inner : name;
}

const struct known_variable *variable_find(const char *name)
{
	for (const struct variable_group *group = variable_groups; group->title; group++)
		EACH(variable, *group)
			if (text_equal(variable->name, name))
				return variable;
	return NULL;
}

bool variable_known(const char *name)
{
	name = unwrapped(name);
	for (const char *const *other = variable_other_names; *other; other++)
		if (text_equal(*other, name))
			return true;
	return variable_find(name) != NULL;
}

static bool has_trait(const char *name, enum variable_trait trait)
{
	const struct known_variable *variable = variable_find(name);

	return variable && variable->traits & trait;
}

bool variable_must_match(const char *name)
{
	return has_trait(name, MUST_MATCH);
}

bool variable_detected(const char *name)
{
	return has_trait(name, DETECTED);
}

const char *variable_add_on(const char *name)
{
	const struct known_variable *variable = variable_find(name);

	return variable ? variable->add_on : NULL;
}

static const struct family *family_of(const char *name)
{
	for (size_t i = 0; i < COUNT(families); i++)
		if (strncasecmp(name, families[i].prefix, strlen(families[i].prefix)) == 0)
			return &families[i];
	return NULL;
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

static const char *respelt(const char *name)
{
	const struct family *family = family_of(name);
	struct strings known = { 0 };

	if (!family)
		return NULL;
	for (size_t i = 0; i < COUNT(mistaken_names); i++)
		if (text_equal(name, mistaken_names[i][0]))
			return mistaken_names[i][1];
	for (const struct variable_group *group = variable_groups; group->title; group++)
		EACH(variable, *group)
			PUSH(known, variable->name);
	for (const char *const *other = variable_other_names; family->complete && *other; other++)
		PUSH(known, *other);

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

static bool word_advice(const char *name, struct verdict verdict, struct advice *advice)
{
	bool suspect = verdict.level == ADVICE_SUSPECT;

	*advice = (struct advice){
		.level = suspect ? ADVICE_NOTE : (enum advice_level)verdict.level,
		.code = advice_codes[verdict.code].name,
		.problem = verdict.problem,
		.corrected = verdict.better ? fmt("%s=%s", name, verdict.better) : NULL,
		.remedy = verdict.remedy,
		.suspect = suspect,
	};
	if (!advice->remedy)
		advice->remedy = verdict.better ? fmt("set %s", advice->corrected) : "remove it";
	return true;
}

static bool judge_name(const char *name, struct verdict *verdict)
{
	const struct known_variable *variable = variable_find(unwrapped(name));
	const struct family *family = family_of(unwrapped(name));
	const char *intended = variable_intended(name);
	const char *rename = intended ? fmt("write %s", intended) : NULL;

	if (variable && variable->kind == VALUE_RETIRED)
		return conclude(verdict, intended ? ADVICE_SUSPECT : ADVICE_NOTE, CODE_RETIRED_NAME,
				fmt("has no effect after %s", variable->meaning), .remedy = rename);
	if (intended)
		return conclude(verdict, family->complete ? ADVICE_ERROR : ADVICE_WARNING,
				CODE_MISSPELT_NAME, "has no effect, as nothing reads that name",
				.remedy = rename);
	if (family && family->complete && !variable_known(name))
		return conclude(verdict, ADVICE_NOTE, CODE_UNKNOWN_NAME,
				"is not a variable of NCCL up to 2.32",
				.remedy = "remove it, unless a plugin or your own code reads it");
	return false;
}

bool variable_advise_name(const char *name, struct advice *advice)
{
	struct verdict verdict;

	return judge_name(name, &verdict) && word_advice(name, verdict, advice);
}

bool variable_advise(const char *name, const char *value, struct advice *advice)
{
	const struct known_variable *variable = variable_find(unwrapped(name));
	struct verdict verdict;

	if (!*value)
		return false;
	if (variable_advise_name(name, advice)) {
		const char *intended = variable_intended(name);

		advice->corrected = intended ? fmt("%s=%s", intended, value) : NULL;
		return true;
	}
	/* A policy's value is not known until its facts are filled in. */
	if (!variable || strstr(value, "${"))
		return false;
	if (!variable_misread(variable, value, &verdict) &&
	    !variable_trap(variable, value, &verdict))
		return false;
	return word_advice(name, verdict, advice);
}

bool variable_harmful(const char *name, const char *value, struct advice *advice)
{
	return variable_advise(name, value, advice) && advice->level != ADVICE_NOTE;
}
