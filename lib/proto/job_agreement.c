// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/job_agreement.h"

#include <ctype.h>
#include <string.h>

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
	code_optional_text(codec, &agreement->run);
	code_optional_text(codec, &agreement->nodelist);
	code_optional_text(codec, &agreement->profiles);
	code_optional_text(codec, &agreement->refusal);
	code_optional_text(codec, &agreement->told);
	CODE_VEC(codec, agreement->groups, JOB_AGREEMENT_MAX_SIZE / 32, code_group);
	CODE_VEC(codec, agreement->portable, MAX_NAMES, code_named_value);
}

/*
 * Every script has the variable, and some copy their environment with "env | xargs" or into a
 * shell line. So its text is one word that needs no quotes: the codec's spaces, tabs and quotes
 * become other signs, and any further byte that a shell would notice becomes "%XX".
 */
static const char codec_signs[] = " \t'";
static const char safe_signs[] = "+_@";

static const char *as_one_word(const char *line)
{
	struct text text;
	FILE *out = text_open(&text);

	for (; *line; line++) {
		const char *sign = strchr(codec_signs, *line);

		if (sign)
			putc(safe_signs[sign - codec_signs], out);
		else if (isalnum((unsigned char)*line) || strchr(".,:/=-", *line))
			putc(*line, out);
		else
			fprintf(out, "%%%02x", (unsigned char)*line);
	}
	return text_close(&text);
}

static char *as_line(const char *word)
{
	char *line = NEW_N(char, strlen(word) + 1);

	for (char *out = line; *word; word++) {
		const char *sign = strchr(safe_signs, *word);

		if (*word == '%' && word[1] && word[2]) {
			*out++ = (char)strtol((char[]){ word[1], word[2], '\0' }, NULL, 16);
			word += 2;
		} else {
			*out++ = (char)(sign ? codec_signs[sign - safe_signs] : *word);
		}
	}
	return line;
}

static struct job_agreement with_groups_folded(struct job_agreement agreement)
{
	struct job_agreement folded = agreement;
	VEC(struct strings) nodes = { 0 };
	struct index seen = { 0 };

	folded.groups.at = NULL;
	folded.groups.n = 0;
	EACH(group, agreement.groups) {
		struct node_group nameless = { "", group->ports, group->choice };
		struct codec codec;

		codec_write(&codec);
		code_group(&codec, &nameless);

		size_t number = index_of_text(&seen, codec_written(&codec));
		if (number == nodes.n) {
			PUSH(folded.groups, *group);
			PUSH(nodes, (struct strings){ 0 });
		}
		PUSH(nodes.at[number], group->nodes);
	}
	for (size_t i = 0; i < nodes.n; i++)
		if (nodes.at[i].n > 1)
			folded.groups.at[i].nodes = hostlist_fold(nodes.at[i]);
	return folded;
}

const char *job_agreement_encode(struct job_agreement agreement)
{
	struct job_agreement folded = with_groups_folded(agreement);
	struct codec codec;

	codec_write(&codec);
	code_agreement(&codec, &folded);

	const char *text = as_one_word(codec_written(&codec));
	return strlen(text) <= JOB_AGREEMENT_MAX_SIZE ? text : NULL;
}

bool job_agreement_decode(const char *text, struct job_agreement *agreement)
{
	struct codec codec;

	*agreement = (struct job_agreement){ 0 };
	codec_read(&codec, as_line(text));
	code_agreement(&codec, agreement);
	return codec_read_all(&codec);
}
