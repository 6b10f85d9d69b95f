// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tell.h"

#include <termios.h>
#include <unistd.h>

#include "decide/compare.h"
#include "decide/roles.h"
#include "output/traffic_table.h"
#include "proto/finding_lines.h"
#include "util/hostlist.h"
#include "watch/traffic.h"

static struct strings joined(struct strings first, struct strings then)
{
	EACH(line, then)
		PUSH(first, *line);
	return first;
}

static struct strings folded(struct findings findings)
{
	struct messages messages = findings_fold(findings);
	struct strings lines = { 0 };

	EACH(message, messages)
		PUSH(lines, message->text);
	return lines;
}

struct strings lines_of_findings(const struct step_options *options, struct findings findings)
{
	return options->for_check ? finding_lines(findings) : folded(findings);
}

struct strings lines_of_launch(const struct step_options *options, struct findings findings,
			       struct reviews reviews)
{
	struct strings lines = lines_of_findings(options, findings);
	struct strings nodes = { 0 };
	struct text text;

	if (!options->explain || !reviews.n || findings_fatal(findings))
		return lines;
	EACH(review, reviews)
		PUSH(nodes, review->node);
	PUSH(lines, text_printable(fmt("snccl: step %s.%s on %s, with profile %s:", options->job,
				       options->step, hostlist_brief(nodes),
				       *options->profiles ? options->profiles : "none")));
	reviews_explain(reviews, "snccl:   ", text_open(&text));
	return joined(lines, text_split(text_close(&text), "\n"));
}

struct strings lines_of_roles(const struct step_options *options, struct step_roles roles)
{
	struct text text;

	if (!options->explain)
		return (struct strings){ 0 };
	roles_explain(roles, "snccl:   ", text_open(&text));
	return text_split(text_close(&text), "\n");
}

struct strings lines_of_report(struct traffic_reports reports, struct findings findings)
{
	EACH(report, reports)
		report_judge(report, &findings);
	return joined(report_lines(reports), folded(findings));
}

void tell(struct strings lines)
{
	struct termios terminal;
	/* Under --pty, srun has put the terminal into raw mode. */
	bool raw =
		lines.n && tcgetattr(STDERR_FILENO, &terminal) == 0 && !(terminal.c_oflag & OPOST);

	EACH(line, lines)
		dprintf(STDERR_FILENO, "%s%s", *line, raw ? "\r\n" : "\n");
}
