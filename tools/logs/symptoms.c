// SPDX-License-Identifier: GPL-2.0-or-later
/* Explains the faults that lines state, with what the rest of the log adds to them. */
#include <string.h>

#include "tools/logs/diagnosis.h"
#include "util/address.h"

/* Of the warnings that are not understood. */
#define MAX_QUOTED 5

/* NCCL names a peer by its address, which the peer's own lines turn into a host. */
static const char *peer_in(const struct job *job, const char *line)
{
	if (!strchr(line, '<'))
		return NULL;
	EACH(host, job->hosts) {
		struct log_endpoints endpoints = host_endpoints(*host);

		EACH(end, endpoints)
			if ((*host)->name && (strstr(line, fmt(" %s<", end->address)) ||
					      strstr(line, fmt(" %s%%", end->address))))
				return fmt("%s is %s's %sinterface %s", end->address, (*host)->name,
					   end->bootstrap ? "bootstrap " : "", end->interface);
	}
	return NULL;
}

/* Wordings that narrow a cause down, whichever signature the line has. */
static const char *kind_of_address(const char *line)
{
	static const char *const kinds[][2] = {
		{ " to fe80:", "the address is link-local, which no router passes on" },
		{ " to 169.254.", "the address is link-local, as on a BMC's USB interface" },
		{ " to 127.", "the address is a loopback one, which leads to no other host" },
		{ " to 172.17.",
		  "the address is of the kind that Docker's bridge has on every host" },
		{ " to 192.168.122.",
		  "the address is of the kind that libvirt's bridge has on every host" },
		{ "localGid fe80:", "the GID is link-local, so on RoCE it passes no router" },
		{ "local GID fe80:", "the GID is link-local, so on RoCE it passes no router" },
		{ "local GID ::,", "the local GID at that index is empty" },
		{ "WorkNCCL(SeqNum=1,",
		  "it was the first, so the ranks may never have reached each other" },
	};

	for (size_t i = 0; i < COUNT(kinds); i++)
		if (strstr(line, kinds[i][0]))
			return kinds[i][1];
	return NULL;
}

static bool gid_after(const char *line, const char *word, struct address *address)
{
	const char *at = strcasestr(line, word);

	at = at ? strstr(at, "::ffff:") : NULL;
	if (!at)
		return false;
	at += strlen("::ffff:");
	return address_parse(fmt("%.*s/24", (int)strspn(at, "0123456789."), at), address);
}

/* The log has no masks, but rails are as a rule numbered in the third byte or above. */
static const char *gids_in(const char *line)
{
	struct address local, remote;

	if (!gid_after(line, "local", &local) || !gid_after(line, "remote", &remote) ||
	    address_within(remote, address_subnet(local)))
		return NULL;
	return fmt("%s and %s seem to be in different subnets, which need a route",
		   address_host(local), address_host(remote));
}

/* NCCL takes every active port, also that of a card which is only meant for management. */
static const char *mixed_cards(const struct job *job, const char *line)
{
	struct strings makes =
		text_split("mlx5 mlx4 bnxt_re irdma i40iw qedr ionic hfi1 usnic", " ");

	if (!strstr(line, "ibv_") && !strstr(line, "Got completion"))
		return NULL;
	EACH(host, job->hosts) {
		const char *ports = host_clue(*host, CLUE_PORTS).value;
		struct strings present = { 0 };

		EACH(make, makes)
			if (ports && strstr(ports, *make))
				PUSH(present, *make);
		if (present.n > 1)
			return fmt(
				"NCCL uses %s cards together, so list only one kind in NCCL_IB_HCA",
				strings_join(present, " and "));
	}
	return NULL;
}

static const char *details_of(const struct job *job, const char *line)
{
	const char *all[] = { peer_in(job, line), kind_of_address(line), gids_in(line),
			      mixed_cards(job, line) };
	struct strings details = { 0 };

	for (size_t i = 0; i < COUNT(all); i++)
		if (all[i])
			PUSH(details, all[i]);
	return details.n ? fmt(": %s", strings_join(details, "; ")) : "";
}

