// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/finding_lines.h"

#include <string.h>

#include "proto/findings.h"

#define MARK "snccl-finding "

struct strings finding_lines(struct findings findings)
{
	struct strings lines = { 0 };

	EACH(finding, findings) {
		struct findings one = { { finding, 1 } };
		struct codec codec;

		codec_write(&codec);
		code_optional_text(&codec, &finding->node);
		code_findings(&codec, &one);
		PUSH(lines, fmt(MARK "%s", codec_written(&codec)));
	}
	return lines;
}

bool finding_lines_read(const char *line, struct findings *findings)
{
	const char *start = strstr(line, MARK);
	struct findings read = { 0 };
	const char *node = NULL;
	struct codec codec;

	if (!start)
		return false;
	codec_read(&codec, text_copy(start + strlen(MARK)));
	code_optional_text(&codec, &node);
	code_findings(&codec, &read);
	if (!codec_read_all(&codec))
		return false;
	EACH(finding, read)
		finding->node = node;
	findings_append(findings, read);
	return true;
}
