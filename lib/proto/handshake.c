// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/structs.h"

#include <limits.h>

#include "model/choice.h"
#include "model/offer.h"

#define MAX_24_BITS 0xffffff
#define MAX_RDMA_MTU 4096

void code_qp_address(struct codec *codec, struct qp_address *address)
{
	code_int(codec, &address->number, 0, MAX_24_BITS);
	code_int(codec, &address->psn, 0, MAX_24_BITS);
	code_int(codec, &address->lid, 0, UINT16_MAX);
	code_int(codec, &address->mtu, 0, MAX_RDMA_MTU);
	code_bits(codec, &address->gid[0]);
	code_bits(codec, &address->gid[1]);
	code_bits(codec, &address->buffer);
	code_bits(codec, &address->rkey);
}

static void code_wanted(struct codec *codec, struct wanted_qp *wanted)
{
	code_int(codec, &wanted->offered, 0, OFFER_MAX_PORTS - 1);
	code_int(codec, &wanted->gid_index, NO_GID, INT_MAX);
}

static void code_result(struct codec *codec, struct qp_result *result)
{
	CODE_ENUM(codec, &result->worked, EVIDENCE_NO);
	code_optional_text(codec, &result->cause);
	code_bool(codec, &result->refused);
}

void code_handshake_question(struct codec *codec, struct handshake_question *question)
{
	CODE_ENUM(codec, &question->step, HANDSHAKE_WRITE);
	code_int(codec, &question->pkey, 0, UINT16_MAX);
	CODE_VEC(codec, question->wanted, HANDSHAKE_MAX_QPS, code_wanted);
	code_bool(codec, &question->late);
	code_bool(codec, &question->patient);
	CODE_VEC(codec, question->peers, HANDSHAKE_MAX_QPS, code_qp_address);
}

void code_handshake_answer(struct codec *codec, struct handshake_answer *answer)
{
	CODE_ENUM(codec, &answer->step, HANDSHAKE_WRITE);
	CODE_VEC(codec, answer->results, HANDSHAKE_MAX_QPS, code_result);
	CODE_VEC(codec, answer->addresses, HANDSHAKE_MAX_QPS, code_qp_address);
}
