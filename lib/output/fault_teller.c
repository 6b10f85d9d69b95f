// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/fault_teller.h"

#include <pwd.h>
#include <unistd.h>

#include "output/tell.h"
#include "proto/handover.h"

struct logged_step logged_step_of(const struct step_options *options)
{
	const struct passwd *user = getpwuid(getuid());

	return (struct logged_step){ options->job,
				     options->step,
				     user ? text_copy(user->pw_name) : fmt("%u", getuid()),
				     options->partition,
				     options->profiles,
				     .observing = options->observing,
				     .for_script = options->for_script };
}

void fault_teller_tell(const struct fault_teller *teller, struct findings findings)
{
	if (!findings.n)
		return;

	struct logged_step step = logged_step_of(teller->options);
	struct strings lines = lines_of_findings(
		teller->options, findings_judged(findings, NULL, &teller->options->quiet));
	if (!step.observing && !(teller->script && handover_say(*teller->script, lines)))
		tell(lines);
	syslog_faults(&step, findings);
}

void fault_teller_tell_news(struct fault_teller *teller)
{
	fault_teller_tell(teller, history_take_news(&teller->history));
}

void fault_teller_finish(struct fault_teller *teller)
{
	struct findings all = history_explain_failure(&teller->history);

	if (teller->failed) {
		fault_teller_tell(teller, all);
		return;
	}
	fault_teller_tell_news(teller);
	KEEP(finding, all, finding->code == FINDING_LINK_ERRORS);
	if (all.n) {
		struct logged_step step = logged_step_of(teller->options);

		syslog_faults(&step, all);
	}
}
