// SPDX-License-Identifier: GPL-2.0-or-later
/* What "snccl why" reads: the record, syslog, and the report of NCCL's RAS. */
#include "tools/why/why.h"

#include <jansson.h>

#include "tests/fuzz/fuzz.h"

static void run_record(const char *text, size_t size)
{
	struct reading reading = { "1", size % 8 ? NULL : "0", .now = 1798867900000 };
	FILE *in = mem_checked(fmemopen((char *)text, size + 1, "r"));
	const char *error;
	struct text out;

	lines_read("record", in, reading_take, &reading, &error);
	fclose(in);

	struct verdict verdict = verdict_of(&reading, size % 2);
	verdict_print(&verdict, text_open(&out));

	struct strings lines = text_split(text_close(&out), "\n");
	MUST(lines.n <= 24);
	EACH(line, lines)
		MUST(is_printable(*line));
	verdict_print_json(&verdict, text_open(&out));

	json_t *parsed = json_loads(text_close(&out), 0, NULL);
	MUST(parsed);
	json_decref(parsed);
}

static void sow_record(void)
{
	seed_files("tests/fixtures/*/record.jsonl");
	seed_files("tests/fixtures/*/syslog");
}

static void run_ras(const char *text, size_t size)
{
	struct ras_answer answer = ras_judge(text_slice(text, size));

	MUST(!answer.culprits.n ==
	     !(text_after(answer.words, "has ") || text_after(answer.words, "does ")));
}

static void sow_ras(void)
{
	seed("{\"communicators\":[{\"size\":3,\"ranks\":["
	     "{\"rank\":0,\"host\":\"a\",\"pid\":1,\"collective_counts\":{\"AllReduce\":2}},"
	     "{\"rank\":1,\"host\":\"a\",\"pid\":2,\"status\":{\"async_error\":2}}],"
	     "\"missing_ranks\":[{\"rank\":2,\"pid\":3,\"status\":{\"unresponsive\":true}}]}]}");
}

const struct target why_targets[] = {
	{ "record", run_record, sow_record },
	{ "ras", run_ras, sow_ras },
	{ 0 },
};
