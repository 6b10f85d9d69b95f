// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/siblings.h"

#include <unistd.h>

#include "model/told.h"
#include "proto/link.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/hostlist.h"

#define LARGEST_LIST ((size_t)16 << 20)
#define MOST_TOLD 64
#define RETRY_MS 50
#define LINGER_SECONDS 2
#define PORT_VARIABLES "NCCL_IB_HCA NCCL_IB_DISABLE NCCL_NET"

struct sibling {
	const char *job; /* with the profiles, as a step with others is meant to differ */
	const char *step;
	const char *nodes;
	enum step_ports chosen_by;
	int ports;
};

static bool is_own_users(const char *name)
{
	return close(local_socket(name, false)) == 0;
}

static struct findings meet(struct sibling own)
{
	const char *start = fmt("snccl-step/%x/", hash_bytes(own.job, strlen(own.job)));
	const char *name =
		fmt("%s%s/%d/%d/%.48s", start, own.step, own.chosen_by, own.ports, own.nodes);
	struct findings findings = { 0 };
	const char *error;

	local_socket(name, true);
	for (const char *at = file_read("/proc/net/unix", LARGEST_LIST, NULL, &error);
	     at && (at = strstr(at, start)); at++) {
		const char *listed = text_slice(at, strcspn(at, "\n"));
		struct strings words = text_split(listed + strlen(start), "/");

		if (words.n != 4 || text_equal(listed, name))
			continue;

		struct sibling other = { own.job, text_printable(words.at[0]),
					 text_printable(words.at[3]), strtol(words.at[1], NULL, 10),
					 (int)strtol(words.at[2], NULL, 10) };
		/* An earlier step with as many ports has met the same ones. */
		if (other.ports == own.ports && strverscmp(other.step, own.step) < 0 &&
		    is_own_users(listed))
			return (struct findings){ 0 };
		/* Parts that got their ports in the same way have told of any fault themselves. */
		if (other.ports != own.ports && !findings.n &&
		    (other.chosen_by != own.chosen_by || own.chosen_by == PORTS_OWN) &&
		    is_own_users(listed))
			FIND(&findings, FINDING_STEPS_DIFFER, NULL,
			     fmt("step %s on %s has %s, and step %s on %s has %d", own.step,
				 own.nodes, text_counted(own.ports, "port"), other.step,
				 other.nodes, other.ports),
			     "if they share a communicator, NCCL may hang or fail",
			     own.chosen_by == PORTS_OF_NCCL || other.chosen_by == PORTS_OF_NCCL ?
				     "put eval \"$(snccl env)\" before them" :
				     NULL);
	}
	return findings;
}

struct findings siblings_meet(const struct step_options *options, struct strings nodes,
			      struct reviews reviews, enum step_ports chosen_by)
{
	struct sibling own = { fmt("%s %s", options->job, options->profiles), options->step,
			       .chosen_by = chosen_by, .ports = INT_MAX };
	bool compares = options->leaves_nodes_out && !options->observing;

	EACH(review, reviews) {
		EACH(variable, review->variables)
			compares &= !variable->overrides ||
				    !strings_have(text_split(PORT_VARIABLES, " "), variable->name);
		own.ports = review->votes ? MIN(own.ports, review->rails) : own.ports;
	}
	if (!compares || own.ports == INT_MAX)
		return (struct findings){ 0 };
	own.nodes = hostlist_brief(nodes);
	return meet(own);
}

static bool has_told;

struct findings siblings_untold(const char *job, struct findings findings)
{
	struct findings news = { 0 };
	struct strings own = { 0 };

	EACH(finding, findings) {
		const char *name = fmt("snccl-told/%s/%s", job, told_key(finding));

		if (own.n < MOST_TOLD && local_socket(name, true) >= 0)
			PUSH(own, name);
		if (strings_have(own, name) || finding->severity == SEVERITY_ERROR ||
		    !is_own_users(name))
			PUSH(news, *finding);
	}
	has_told |= own.n;
	return news;
}

void siblings_linger(void)
{
	if (has_told)
		sleep(LINGER_SECONDS);
}

int siblings_lock(const char *job, int64_t deadline)
{
	const char *name = fmt("snccl-lock/%s", job);
	int fd;

	while ((fd = local_socket(name, true)) < 0 && clock_left(deadline))
		usleep(RETRY_MS * 1000);
	return fd;
}
