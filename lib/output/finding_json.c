// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/finding_json.h"

#include <string.h>

#include "util/json_value.h"

#define MARK "snccl-finding "

static json_t *finding_json(const struct finding *finding)
{
	return json_pack("{ss si so so so so so}", "code", finding_kinds[finding->code].name,
			 "severity", finding->severity, "node", json_printable(finding->node),
			 "fact", json_printable(finding->fact), "effect",
			 json_printable(finding->effect), "remedy", json_printable(finding->remedy),
			 "ports", json_printables(finding->devices));
}

static const char *text_in(const json_t *value)
{
	return json_is_string(value) ? text_printable(json_string_value(value)) : NULL;
}

static bool finding_from_json(const json_t *object, struct findings *findings)
{
	const char *code = text_in(json_object_get(object, "code"));
	json_int_t severity = json_integer_value(json_object_get(object, "severity"));
	struct finding finding = { code ? finding_by_name(code) : FINDING_COUNT,
				   text_in(json_object_get(object, "node")),
				   text_in(json_object_get(object, "fact")),
				   text_in(json_object_get(object, "effect")),
				   text_in(json_object_get(object, "remedy")),
				   .severity = (enum severity)severity };
	json_t *port;
	size_t i;

	if (finding.code == FINDING_COUNT || !finding.fact || severity < SEVERITY_OK ||
	    severity > SEVERITY_ERROR)
		return false;
	json_array_foreach(json_object_get(object, "ports"), i, port)
		if (json_is_string(port))
			PUSH(finding.devices, text_in(port));
	PUSH(*findings, finding);
	return true;
}

struct strings finding_lines(struct findings findings)
{
	struct strings lines = { 0 };

	EACH(finding, findings)
		PUSH(lines, fmt(MARK "%s", json_dumped(finding_json(finding), JSON_COMPACT)));
	return lines;
}

bool finding_lines_read(const char *line, struct findings *findings)
{
	const char *start = strstr(line, MARK);
	json_t *object = start ? json_loads(start + strlen(MARK), 0, NULL) : NULL;
	bool read = finding_from_json(object, findings);

	json_decref(object);
	return read;
}
