// SPDX-License-Identifier: GPL-2.0-or-later
/* An event in the words that the user reads. */
#include "decide/compare.h"
#include "decide/rails/rails.h"
#include "output/step_json.h"
#include "output/tell.h"
#include "util/hostlist.h"

#define MARK "snccl-finding "

struct strings finding_lines(struct findings findings)
{
	struct strings lines = { 0 };

	EACH(each, findings) {
		json_t *object = json_pack(
			"{ss si so so so so so}", "code", finding_kinds[each->code].name,
			"severity", each->severity, "node", json_printable(each->node), "fact",
			json_printable(each->fact), "effect", json_printable(each->effect),
			"remedy", json_printable(each->remedy), "ports",
			json_printables(each->devices));

		PUSH(lines, fmt(MARK "%s", json_dumped(object, JSON_COMPACT)));
	}
	return lines;
}

bool finding_lines_read(const char *line, struct findings *findings)
{
	const char *start = strstr(line, MARK);
	json_t *object = start ? json_loads(start + strlen(MARK), 0, NULL) : NULL;
	struct finding finding = { finding_by_name(text_member(object, "code")),
				   text_member(object, "node"),
				   text_member(object, "fact"),
				   text_member(object, "effect"),
				   text_member(object, "remedy"),
				   number_member(object, "severity", SEVERITY_OK, SEVERITY_ERROR),
				   .devices = texts_member(object, "ports") };

	json_decref(object);
	if (finding.code == FINDING_COUNT || !finding.fact)
		return false;
	PUSH(*findings, finding);
	return true;
}

/* For --nccl-explain: each variable with its reason, and each port with its role. */
static void explain(const struct event *launch, FILE *out)
{
	const struct step_options *options = launch->options;
	struct strings nodes = { 0 };

	EACH(review, launch->reviews)
		PUSH(nodes, review->node);
	if (nodes.n && !findings_fatal(launch->news)) {
		fprintf(out, "%s\n",
			text_printable(fmt("snccl: step %s.%s on %s, with profile %s:",
					   options->job, options->step, hostlist_brief(nodes),
					   *options->profiles ? options->profiles : "none")));
		reviews_explain(launch->reviews, TABLE_INDENT, out);
	}
	roles_explain(launch->roles, TABLE_INDENT, out);
}

struct strings user_lines(const struct event *event)
{
	const struct step_options *options = event->options;
	struct strings lines = { 0 };
	struct text text;

	if (options && options->observing)
		return lines;
	if (options && options->for_check)
		return finding_lines(event->news);
	if (event->kind == EVENT_TRAFFIC)
		lines = report_lines(event->reports);

	struct messages messages = findings_fold(event->news);
	EACH(message, messages)
		PUSH(lines, message->text);
	if (event->kind != EVENT_LAUNCH || !options->explain)
		return lines;
	explain(event, text_open(&text));
	strings_append(&lines, text_split(text_close(&text), "\n"));
	return lines;
}
