// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/structs.h"

#define MAX_LINKS 256

static void code_fault(struct codec *codec, struct fault *fault)
{
	code_text(codec, &fault->device);
	CODE_ENUM(codec, &fault->kind, LINK_FAULT_VANISHED);
	CODE_ENUM(codec, &fault->counter, COUNTER_COUNT - 1);
	code_bits(codec, &fault->count);
	code_bits(codec, &fault->time);
	code_optional_text(codec, &fault->bond);
}

static void code_tally(struct codec *codec, struct port_tally *tally)
{
	code_text(codec, &tally->name);
	for (int i = 0; i < TALLY_COUNT; i++)
		code_bits(codec, &tally->counts[i]);
}

void code_faults(struct codec *codec, struct faults *faults)
{
	CODE_VEC(codec, *faults, MAX_LINKS, code_fault);
}

void code_tallies(struct codec *codec, struct port_tallies *tallies)
{
	CODE_VEC(codec, *tallies, MAX_LINKS, code_tally);
}
