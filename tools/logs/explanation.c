// SPDX-License-Identifier: GPL-2.0-or-later
/* How grave each cause is, and which variables can be behind it. */
#include <ctype.h>

#include "tools/logs/job.h"

#define ERROR SEVERITY_ERROR
#define WARNING SEVERITY_WARNING
#define NOTE SEVERITY_NOTE

#define INTERFACES "NCCL_SOCKET_IFNAME NCCL_COMM_ID NCCL_SOCKET_FAMILY"
#define GIDS "NCCL_IB_GID_INDEX NCCL_IB_ADDR_RANGE NCCL_IB_ADDR_FAMILY NCCL_IB_ROCE_VERSION_NUM"
#define FILES "NCCL_GRAPH_FILE NCCL_TOPO_FILE"
#define GPUDIRECT "NCCL_NET_GDR_LEVEL NCCL_NET_GDR_READ NCCL_DMABUF_ENABLE"
#define FORCED FILES " NCCL_ALGO NCCL_PROTO NCCL_NET NCCL_P2P_LEVEL NCCL_COLLNET_ENABLE " INTERFACES

/* In the order of the report. */
/* clang-format off */
static const struct explanation explanations[] = {
	{ FINDING_NODE_UNREACHABLE, .role = ROLE_OUTAGE },
	{ FINDING_SWITCH_SUSPECTED, .role = ROLE_OUTAGE },
	{ FINDING_LINK_DOWN, .role = ROLE_OUTAGE },
	{ FINDING_LINK_VANISHED, .role = ROLE_OUTAGE },
	{ FINDING_LINK_FLAPPED, .role = ROLE_OUTAGE },
	{ FINDING_TRANSPORT_MISMATCH, ERROR, ROLE_CAUSE, .suspects = "NCCL_IB_DISABLE NCCL_NET NCCL_NET_PLUGIN" },
	{ FINDING_LINK_LAYER_MISMATCH, ERROR, ROLE_RISK, .suspects = "NCCL_IB_HCA" },
	{ FINDING_VERSION_MISMATCH, ERROR, ROLE_CAUSE,
		.fact = "hosts run different releases, which cannot be mixed",
		.remedy = "use the same image or library path everywhere" },
	{ FINDING_SETTING_MISMATCH, WARNING, .role = ROLE_CAUSE },
	{ FINDING_PORT_COUNT_MISMATCH, WARNING, ROLE_CAUSE, .suspects = "NCCL_IB_HCA" },
	{ FINDING_COMM_ID, ERROR, ROLE_CAUSE, .suspects = "NCCL_COMM_ID" },
	{ FINDING_NO_INTERFACE, ERROR, ROLE_CAUSE, .suspects = INTERFACES },
	{ FINDING_GARBLED_BOOTSTRAP, ERROR, ROLE_CAUSE, .suspects = INTERFACES },
	{ FINDING_NO_TRANSPORT, ERROR, ROLE_CAUSE, .suspects = "NCCL_NET NCCL_NET_PLUGIN NCCL_IB_DISABLE NCCL_IB_HCA" },
	{ FINDING_REJECTED_SETTING, ERROR, ROLE_CAUSE, .suspects = "NCCL_ALGO NCCL_PROTO" },
	{ FINDING_TOPOLOGY_FILE, ERROR, ROLE_CAUSE, .suspects = FILES },
	{ FINDING_TOPOLOGY, ERROR, ROLE_CAUSE, .suspects = FILES " NCCL_IB_HCA NCCL_CROSS_NIC NCCL_P2P_LEVEL" },
	{ FINDING_RENDEZVOUS, ERROR, .role = ROLE_CAUSE },
	{ FINDING_RESOURCE_LIMIT, ERROR, .role = ROLE_CAUSE },
	{ FINDING_UNREACHABLE, ERROR, ROLE_CAUSE, .suspects = INTERFACES },
	{ FINDING_BOOTSTRAP_MISMATCH, NOTE, .role = ROLE_CAUSE },
	{ FINDING_LOCAL_BOOTSTRAP, WARNING, ROLE_RISK, .suspects = INTERFACES },
	{ FINDING_VIRTUAL_INTERFACE, WARNING, ROLE_CAUSE, .suspects = "NCCL_SOCKET_IFNAME" },
	{ FINDING_MEMLOCK, ERROR, .role = ROLE_CAUSE },
	{ FINDING_REGISTRATION, ERROR, ROLE_CAUSE, .suspects = GPUDIRECT " NCCL_IB_PCI_RELAXED_ORDERING" },
	{ FINDING_VERBS_REFUSED, ERROR, ROLE_CAUSE, .suspects = "NCCL_IB_HCA NCCL_IB_USE_INLINE NCCL_IB_QPS_PER_CONNECTION" },
	{ FINDING_BAD_GID, ERROR, ROLE_CAUSE, .suspects = GIDS " NCCL_IB_PKEY NCCL_IB_HCA" },
	{ FINDING_RAIL_ROUTING, ERROR, ROLE_CAUSE, .suspects = GIDS " NCCL_CROSS_NIC NCCL_IB_HCA" },
	{ FINDING_PORT_EVENT, WARNING, .role = ROLE_RISK },
	{ FINDING_RETRY_EXCEEDED, ERROR, ROLE_CAUSE, .suspects = GIDS " NCCL_IB_HCA NCCL_IB_TIMEOUT NCCL_IB_RETRY_CNT NCCL_IB_PKEY NCCL_IB_SL NCCL_IB_TC" },
	{ FINDING_PROTECTION_ERROR, ERROR, ROLE_CAUSE, .suspects = GPUDIRECT },
	{ FINDING_COMPLETION_ERROR, ERROR, .role = ROLE_CAUSE },
	{ FINDING_LIBFABRIC_PEER, ERROR, .role = ROLE_CAUSE },
	{ FINDING_LIBFABRIC_ERROR, ERROR, .role = ROLE_CAUSE },
	{ FINDING_SHARED_MEMORY, ERROR, .role = ROLE_CAUSE },
	{ FINDING_DUPLICATE_GPU, ERROR, .role = ROLE_CAUSE },
	{ FINDING_NVLINK, ERROR, ROLE_CAUSE, .suspects = FILES " NCCL_P2P_LEVEL NCCL_CUMEM_ENABLE" },
	{ FINDING_GPU_ERROR, ERROR, .role = ROLE_CAUSE },
	{ FINDING_CALL_MISMATCH, ERROR, ROLE_CAUSE, .suspects = FILES " NCCL_ALGO NCCL_PROTO NCCL_BUFFSIZE" },
	{ FINDING_MISUSE, ERROR, .role = ROLE_CAUSE },
	{ FINDING_GLOO_INTERFACE, ERROR, .role = ROLE_CAUSE },
	{ FINDING_GPU_LOST, .role = ROLE_OUTAGE },
	{ FINDING_RANK_OOM, .role = ROLE_OUTAGE },
	{ FINDING_RANK_STOPPED, .role = ROLE_OUTAGE },
	{ FINDING_RANK_BLOCKED, .role = ROLE_OUTAGE },
	{ FINDING_RANK_KILLED, .role = ROLE_OUTAGE },
	{ FINDING_RANK_EXITED, .role = ROLE_OUTAGE },
	{ FINDING_RANK_OUTLIVED, .role = ROLE_OUTAGE },
	{ FINDING_TASK_KILLED, ERROR, ROLE_CAUSE, .suspects = FILES },
	{ FINDING_COUNT, .role = ROLE_CAUSE }, /* any other code, from snccl's own lines */
	{ FINDING_STUCK_RANK, ERROR, .role = ROLE_CAUSE },
	{ FINDING_TCP_FALLBACK, WARNING, ROLE_CAUSE,
		.fact = "data goes over TCP, which is several times slower than RDMA",
		.remedy = "if the hosts have RDMA ports, see \"snccl show\" there; a container needs /dev/infiniband and rdma-core, and EFA or Slingshot need aws-ofi-nccl" },
	{ FINDING_RDMA_UNUSABLE, WARNING, .role = ROLE_RISK },
	{ FINDING_SHARP, WARNING, ROLE_CAUSE, .suspects = "NCCL_COLLNET_ENABLE NCCL_ALGO" },
	{ FINDING_BAD_SETTING, WARNING, .role = ROLE_CAUSE },
	{ FINDING_GID_ZERO, WARNING, ROLE_CAUSE, .suspects = GIDS },
	{ FINDING_HOST_SETUP, WARNING, .role = ROLE_CAUSE },
	{ FINDING_OTHER_WARNING, WARNING, ROLE_EFFECT, .suspects = FORCED " NCCL_IB_HCA NCCL_IB_GID_INDEX" },
	{ FINDING_REFUSED, ERROR, ROLE_EFFECT, .suspects = INTERFACES },
	{ FINDING_STRANGER, WARNING, .role = ROLE_EFFECT },
	{ FINDING_RANKS_MISSING, ERROR, .role = ROLE_EFFECT },
	{ FINDING_PEER_GONE, ERROR, .role = ROLE_EFFECT },
	{ FINDING_COLLECTIVE_TIMEOUT, ERROR, ROLE_EFFECT, .suspects = "NCCL_GRAPH_FILE NCCL_ALGO NCCL_PROTO NCCL_P2P_LEVEL" },
	{ FINDING_NCCL_ERROR, ERROR, ROLE_VAGUE, .suspects = FORCED " NCCL_IB_HCA NCCL_IB_GID_INDEX" },
	{ FINDING_TRACEBACK, ERROR, .role = ROLE_EFFECT },
	{ FINDING_NO_GPUDIRECT, WARNING, ROLE_CAUSE, .suspects = GPUDIRECT },
	{ FINDING_LINES_MISSING, NOTE, .role = ROLE_EFFECT },
	{ FINDING_INIT_UNFINISHED, WARNING, ROLE_EFFECT, .suspects = FORCED },
	{ FINDING_MINOR_WARNING, WARNING, .role = ROLE_VAGUE },
};
/* clang-format on */

