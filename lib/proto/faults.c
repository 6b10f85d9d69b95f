// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/faults.h"

#define MAX_FAULTS 256

static void code_fault(struct codec *codec, struct fault *fault)
{
	code_text(codec, &fault->device);
	CODE_ENUM(codec, &fault->kind, LINK_FAULT_VANISHED);
	CODE_ENUM(codec, &fault->counter, COUNTER_COUNT - 1);
	code_bits(codec, &fault->count);
	code_bits(codec, &fault->time);
}

void code_faults(struct codec *codec, struct faults *faults)
{
	CODE_VEC(codec, *faults, MAX_FAULTS, code_fault);
}
