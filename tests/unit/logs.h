// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes logs, and reads the reports on them. */
#pragma once

#include <string.h>

#include "tests/unit/test.h"
#include "tools/logs/logs.h"
#include "util/hostlist.h"

static inline const char *info(const char *host, const char *message)
{
	return fmt("%s:71:72 [0] NCCL INFO %s\n", host, message);
}

static inline const char *warn(const char *host, const char *message)
{
	return fmt("\n[2030-01-02 03:04:05] %s:71:72 [0] a.cc:9 (f) NCCL WARN %s\n", host, message);
}

static inline void feed(struct logs *logs, const char *bytes, size_t size)
{
	FILE *in = fmemopen((char *)bytes, size, "r");
	const char *error;

	ck_assert(lines_read("job.out", in, logs_take_line, logs, &error));
	fclose(in);
}

static inline struct log_reports reports_on(const char *const *parts)
{
	struct logs *logs = logs_new();
	struct strings all = { 0 };

	while (*parts)
		PUSH(all, *parts++);

	const char *text = strings_join(all, "");
	feed(logs, text, strlen(text));
	return logs_report(logs);
}

static inline struct log_report only_job(struct log_reports reports)
{
	ck_assert_uint_eq(reports.n, 1);
	return reports.at[0];
}

#define REPORTS(...) reports_on((const char *const[]){ __VA_ARGS__, NULL })
#define REPORT(...) only_job(REPORTS(__VA_ARGS__))

/* "LEVEL HOSTS CODE|..." */
static inline const char *findings(struct log_report report)
{
	struct strings all = { 0 };

	EACH(each, report.findings)
		PUSH(all, fmt("%s %s %s", finding_level(each), hostlist_fold(each->devices),
			      finding_kinds[each->code].name));
	return strings_join(all, "|");
}