const struct explanation *explanation_of(enum finding_code code)
{
	const struct explanation *other = NULL;

	for (const struct explanation *row = explanations; row < explanations + COUNT(explanations);
	     row++) {
		if (row->code == code)
			return row;
		other = row->code == FINDING_COUNT ? row : other;
	}
	return other;
}

/* A first word with further capitals, such as NCCL or RoCE, keeps its own. */
const char *meaning_as_clause(enum finding_code code)
{
	const char *sentence = finding_kinds[code].meaning;
	char *clause = text_slice(sentence, strlen(sentence) - 1);

	if (strchr(" ,", clause[1 + strspn(clause + 1, "abcdefghijklmnopqrstuvwxyz")]))
		*clause = (char)tolower((unsigned char)*clause);
	return clause;
}

struct finding *add_finding(struct job *job, enum finding_code code, const char *detail,
			    struct group group)
{
	const struct explanation *known = explanation_of(code);
	const char *fact = known->fact ?: meaning_as_clause(code);
	struct finding finding = {
		.code = code,
		.fact = detail ? fmt("%s: %s", fact, detail) : fact,
		.remedy = known->remedy ? known->remedy : finding_kinds[code].remedy,
		.severity = known->severity,
		.devices = group.hosts,
		.line = group.sighting.line,
	};

