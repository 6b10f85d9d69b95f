// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings that need no traffic: the launch's, the host checks', and where nodes are not alike. */
#include "tools/check/check.h"

/* The host checks that should say the same on all nodes on which they pass. */
static const struct compared {
	enum finding_code code;
	bool version; /* its fact is a bare value, and not a sentence */
} compared[] = {
	{ FINDING_CLASS_OVERRIDE, false },
	{ FINDING_DCB_TRUST, false },
	{ FINDING_PFC, false },
	{ FINDING_GPUDIRECT, false },
	{ FINDING_RDMA_DRIVER, true },
	{ FINDING_FIRMWARE, true },
	{ FINDING_GPU_COUNT, true },
	{ FINDING_GPU_DRIVER, true },
	{ FINDING_ROCM, true },
	{ FINDING_NET_PLUGIN, true },
};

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
static const char *value_of(const struct check_peer *peer, const struct compared *what)
{
	struct strings facts = { 0 };

	EACH(check, peer->hello.checks)
		if (check->code == what->code && check->severity == SEVERITY_OK)
			strings_add_once(&facts,
					 what->version ? check->fact : fmt("\"%s\"", check->fact));
	strings_sort(&facts);
	return facts.n ? strings_join(facts, " and ") : NULL;
}

static void compare(struct check_result *result, const struct compared *what)
{
	struct strings nodes = { 0 };
	struct strings values = { 0 };
	size_t count;

	EACH(peer, result->peers) {
		const char *value = value_of(peer, what);

		if (value) {
			PUSH(nodes, peer->name);
			PUSH(values, value);
		}
	}

	const char *usual = strings_commonest(values, &count);
	for (size_t i = 0; i < values.n; i++)
		if (!text_equal(values.at[i], usual))
			FIND(&result->findings, what->code, nodes.at[i],
			     fmt("%s is %s, where %zu other %s %s", finding_kinds[what->code].name,
				 values.at[i], count, count == 1 ? "node has" : "nodes have",
				 usual),
			     .remedy = "make the nodes alike");
}

void check_judge_hosts(struct check_result *result)
{
	EACH(peer, result->peers)
		judge_checks(result, peer);
	for (size_t i = 0; i < COUNT(compared); i++)
		compare(result, &compared[i]);
}
