// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/setting.h"

#include <ctype.h>

size_t variable_name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

bool variable_name_valid(const char *name)
{
	return *name && !name[variable_name_length(name)] && !isdigit((unsigned char)*name);
}

bool variable_is_nccls(const char *name)
{
	static const char *const families[] = { "NCCL_", "RCCL_", "GLOO_", "TORCH_NCCL_" };

	for (size_t i = 0; i < COUNT(families); i++)
		if (text_after(name, families[i]))
			return true;
	return false;
}

static const char *names[FACT_COUNT] = {
	[FACT_IFNAME] = "${ifname}",
	[FACT_IFNAMES] = "${ifnames}",
	[FACT_ADDRESS] = "${address}",
	[FACT_SUBNET] = "${subnet}",
	[FACT_HCAS] = "${hcas}",
	[FACT_GID_INDEX] = "${gid_index}",
	[FACT_PKEY] = "${pkey}",
	[FACT_TC] = "${tc}",
	[FACT_SL] = "${sl}",
	[FACT_MASTER_ADDR] = "${master_addr}",
	[FACT_MASTER_PORT] = "${master_port}",
	[FACT_JOB] = "${job}",
	[FACT_STEP] = "${step}",
	[FACT_NODE] = "${node}",
	[FACT_NODE_RANK] = "${node_rank}",
	[FACT_NODES] = "${nodes}",
	[FACT_RANK] = "${rank}",
	[FACT_RANKS] = "${ranks}",
	[FACT_LOCAL_RANK] = "${local_rank}",
	[FACT_LOCAL_RANKS] = "${local_ranks}",
	[FACT_GPUS] = "${gpus}",
	[FACT_LOCAL_GPU] = "${local_gpu}",
	[FACT_IS_MASTER] = "${is_master}",
};

/* FACT_COUNT if no fact starts here. */
static enum fact fact_at(const char *text)
{
	enum fact fact = 0;

	while (fact < FACT_COUNT && !text_after(text, names[fact]))
		fact++;
	return fact;
}

static bool no_such_fact(const char *at, const char **error)
{
	struct strings known = { { names, FACT_COUNT } };
	const char *close = strchr(at, '}');

	if (!close)
		return failure(error, "\"${\" is not closed");

	const char *word = text_slice(at, close + 1 - at);
	const char *meant = text_closest(word, known);
	if (meant)
		return failure(error, "%s is no fact; did you mean %s?", word, meant);
	return failure(error,
		       "%s is no fact, and the environment is not expanded; the facts are %s", word,
		       strings_join(known, " "));
}

bool facts_check(const char *template, const char **error)
{
	for (const char *at = template; (at = strstr(at, "${")); at++) {
		enum fact fact = fact_at(at);

		if (fact == FACT_COUNT)
			return no_such_fact(at, error);
		/* The plugin fills these in for each task, and it expands no template. */
		if ((fact == FACT_RANK || fact == FACT_LOCAL_RANK || fact == FACT_LOCAL_GPU) &&
		    !text_equal(template, names[fact]))
			return failure(error, "%s differs by task, so it must be the whole value",
				       names[fact]);
	}
	return true;
}

const char *facts_expand(const char *template, const struct facts *facts)
{
	struct strings pieces = { 0 };

	for (const char *at; (at = strstr(template, "${"));) {
		enum fact fact = fact_at(at);

		if (fact == FACT_COUNT || !facts->value[fact])
			return NULL;
		PUSH(pieces, text_slice(template, at - template));
		PUSH(pieces, facts->value[fact]);
		template = at + strlen(names[fact]);
	}
	return pieces.n ? fmt("%s%s", strings_join(pieces, ""), template) : template;
}

bool facts_mention(const char *template, enum fact fact)
{
	return strstr(template, names[fact]);
}

bool settings_mention(struct settings settings, enum fact fact)
{
	EACH(setting, settings)
		if (facts_mention(setting->value, fact))
			return true;
	return false;
}
