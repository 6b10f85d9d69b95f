// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/packet.h"

#include "proto/findings.h"

#define MAX_VARIABLES 1024

static void code_terms(struct codec *codec, struct terms *terms)
{
	code_text(codec, &terms->job);
	code_text(codec, &terms->step);
	code_text(codec, &terms->restart);
	code_text(codec, &terms->profiles);
	code_finding_set(codec, &terms->fail);
	code_finding_set(codec, &terms->quiet);
	code_bool(codec, &terms->explain);
	code_bool(codec, &terms->share);
	code_bool(codec, &terms->abstain);
}

static void code_variable(struct codec *codec, struct reviewed_variable *variable)
{
	code_text(codec, &variable->name);
	code_text(codec, &variable->value);
	code_text(codec, &variable->source);
	code_text(codec, &variable->overrode);
	code_bool(codec, &variable->local);
}

static void code_review(struct codec *codec, struct review *review)
{
	code_findings(codec, &review->findings);
	CODE_VEC(codec, review->variables, MAX_VARIABLES, code_variable);
}

static void code_packet(struct codec *codec, struct packet *packet)
{
	CODE_ENUM(codec, &packet->type, PACKET_NOTICE);
	switch (packet->type) {
	case PACKET_OFFER:
		code_terms(codec, &packet->terms);
		if (!packet->terms.abstain)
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
	case PACKET_NOTICE:
		code_review(codec, &packet->review);
		break;
	case PACKET_GO:
		code_optional_text(codec, &packet->shared);
		break;
	case PACKET_STOP:
		code_bool(codec, &packet->fatal);
		break;
	}
}

char *packet_encode(struct packet packet)
{
	struct codec codec;

	codec_write(&codec);
	code_packet(&codec, &packet);
	return codec_written(&codec);
}

bool packet_decode(char *line, const char *sender, struct packet *packet)
{
	struct codec codec;

	*packet = (struct packet){ .offer.node = sender, .review.node = sender };
	codec_read(&codec, line);
	code_packet(&codec, packet);
	EACH(finding, packet->review.findings)
		finding->node = sender;
	return codec_read_all(&codec);
}
