// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/finding.h"

void findings_append(struct findings *to, struct findings more)
{
	EACH(finding, more)
		PUSH(*to, *finding);
}

struct finding_set findings_codes(struct findings findings)
{
	struct finding_set codes = { 0 };

	EACH(finding, findings)
		codes.has[finding->code] = true;
	return codes;
}

bool findings_fatal(struct findings findings)
{
	EACH(finding, findings)
		if (finding->severity == SEVERITY_ERROR)
			return true;
	return false;
}

static struct finding as_refusal(struct finding finding)
{
	finding.severity = SEVERITY_ERROR;
	finding.effect = fmt("%s%sthe policy lists this under \"fail\", so the step is refused",
			     finding.effect ? finding.effect : "", finding.effect ? ", but " : "");
	return finding;
}

struct findings findings_judged(struct findings findings, const struct finding_set *fail,
				const struct finding_set *quiet)
{
	struct findings judged = { 0 };

	EACH(finding, findings) {
		bool error = finding->severity == SEVERITY_ERROR;

		if (!error && fail && fail->has[finding->code])
			PUSH(judged, as_refusal(*finding));
		else if (error || !quiet || !quiet->has[finding->code])
			PUSH(judged, *finding);
	}
	return judged;
}
