// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings that need no traffic: the launch's, the host checks', and where nodes are not alike. */
#include "tools/check/check.h"

/* The host checks that should say the same on all nodes on which they pass. */
static const enum finding_code sentences[] = { FINDING_CLASS_OVERRIDE, FINDING_DCB_TRUST,
					       FINDING_PFC, FINDING_GPUDIRECT };
static const enum finding_code versions[] = { FINDING_RDMA_DRIVER, FINDING_FIRMWARE,
					      FINDING_GPU_COUNT,   FINDING_GPU_DRIVER,
					      FINDING_ROCM,	   FINDING_NET_PLUGIN };

/* A launch goes on when some nodes drag the others down. To a check, that is a problem. */
void check_judge_launch(struct check_result *result, struct findings launch)
{
	EACH(finding, launch) {
		bool excludable = finding_kinds[finding->code].excludable;
		bool drags = excludable && finding->severity == SEVERITY_WARNING;
		bool blames = excludable && finding->severity >= SEVERITY_WARNING &&
			      finding->node && !finding->remedy;

		if (finding->severity >= SEVERITY_UNKNOWN)
			FIND(check_list(result, blames), finding->code, finding->node,
			     finding->fact, finding->effect, finding->remedy,
			     drags ? SEVERITY_ERROR : finding->severity, finding->devices);
	}
}

void fold_devices(struct findings *folded, struct finding finding)
{
	EACH(same, *folded)
		if (same->code == finding.code && same->severity == finding.severity &&
		    text_equal(same->fact, finding.fact)) {
			strings_append(&same->devices, finding.devices);
			return;
		}
	PUSH(*folded, finding);
	LAST(*folded)->devices = (struct strings){ 0 };
	strings_append(&LAST(*folded)->devices, finding.devices);
}

static void judge_checks(struct check_result *result, const struct check_peer *peer)
{
	size_t verdicts[FINDING_COUNT] = { 0 };
	struct findings folded = { 0 };

	EACH(check, peer->hello.checks)
		fold_devices(&folded, *check);
	EACH(check, folded)
		verdicts[check->code]++;
	KEEP(check, folded, check->severity != SEVERITY_OK);
	EACH(check, folded) {
		struct strings devices = check->devices;
		const char *subject =
			devices.n ? strings_join(devices, ", ") : finding_kinds[check->code].name;

		if (verdicts[check->code] == 1 && devices.n > 2)
			subject = fmt("%s to %s", devices.at[0], *LAST(devices));
		FIND(check_list(result, check->severity == SEVERITY_ERROR), check->code, peer->name,
		     fmt("%s: %s", subject, check->fact), check->effect, check->remedy,
		     check->severity, devices);
	}
}

/* Ports are named differently from node to node, so a node's facts are compared as a set. */
static void compare(struct check_result *result, enum finding_code code, const char *quote)
{
	struct strings nodes = { 0 };
	struct strings values = { 0 };
	size_t count;

	EACH(peer, result->peers) {
		struct strings facts = { 0 };

		EACH(check, peer->hello.checks)
			if (check->code == code && check->severity == SEVERITY_OK)
				strings_add_once(&facts, fmt("%s%s%s", quote, check->fact, quote));
		strings_sort(&facts);
		if (facts.n) {
			PUSH(nodes, peer->name);
			PUSH(values, strings_join(facts, " and "));
		}
	}

	const char *usual = strings_commonest(values, &count);
	for (size_t i = 0; i < values.n; i++)
		if (!text_equal(values.at[i], usual))
			FIND(&result->findings, code, nodes.at[i],
			     fmt("%s is %s, where %zu other %s %s", finding_kinds[code].name,
				 values.at[i], count, count == 1 ? "node has" : "nodes have",
				 usual),
			     .remedy = "make the nodes alike");
}

void check_judge_hosts(struct check_result *result)
{
	EACH(peer, result->peers)
		judge_checks(result, peer);
	for (size_t i = 0; i < COUNT(sentences); i++)
		compare(result, sentences[i], "\"");
	for (size_t i = 0; i < COUNT(versions); i++)
		compare(result, versions[i], "");
}
