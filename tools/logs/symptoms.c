// SPDX-License-Identifier: GPL-2.0-or-later
/* Explains the faults that lines state, with what the rest of the log adds to them. */
#include "tools/logs/job.h"

/* Of the findings with one code, as of warnings that are not understood. */
#define MAX_QUOTED 5

#define FIRST "it was the first, so the ranks may never have reached each other"

/* Symptoms that are reported in the same words. */
struct kind {
	struct group group;
	struct strings ports, peers;
	const struct endpoint *peer; /* of the group's line; may be NULL */
};

struct kinds {
	VEC(struct kind);
	struct log_endpoints endpoints; /* of all hosts */
	struct index addresses;		/* of those */
};

/* NCCL names a peer as ADDRESS<PORT>, which the peer's own lines turn into a host. */
static void add_peer(const struct kinds *kinds, struct kind *kind, const char *line)
{
	const char *end = strchr(line, '<'), *start = end ? memrchr(line, ' ', end - line) : NULL;

	if (!start)
		return;
	start++;

	size_t length = strcspn(start, "<%"), number = index_find(&kinds->addresses, start, length);
	if (number < kinds->endpoints.n) {
		PUSH(kind->peers, kinds->endpoints.at[number].host);
		if (line == kind->group.sighting.line.text)
			kind->peer = &kinds->endpoints.at[number];
	} else if (length && strstr(line, " peer ")) {
		PUSH(kind->peers, text_slice(start, length));
	}
}

static void add_port(struct kind *kind, const char *line)
{
	static const char *const before[] = { " hca ", " on dev ", "NET/IB : ", "open device " };

	for (size_t i = 0; i < COUNT(before); i++) {
		const char *port = strstr(line, before[i]);

		port = port ? port + strlen(before[i]) : "";
		port = text_slice(port, strcspn(port, " ,:"));
		if (strpbrk(port, "0123456789"))
			PUSH(kind->ports, port);
	}
}

