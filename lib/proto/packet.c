// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/packet.h"

#include "proto/hello.h"
#include "util/hostlist.h"
#include "util/index.h"

#define MAX_NAMES 1024

static void code_options(struct codec *codec, struct step_options *options)
{
	code_text(codec, &options->job);
	code_text(codec, &options->step);
	code_text(codec, &options->profiles);
	code_finding_set(codec, &options->fail);
	code_finding_set(codec, &options->quiet);
	code_optional_text(codec, &options->partition);
	code_optional_text(codec, &options->id);
	code_optional_text(codec, &options->cluster);
	code_int(codec, &options->restarts, 0, INT_MAX);
	code_optional_text(codec, &options->record);
	code_bool(codec, &options->several_nodes);
	code_bool(codec, &options->larger_job);
	code_bool(codec, &options->observing);
	code_bool(codec, &options->for_script);
	code_bool(codec, &options->has_policy_file);
	code_bool(codec, &options->for_check);
	code_bool(codec, &options->leaves_nodes_out);
	code_bool(codec, &options->explain);
	code_bool(codec, &options->requeues);
	code_bool(codec, &options->abstain);
}

static void code_variable(struct codec *codec, struct reviewed_variable *variable)
{
	code_text(codec, &variable->name);
	code_text(codec, &variable->value);
	code_text(codec, &variable->source);
	code_text(codec, &variable->overrode);
	code_bool(codec, &variable->overrides);
}

static void code_named_value(struct codec *codec, struct named_value *named)
{
	code_text(codec, &named->name);
	code_optional_text(codec, &named->value);
	code_bool(codec, &named->stated);
}

static void code_review(struct codec *codec, struct review *review)
{
	code_int(codec, &review->rails, 0, INT_MAX);
	code_optional_text(codec, &review->pkeys);
	code_findings(codec, &review->findings);
	CODE_VEC(codec, review->variables, MAX_NAMES, code_variable);
	code_optional_text(codec, &review->contribution.told);
	code_bool(codec, &review->contribution.reports);
	CODE_VEC(codec, review->contribution.ports, MAX_NAMES, code_text);
	CODE_VEC(codec, review->contribution.interfaces, MAX_NAMES, code_text);
	CODE_VEC(codec, review->contribution.hardware, MAX_NAMES, code_named_value);
}

static void code_packet(struct codec *codec, struct packet *packet)
{
	CODE_ENUM(codec, &packet->type, PACKET_SEEN);
	code_int(codec, &packet->round, 0, INT_MAX);
	switch (packet->type) {
	case PACKET_OFFER:
		code_options(codec, &packet->options);
		if (!packet->options.abstain)
			code_offer(codec, &packet->offer);
		code_review(codec, &packet->review);
		break;
	case PACKET_QUESTION:
		code_question(codec, &packet->question);
		break;
	case PACKET_ANSWER:
		code_answer(codec, &packet->answer);
		break;
	case PACKET_CHOICE:
		code_choice(codec, &packet->choice);
		break;
	case PACKET_REVIEW:
		code_review(codec, &packet->review);
		break;
	case PACKET_GO:
	case PACKET_STOP:
		code_optional_text(codec, &packet->shared);
		code_bool(codec, &packet->failed);
		break;
	case PACKET_PART:
		code_options(codec, &packet->options);
		code_review(codec, &packet->review);
		CODE_ENUM(codec, &packet->chosen_by, PORTS_OF_NCCL);
		break;
	case PACKET_HURRY:
		break;
	case PACKET_SEEN:
		code_observation(codec, &packet->seen);
		if (observation_has_news(&packet->seen))
			code_options(codec, &packet->options);
		break;
	}
}

char *packet_encode(struct packet packet)
{
	return ENCODE(code_packet, &packet);
}

bool packet_decode(char *line, const char *sender, struct packet *packet)
{
	struct codec codec = { .reading = true };

	*packet = (struct packet){ .offer.node = sender, .review.node = sender };
	codec.rest = line;
	code_packet(&codec, packet);
	EACH(finding, packet->review.findings)
		finding->node = sender;
	EACH(notice, packet->seen.notices)
		notice->node = sender;
	EACH(report, packet->seen.reports)
		report->node = sender;
	return codec_read_all(&codec);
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
