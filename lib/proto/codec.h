// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Messages are lines of words. One function describes a struct for both directions, so writer and
 * reader cannot drift apart, and each field states its own bounds: nothing is read unchecked.
 * Inventories are JSON because people read them; parsing 4,096 offers as JSON would take more than
 * half of the coordinator's whole budget.
 */
#pragma once

#include "model/event.h"
#include "model/question.h"

#define CODEC_MAX_TEXT 131072

/* Reading takes the line apart in place, and the strings that are read point into it. */
struct codec {
	bool reading;
	bool failed;
	char *rest;	  /* when reading: the words still to come */
	struct text line; /* when writing */
};

char *codec_written(struct codec *codec);
bool codec_read_all(const struct codec *codec);

/* A whole message, by the function that describes it. Reading gives false if it is garbled. */
#define ENCODE(code, message)                 \
	({                                    \
		struct codec writer_ = { 0 }; \
		text_open(&writer_.line);     \
		code(&writer_, (message));    \
		codec_written(&writer_);      \
	})
#define DECODE(code, text, message)                                                  \
	({                                                                           \
		struct codec reader_ = { .reading = true, .rest = text_copy(text) }; \
		code(&reader_, (message));                                           \
		codec_read_all(&reader_);                                            \
	})

/* After a failure, these read the lowest value, "" or nothing. */
void code_int(struct codec *codec, int *value, int lowest, int highest);
void code_bits(struct codec *codec, uint64_t *value);
void code_bool(struct codec *codec, bool *value);
void code_address(struct codec *codec, struct address *address);
void code_text(struct codec *codec, const char **text); /* it arrives printable */
void code_optional_text(struct codec *codec, const char **text);
void code_name(struct codec *codec, const char **name); /* of a device or interface */

#define CODE_ENUM(codec, value, last)                               \
	do {                                                        \
		int number_ = (codec)->reading ? 0 : (int)*(value); \
		code_int((codec), &number_, 0, (last));             \
		*(value) = number_;                                 \
	} while (0)

/* A writer leaves out what is past the limit. */
#define CODE_VEC(codec, vec, limit, code_item)                         \
	do {                                                           \
		size_t count_ = code_count((codec), (vec).n, (limit)); \
		if ((codec)->reading) {                                \
			(vec).at = vec_of(count_, sizeof(*(vec).at));  \
			(vec).n = count_;                              \
		}                                                      \
		for (size_t i_ = 0; i_ < count_; i_++)                 \
			code_item((codec), &(vec).at[i_]);             \
	} while (0)

size_t code_count(struct codec *codec, size_t count, size_t limit);

/* The model's structs as parts of messages. The receiver knows the node, so no name travels. */
void code_offer(struct codec *codec, struct offer *offer);
void code_question(struct codec *codec, struct question *question);
void code_answer(struct codec *codec, struct answer *answer);
void code_choice(struct codec *codec, struct choice *choice);

void code_qp_address(struct codec *codec, struct qp_address *address);
void code_handshake_question(struct codec *codec, struct handshake_question *question);
void code_handshake_answer(struct codec *codec, struct handshake_answer *answer);

/* Codes travel by name. */
void code_findings(struct codec *codec, struct findings *findings);
void code_finding_set(struct codec *codec, struct finding_set *set);

void code_traffic_report(struct codec *codec, struct traffic_report *report);
void code_passed_ranks(struct codec *codec, struct passed_ranks *passed);
void code_observation(struct codec *codec, struct observation *seen);
