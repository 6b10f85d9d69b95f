// SPDX-License-Identifier: GPL-2.0-or-later
/* The agreement as the job keeps it, for its later steps. */
#include "coordinator/coordinator.h"
#include "decide/compare.h"

const char *share_reporter(struct reviews reviews)
{
	EACH(review, reviews)
		if (review->contribution.reports)
			return review->node;
	return NULL;
}

static const char *told_before(struct reviews reviews)
{
	EACH(review, reviews)
		if (review->contribution.told)
			return review->contribution.told;
	return NULL;
}

struct findings share_findings(struct reviews reviews, struct step_roles roles)
{
	struct findings findings = { 0 };
	struct index nodes = { 0 };

	if (!share_reporter(reviews))
		return findings;
	EACH(review, reviews)
		index_of_text(&nodes, review->node);
	EACH(node, roles)
		EACH(fate, node->ports)
			if (fate->role != ROLE_COMPUTE)
				PUSH(reviews.at[index_of_text(&nodes, node->node)]
					     .contribution.no_rails,
				     port_name(fate->port->device, fate->port->number));
	portable_values(reviews, &findings);
	return findings;
}

struct findings share_untold(struct reviews reviews, struct findings judged, const char *script)
{
	struct findings news = told_filter(judged.n ? told_before(reviews) : NULL, judged);

	if (!news.n || !script)
		return news;
	return told_filter(handover_swap_told(script, told_text(NULL, news)), news);
}

const char *share_agreement_text(struct reviews reviews, const struct choice *choices,
				 struct findings judged)
{
	struct job_agreement agreement = { 0 };
	struct findings reported_already = { 0 };

	/* The first of the errors, in few words. */
	EACH(finding, judged)
		if (finding->severity == SEVERITY_ERROR && !agreement.refusal)
			agreement.refusal =
				fmt("%s%s (%s)", finding->node ? fmt("%s: ", finding->node) : "",
				    finding->fact, finding_kinds[finding->code].name);
	if (!share_reporter(reviews) || (!choices && !agreement.refusal))
		return NULL;
	if (agreement.refusal)
		return job_agreement_encode(agreement);

	agreement.told = told_text(told_before(reviews), judged);
	agreement.portable = portable_values(reviews, &reported_already);
	for (size_t i = 0; i < reviews.n; i++)
		PUSH(agreement.groups,
		     (struct node_group){ reviews.at[i].node, reviews.at[i].contribution.ports,
					  choices[i] });
	return job_agreement_encode(agreement);
}
