// SPDX-License-Identifier: GPL-2.0-or-later
#include "log/step_log.h"

#include <syslog.h>
#include <termios.h>
#include <unistd.h>

#include "decide/compare.h"
#include "format/json_value.h"
#include "util/hostlist.h"

char *step_log_line(const struct step_log_entry *entry)
{
	const char *outcome = entry->choice ? "agreed" : "policy-only";
	struct strings codes = finding_set_names(&entry->codes);

	/* The node list comes last: syslog may cut a long line. */
	json_t *object = json_pack(
		"{so so ss so ss so so sI so}", "job", json_text(entry->terms->job), "step",
		json_text(entry->terms->step), "mode", entry->observing ? "observe" : "on",
		"profiles", json_texts(text_split(entry->terms->profiles, ",")), "outcome",
		entry->refused ? "refused" : outcome, "choice",
		entry->choice ? json_choice(entry->choice) : json_null(), "findings",
		json_texts(codes), "ms", (json_int_t)entry->milliseconds, "nodes",
		json_text(entry->nodelist));

	return json_dumped(object, JSON_COMPACT);
}

void step_log_write(const struct step_log_entry *entry)
{
	openlog("snccl", 0, LOG_USER);
	syslog(finding_set_names(&entry->codes).n ? LOG_WARNING : LOG_INFO, "%s",
	       step_log_line(entry));
}

void step_log_tell(struct strings lines)
{
	struct termios terminal;
	/* Under --pty, srun has put the terminal into raw mode. */
	bool raw =
		lines.n && tcgetattr(STDERR_FILENO, &terminal) == 0 && !(terminal.c_oflag & OPOST);

	EACH(line, lines)
		dprintf(STDERR_FILENO, "%s%s", *line, raw ? "\r\n" : "\n");
}

struct strings step_log_for_user(const struct terms *terms, struct findings findings,
				 struct reviews reviews)
{
	struct messages messages = findings_fold(findings);
	struct strings lines = { 0 };
	struct strings nodes = { 0 };
	struct text text;

	EACH(message, messages)
		PUSH(lines, message->text);
	if (!terms->explain || !reviews.n || findings_fatal(findings))
		return lines;
	EACH(review, reviews)
		PUSH(nodes, review->node);
	PUSH(lines, text_printable(fmt("snccl: step %s.%s on %s, with profile %s:", terms->job,
				       terms->step, hostlist_brief(nodes),
				       *terms->profiles ? terms->profiles : "none")));
	reviews_explain(reviews, "snccl:   ", text_open(&text));

	struct strings rows = text_split(text_close(&text), "\n");
	EACH(row, rows)
		PUSH(lines, *row);
	return lines;
}
