// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/job_agreement.h"

#include "proto/hello.h"
#include "proto/structs.h"
#include "util/hostlist.h"
#include "util/index.h"

#define MAX_NAMES 1024

static void code_named_value(struct codec *codec, struct named_value *named)
{
	code_text(codec, &named->name);
	code_optional_text(codec, &named->value);
	code_bool(codec, &named->stated);
}

void code_contribution(struct codec *codec, struct contribution *contribution)
{
	code_optional_text(codec, &contribution->told);
	code_bool(codec, &contribution->reports);
	CODE_VEC(codec, contribution->ports, MAX_NAMES, code_text);
	CODE_VEC(codec, contribution->interfaces, MAX_NAMES, code_text);
	CODE_VEC(codec, contribution->hardware, MAX_NAMES, code_named_value);
}

static void code_group(struct codec *codec, struct node_group *group)
{
	code_text(codec, &group->nodes);
	CODE_VEC(codec, group->ports, MAX_NAMES, code_text);
	code_choice(codec, &group->choice);
}

static void code_agreement(struct codec *codec, struct job_agreement *agreement)
{
	int version = PROTOCOL_VERSION;

	code_int(codec, &version, PROTOCOL_VERSION, PROTOCOL_VERSION);
	code_optional_text(codec, &agreement->leader);
	code_optional_text(codec, &agreement->nodelist);
	code_optional_text(codec, &agreement->profiles);
	code_optional_text(codec, &agreement->refusal);
	code_optional_text(codec, &agreement->told);
	code_bool(codec, &agreement->tentative);
	CODE_VEC(codec, agreement->groups, JOB_AGREEMENT_MAX_SIZE / 32, code_group);
	CODE_VEC(codec, agreement->portable, MAX_NAMES, code_named_value);
}

const char *job_agreement_encode(struct job_agreement agreement)
{
	struct job_agreement folded = agreement;
	VEC(struct strings) nodes = { 0 };
	struct index seen = { 0 };

	folded.groups.at = NULL;
	folded.groups.n = 0;
	EACH(group, agreement.groups) {
		struct node_group nameless = { "", group->ports, group->choice };
		size_t number = index_of_text(&seen, ENCODE(code_group, &nameless));

		if (number == nodes.n) {
			PUSH(folded.groups, *group);
			PUSH(nodes, (struct strings){ 0 });
		}
		PUSH(nodes.at[number], group->nodes);
	}
	for (size_t i = 0; i < nodes.n; i++)
		if (nodes.at[i].n > 1)
			folded.groups.at[i].nodes = hostlist_fold(nodes.at[i]);

	const char *text = as_one_word(ENCODE(code_agreement, &folded));
	return strlen(text) <= JOB_AGREEMENT_MAX_SIZE ? text : NULL;
}

bool job_agreement_decode(const char *text, struct job_agreement *agreement)
{
	*agreement = (struct job_agreement){ 0 };
	return DECODE(code_agreement, from_one_word(text), agreement);
}
