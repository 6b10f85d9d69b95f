// SPDX-License-Identifier: GPL-2.0-or-later
/* A sheet as one line, from an agent to the collector. */
#include <limits.h>

#include "proto/codec.h"
#include "proto/findings.h"
#include "report/sheet.h"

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

static void code_sheet(struct codec *codec, struct sheet *sheet)
{
	code_text(codec, &sheet->step);
	code_int(codec, &sheet->seconds, 0, INT_MAX);
	code_int(codec, &sheet->gpus, 0, INT_MAX);
	code_bool(codec, &sheet->alone);
	code_bool(codec, &sheet->tcp_meant);
	CODE_ENUM(codec, &sheet->company, COMPANY_STEPS | COMPANY_JOBS | COMPANY_UNKNOWN);
	code_finding_set(codec, &sheet->quiet);
	CODE_VEC(codec, sheet->rails, MAX_TALLIES, code_rail);
	CODE_VEC(codec, sheet->interfaces, MAX_TALLIES, code_interface);
}

char *sheet_encode(struct sheet sheet)
{
	struct codec codec;

	codec_write(&codec);
	code_sheet(&codec, &sheet);
	return codec_written(&codec);
}

bool sheet_decode(char *line, const char *sender, struct sheet *sheet)
{
	struct codec codec;

	*sheet = (struct sheet){ .node = sender };
	codec_read(&codec, line);
	code_sheet(&codec, sheet);
	return codec_read_all(&codec);
}