/* Whether the job shows that it got by without what the line misses. */
static bool got_by(const struct job *job, const struct sighting *symptom)
{
	if (symptom->signature->passing)
		return job_shows(job, CLUE_INIT_DONE) ||
		       (symptom->source & FROM_OTHER && job_shows(job, CLUE_NETWORK));
	return symptom->signature->code == FINDING_RDMA_UNUSABLE &&
	       !(symptom->source & FROM_WARN) &&
	       (job_shows(job, CLUE_NETWORK) || job_shows(job, CLUE_SOCKETS) ||
		job_shows(job, CLUE_PORTS) || job_shows(job, CLUE_CHANNEL));
}

static void explain(const struct job *job, struct group group, struct findings *found)
{
	const struct signature *signature = group.sighting.signature;
	struct finding finding =
		explained(signature->code, signature->clue ? signature->fact : NULL);

	if (signature->mild)
		finding.severity = SEVERITY_WARNING;
	if (got_by(job, &group.sighting)) {
		if (!signature->passing && group.sighting.source & FROM_INFO)
			return;
		finding.severity = SEVERITY_NOTE;
	}
	finding.fact =
		fmt("%s%s", signature->fact && !signature->clue ? signature->fact : finding.fact,
		    details_of(job, group.sighting.line.text));
	if (signature->remedy)
		finding.remedy = signature->remedy;
	add_for_group(found, with_suspects(job, finding, signature->suspects, group), group);
}

/* Symptoms that would be reported in the same words. */
struct kind {
	struct group group;
	const struct host *latest;
};

struct kinds {
	VEC(struct kind);
};

static bool same_kind(const struct sighting *a, const struct sighting *b)
{
	if (a->signature->code != b->signature->code)
		return false;
	if (a->signature->code == FINDING_OTHER_WARNING)
		return worded_alike(a->value, b->value) && a->signature->fact == b->signature->fact;
	/* Of several vague lines about one failure, the most telling is enough. */
	return a->signature->fact == b->signature->fact ||
	       a->signature->code == FINDING_TRACEBACK || a->signature->code == FINDING_NCCL_ERROR;
}

static void add_symptom(struct kinds *kinds, const struct host *host,
			const struct sighting *symptom)
{
	struct kind *kind = NULL;
	size_t of_code = 0;

	EACH(known, *kinds) {
		of_code += known->group.sighting.signature->code == symptom->signature->code;
		if (same_kind(&known->group.sighting, symptom))
			kind = known;
	}
	if (!kind && of_code == MAX_QUOTED)
		return;
	if (!kind) {
		PUSH(*kinds, (struct kind){ .group.sighting = *symptom });
		kind = LAST(*kinds);
	}
	if (symptom->signature < kind->group.sighting.signature)
		kind->group.sighting = *symptom;
	if (host->name && kind->latest != host)
		PUSH(kind->group.hosts, host->name);
	kind->latest = host;
}

/* An earlier rule may have said the same, and more. */
static bool already_said(struct findings earlier, const struct sighting *symptom)
{
	const struct signature *signature = symptom->signature;

	EACH(finding, earlier) {
		if (finding->severity == SEVERITY_NOTE && symptom->source & FROM_WARN)
			continue;
		if (signature->fact ? strstr(finding->fact, signature->fact) != NULL :
				      finding->code == signature->code)
			return true;
	}
	return false;
}

static int by_signature(const void *left, const void *right)
{
	const struct sighting *a = &((const struct kind *)left)->group.sighting;
	const struct sighting *b = &((const struct kind *)right)->group.sighting;

	return a->signature != b->signature ? ORDER(a->signature, b->signature) :
					      ORDER(a->line.number, b->line.number);
}

void explain_symptoms(const struct job *job, struct findings *found)
{
	struct findings more = { 0 };
	struct kinds kinds = { 0 };

	EACH(host, job->hosts)
		EACH(symptom, (*host)->symptoms)
			add_symptom(&kinds, *host, symptom);
	EACH(symptom, job->unnamed->symptoms)
		add_symptom(&kinds, job->unnamed, symptom);
	SORT(kinds, by_signature);
	EACH(kind, kinds) {
		strings_sort(&kind->group.hosts);
		if (kind->group.sighting.signature->code == FINDING_NO_INTERFACE &&
		    job_symptom(job, FINDING_COMM_ID))
			continue;
		if (!already_said(*found, &kind->group.sighting))
			explain(job, kind->group, &more);
	}
	findings_append(found, more);
}
