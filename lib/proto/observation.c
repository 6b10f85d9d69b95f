// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/observation.h"

#include "proto/structs.h"

#define MAX_FAULTS 256

static void code_fault(struct codec *codec, struct fault *fault)
{
	code_text(codec, &fault->device);
	CODE_ENUM(codec, &fault->kind, LINK_FAULT_VANISHED);
	CODE_ENUM(codec, &fault->counter, COUNTER_COUNT - 1);
	code_bits(codec, &fault->count);
	code_bits(codec, &fault->time);
}

void code_observation(struct codec *codec, struct observation *seen)
{
	code_findings(codec, &seen->notices);
	code_optional_text(codec, &seen->interface);
	CODE_VEC(codec, seen->faults, MAX_FAULTS, code_fault);
	CODE_VEC(codec, seen->reports, 1, code_traffic_report);
	code_bool(codec, &seen->last);
	code_bool(codec, &seen->failed);
}
