// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/observation.h"

#include "proto/structs.h"

void code_observation(struct codec *codec, struct observation *seen)
{
	code_findings(codec, &seen->notices);
	code_optional_text(codec, &seen->interface);
	code_faults(codec, &seen->faults);
	code_tallies(codec, &seen->tallies);
	CODE_VEC(codec, seen->reports, 1, code_traffic_report);
	code_ranks(codec, &seen->ranks, &seen->time);
	code_bool(codec, &seen->last);
	code_bool(codec, &seen->failed);
	code_bool(codec, &seen->crashed);
}
