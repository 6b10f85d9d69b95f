// SPDX-License-Identifier: GPL-2.0-or-later
/* The former names, until the collector has become a part of the coordinator. */
#pragma once

#include "report/traffic_report.h"

#define sheet traffic_report
#define sheets traffic_reports
#define sheet_input traffic_input
#define sheet_make traffic_report_make
#define company other_steps
#define company_read other_steps_read

static inline char *sheet_encode(struct traffic_report report)
{
	struct codec codec;

	codec_write(&codec);
	code_traffic_report(&codec, &report);
	return codec_written(&codec);
}

static inline bool sheet_decode(char *line, const char *sender, struct traffic_report *report)
{
	struct codec codec;

	*report = (struct traffic_report){ .node = sender };
	codec_read(&codec, line);
	code_traffic_report(&codec, report);
	return codec_read_all(&codec);
}
