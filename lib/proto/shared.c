// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/shared.h"

#include <string.h>

#include "proto/hello.h"
#include "proto/packet.h"
#include "util/hostlist.h"
#include "util/index.h"

#define TAB '~'
#define ESCAPE '^'

static void code_share(struct codec *codec, struct share *share)
{
	code_text(codec, &share->node);
	code_text(codec, &share->run);
	code_choice(codec, &share->choice);
}

struct shares {
	VEC(struct share);
};

static void code_shares(struct codec *codec, struct shares *shares)
{
	int version = PROTOCOL_VERSION;

	code_int(codec, &version, PROTOCOL_VERSION, PROTOCOL_VERSION);
	CODE_VEC(codec, *shares, SHARED_MAX_SIZE / 32, code_share);
}

/* It travels inside a message, as printable text, which the codec's tabs are not. */
static const char *without_tabs(const char *line)
{
	char *text = NEW_N(char, 2 * strlen(line) + 1);

	for (char *out = text; *line; line++) {
		if (*line == ESCAPE || *line == TAB)
			*out++ = ESCAPE;
		*out++ = (char)(*line == '\t' ? TAB : *line);
	}
	return text;
}

static char *with_tabs(const char *text)
{
	char *line = NEW_N(char, strlen(text) + 1);

	for (char *out = line; *text; text++) {
		if (*text == ESCAPE && text[1])
			*out++ = *++text;
		else
			*out++ = (char)(*text == TAB ? '\t' : *text);
	}
	return line;
}

const char *shared_encode(const struct share *shares, size_t count)
{
	struct index seen = { 0 };
	struct shares folded = { 0 };
	VEC(struct strings) nodes = { 0 };
	struct codec codec;

	for (size_t i = 0; i < count; i++) {
		struct share share = { "", shares[i].run, shares[i].choice };

		codec_write(&codec);
		code_share(&codec, &share);

		size_t group = index_of_text(&seen, codec_written(&codec));
		if (group == nodes.n) {
			PUSH(folded, share);
			PUSH(nodes, (struct strings){ 0 });
		}
		PUSH(nodes.at[group], shares[i].node);
	}
	for (size_t i = 0; i < nodes.n; i++)
		folded.at[i].node = hostlist_fold(nodes.at[i]);
	codec_write(&codec);
	code_shares(&codec, &folded);

	const char *text = without_tabs(codec_written(&codec));
	return strlen(text) <= SHARED_MAX_SIZE ? text : NULL;
}

bool shared_decode(const char *text, const char *node, const char *run, struct choice *choice)
{
	struct shares shares = { 0 };
	struct codec codec;
	struct strings nodes = { 0 }; /* of all shares, so that one limit holds for them together */

	codec_read(&codec, with_tabs(text));
	code_shares(&codec, &shares);
	if (!codec_read_all(&codec))
		return false;
	EACH(share, shares) {
		size_t own = nodes.n;
		const char *error;

		if (!text_equal(share->run, run))
			continue;
		if (!hostlist_expand(share->node, &nodes, &error))
			return false;
		for (; own < nodes.n; own++)
			if (text_equal(nodes.at[own], node)) {
				*choice = share->choice;
				return true;
			}
	}
	return false;
}
