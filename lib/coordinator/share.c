// SPDX-License-Identifier: GPL-2.0-or-later
#include "coordinator/share.h"

#include "decide/compare.h"

const char *share_agreement(const struct share *shares, size_t count, struct reviews reviews,
			    struct findings *findings)
{
	reviews_compare_names(reviews, findings);

	const char *shared = shared_encode(shares, count);
	if (!shared)
		FIND(findings, FINDING_NAMES_DIFFER, NULL,
		     "the nodes' values differ too much to fit in one variable",
		     "later steps could not inherit them", .severity = SEVERITY_ERROR);
	return shared;
}
