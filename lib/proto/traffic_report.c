// SPDX-License-Identifier: GPL-2.0-or-later

#include <limits.h>

#include "proto/structs.h"

#define MAX_TALLIES 512

static void code_rail(struct codec *codec, struct rail_tally *rail)
{
	code_text(codec, &rail->name);
	code_bool(codec, &rail->roce);
	code_bool(codec, &rail->up);
	code_bool(codec, &rail->due);
	code_bool(codec, &rail->estimated);
	code_bits(codec, &rail->sent);
	if (!rail->roce)
		return;
	for (int i = 0; i < PRIORITY_COUNT; i++)
		code_bits(codec, &rail->priorities[i]);
	code_int(codec, &rail->dscp, NO_DSCP, DSCP_COUNT - 1);
	code_int(codec, &rail->priority, NO_PRIORITY, PRIORITY_COUNT - 1);
	code_int(codec, &rail->lossless, 0, UINT8_MAX);
	code_bool(codec, &rail->trusts_pcp);
}

static void code_interface(struct codec *codec, struct interface_tally *interface)
{
	code_name(codec, &interface->name);
	code_int(codec, &interface->speed, 0, INT_MAX);
	code_bool(codec, &interface->usable);
	code_bool(codec, &interface->settled);
	code_bits(codec, &interface->sent);
	code_bits(codec, &interface->received);
}

void code_traffic_report(struct codec *codec, struct traffic_report *report)
{
	code_text(codec, &report->step);
	code_int(codec, &report->seconds, 0, INT_MAX);
	code_int(codec, &report->gpus, 0, INT_MAX);
	code_bool(codec, &report->alone);
	code_bool(codec, &report->tcp_meant);
	CODE_ENUM(codec, &report->other_steps,
		  OTHERS_OF_THIS_JOB | OTHERS_OF_OTHER_JOBS | OTHERS_UNKNOWN);
	code_finding_set(codec, &report->quiet);
	CODE_VEC(codec, report->rails, MAX_TALLIES, code_rail);
	CODE_VEC(codec, report->interfaces, MAX_TALLIES, code_interface);
}
