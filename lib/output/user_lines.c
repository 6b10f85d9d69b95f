// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/user_lines.h"

#include "decide/compare.h"
#include "decide/roles.h"
#include "output/finding_json.h"
#include "output/traffic_table.h"
#include "util/hostlist.h"

#define INDENT "snccl:   "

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
		reviews_explain(launch->reviews, INDENT, out);
	}
	roles_explain(launch->roles, INDENT, out);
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

	struct strings table = text_split(text_close(&text), "\n");
	EACH(line, table)
		PUSH(lines, *line);
	return lines;
}
