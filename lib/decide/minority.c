// SPDX-License-Identifier: GPL-2.0-or-later
#include "decide/minority.h"

void report_minority(struct votes votes, const char *what, enum finding_code code,
		     const char *effect, struct findings *findings)
{
	struct strings values = { 0 };
	size_t count;

	EACH(vote, votes)
		PUSH(values, vote->value);

	const char *usual = strings_commonest(values, &count);
	EACH(vote, votes)
		if (!text_equal(vote->value, usual))
			FIND(findings, code, vote->node,
			     fmt("%s is %s, not %s as on the other nodes", what, vote->value,
				 usual),
			     effect);
}