	PUSH(job->found, finding);
	return LAST(job->found);
}

/* On the first of these hosts, or without hosts on any. */
static const char *value_in(const struct job *job, struct strings hosts, const char *variable)
{
	EACH(host, job->hosts)
		if ((!hosts.n || text_equal((*host)->name, hosts.at[0])) &&
		    host_setting(*host, variable).value)
			return host_setting(*host, variable).value;
	return host_setting(job->unnamed, variable).value;
}

void add_suspects(struct job *job, const char *variables)
{
	struct finding *finding = LAST(job->found);
	const char *list = variables ? variables : explanation_of(finding->code)->suspects;
	struct strings names = text_split(list ? list : "", " "), set = { 0 };

	EACH(name, names) {
		const char *value = value_in(job, finding->devices, *name);

		/* These values only ask for what NCCL does anyway. */
		if (value && !text_equal(value, "-1") &&
		    !(text_equal(value, "0") &&
		      (strstr(*name, "_DISABLE") || strstr(*name, "COLLNET"))))
			PUSH(set, fmt("%s=%s", *name, value));
	}
	if (set.n)
		finding->fact = fmt("%s; suspect %s, which the log shows to be set", finding->fact,
				    strings_join(set, " or "));
}

struct findings in_order(const struct job *job)
{
	struct findings by_row[COUNT(explanations)] = { 0 }, ordered = { 0 };
	bool finished = job_shows(job, CLUE_FINISHED) && !job_symptom(job, FINDING_TASK_KILLED);
	enum severity gravest = SEVERITY_NOTE;

	EACH(each, job->found) {
		const struct explanation *row = explanation_of(each->code);

		PUSH(by_row[row - explanations], *each);
		finished &= each->severity < ERROR || row->role == ROLE_RISK;
	}
	for (size_t row = 0; row < COUNT(explanations); row++) {
		enum cause_role role = explanations[row].role;
		enum severity before = gravest;

		KEEP(each, by_row[row], role != ROLE_VAGUE || before < each->severity);
		EACH(finding, by_row[row]) {
			if (role == ROLE_RISK && finished)
				finding->fact =
					fmt("%s, but the job ran to its end", finding->fact);
			if (role == ROLE_RISK ? finished : role == ROLE_EFFECT && before == ERROR)
				finding->severity = NOTE;
			gravest = MAX(gravest, finding->severity);
			PUSH(ordered, *finding);
		}
	}
	return ordered;
}
