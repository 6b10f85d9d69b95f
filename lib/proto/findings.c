// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/structs.h"

#define MAX_FINDINGS 1024
#define MAX_DEVICES 256

static void code_finding(struct codec *codec, struct finding *finding)
{
	const char *name = finding_kinds[finding->code].name;
	int severity = finding->severity;

	code_text(codec, &name);
	code_int(codec, &severity, SEVERITY_OK, SEVERITY_ERROR);
	code_text(codec, &finding->fact);
	code_optional_text(codec, &finding->effect);
	code_optional_text(codec, &finding->remedy);
	CODE_VEC(codec, finding->devices, MAX_DEVICES, code_text);

	enum finding_code code = finding_by_name(name);
	codec->failed |= code == FINDING_COUNT;
	finding->code = code == FINDING_COUNT ? 0 : code;
	finding->severity = severity;
}

void code_findings(struct codec *codec, struct findings *findings)
{
	CODE_VEC(codec, *findings, MAX_FINDINGS, code_finding);
}

void code_finding_set(struct codec *codec, struct finding_set *set)
{
	struct strings names = finding_set_names(set);

	CODE_VEC(codec, names, FINDING_COUNT, code_text);
	*set = finding_set_of(names);
}