/* The address is that of the peer's sockets, so its interface matters only to a fault of those. */
static const char *peer_of(const struct kind *kind)
{
	enum finding_code code = kind->group.sighting.signature->code;

	if (kind->peer &&
	    (code == FINDING_UNREACHABLE || code == FINDING_REFUSED || code == FINDING_COMM_ID))
		return fmt("%s is %s's %sinterface %s", kind->peer->address, kind->peer->host,
			   kind->peer->clue == CLUE_BOOTSTRAP ? "bootstrap " : "",
			   kind->peer->interface);
	return kind->peers.n ? fmt("the peer is %s", hostlist_brief(kind->peers)) : NULL;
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
		{ "WorkNCCL(SeqNum=1,", FIRST },
		{ "Timeout at NCCL work: 1,", FIRST },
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

/* LUMI and Argonne both traced hangs to this. The log does not show libfabric's variables. */
static const char *forced_gpudirect(const struct job *job, const struct sighting *symptom)
{
	const char *level = host_setting(job->hosts.at[0], "NCCL_NET_GDR_LEVEL").value;

	if (!level || !text_equal(job_shows(job, CLUE_FABRIC), "Slingshot") ||
	    (symptom->signature->code != FINDING_COLLECTIVE_TIMEOUT &&
	     !strstr(symptom->line.text, "TIME LIMIT")))
		return NULL;
	return fmt(
		"on Slingshot, NCCL_NET_GDR_LEVEL=%s can hang a job that lacks the FI_CXI_RDZV_* settings",
		level);
}

static const char *details_of(const struct job *job, const struct kind *kind)
{
	const char *line = kind->group.sighting.line.text;
	const char *all[] = { kind->ports.n ? fmt("the port is %s", hostlist_brief(kind->ports)) :
					      NULL,
			      peer_of(kind),
			      kind_of_address(line),
			      gids_in(line),
			      mixed_cards(job, line),
			      forced_gpudirect(job, &kind->group.sighting) };
	struct strings details = { { all, COUNT(all) } };

	KEEP(detail, details, *detail);
	return details.n ? fmt(": %s", strings_join(details, "; ")) : "";
}

/* Leaves out each clause that starts with "on FABRIC, " for another fabric than the log shows. */
static const char *for_fabric(const struct job *job, const char *remedy)
{
	const char *fabric = job_shows(job, CLUE_FABRIC);
	struct strings clauses = text_split(remedy, ";"),
		       others = text_split("EFA Slingshot RoCE", " ");

	fabric = fabric ? fabric : host_link_layer(job->hosts.at[0]).value;
	KEEP(other, others, fabric && !strstr(fabric, *other));
	EACH(other, others)
		KEEP(clause, clauses, !text_after(*clause, fmt("on %s, ", *other)));
	return strings_join(clauses, "; ");
}

/* Whether the job shows that it got by without what the line misses. */
static bool got_by(const struct job *job, const struct sighting *symptom)
{
	if (symptom->signature->passing)
		return job_shows(job, CLUE_INIT_DONE) ||
		       (symptom->source & FROM_OTHER && job_shows(job, CLUE_NETWORK));
	if (symptom->signature->code != FINDING_RDMA_UNUSABLE)
		return false;
	/* PyTorch's "Last error:" repeats a warning however old it is. */
	if (symptom->source & FROM_WARN)
		return symptom->source & FROM_OTHER && job_shows(job, CLUE_INIT_DONE);
	return job_shows(job, CLUE_NETWORK) || job_shows(job, CLUE_SOCKETS) ||
	       job_shows(job, CLUE_PORTS);
}

static void explain(struct job *job, struct kind *kind)
{
	const struct sighting *symptom = &kind->group.sighting;
	const struct signature *signature = symptom->signature;
	bool harmless = got_by(job, symptom);

	if (harmless && !signature->passing && symptom->source & FROM_INFO)
		return;
	kind->group.hosts = hosts_once(kind->group.hosts);

	struct finding *finding = add_finding(job, signature->code, signature->fact, kind->group);
	if (harmless || signature->mild)
		finding->severity = harmless ? SEVERITY_NOTE : SEVERITY_WARNING;
	finding->fact =
		fmt("%s%s", signature->fact && !signature->clue ? signature->fact : finding->fact,
		    details_of(job, kind));
	finding->remedy = for_fabric(job, signature->remedy ? signature->remedy : finding->remedy);
	add_suspects(job, signature->suspects);
}

static bool same_kind(const struct sighting *a, const struct sighting *b)
{
	return a->signature->code == b->signature->code &&
	       a->signature->fact == b->signature->fact &&
	       (a->signature->code != FINDING_OTHER_WARNING || worded_alike(a->value, b->value));
}

static void add_symptom(struct kinds *kinds, const struct sighting *symptom)
{
	enum finding_code code = symptom->signature->code;
	struct kind *kind = NULL;
	size_t of_code = 0;

	EACH(known, *kinds) {
		of_code += known->group.sighting.signature->code == code;
		kind = same_kind(&known->group.sighting, symptom) ? known : kind;
	}
	/* Of several vague lines about one failure, the most telling is enough. */
	if (!kind &&
	    of_code == (code == FINDING_TRACEBACK || code == FINDING_NCCL_ERROR ? 1 : MAX_QUOTED))
		return;
	if (!kind) {
		PUSH(*kinds, (struct kind){ .group.sighting = *symptom });
		kind = LAST(*kinds);
	}
	if (symptom->name)
		PUSH(kind->group.hosts, symptom->name);
	add_port(kind, symptom->line.text);
	add_peer(kinds, kind, symptom->line.text);
}

/* An earlier rule may have said the same, and more. */
static bool already_said(struct findings earlier, const struct sighting *symptom)
{
	const struct signature *signature = symptom->signature;

	EACH(each, earlier) {
		if (each->severity == SEVERITY_NOTE && symptom->source & FROM_WARN)
			continue;
		if (signature->fact ? strstr(each->fact, signature->fact) != NULL :
				      each->code == signature->code)
			return true;
	}
	return false;
}

static void add_endpoints(struct kinds *kinds, struct log_endpoints more)
{
	EACH(end, more)
		if (end->host && index_of(&kinds->addresses, end->address, strlen(end->address)) ==
					 kinds->endpoints.n)
			PUSH(kinds->endpoints, *end);
}

void explain_symptoms(struct job *job)
{
	struct findings earlier = job->found;
	struct kinds kinds = { 0 };

	EACH(host, job->hosts) {
		add_endpoints(&kinds, host_endpoints(*host, CLUE_BOOTSTRAP));
		add_endpoints(&kinds, host_endpoints(*host, CLUE_SOCKETS));
	}
	EACH(symptom, job->symptoms)
		if (!symptom->signature->own)
			add_symptom(&kinds, symptom);
	EACH(kind, kinds) {
		if (kind->group.sighting.signature->code == FINDING_NO_INTERFACE &&
		    job_symptom(job, FINDING_COMM_ID))
			continue;
		if (!already_said(earlier, &kind->group.sighting))
			explain(job, kind);
	}
}
