// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's choice, made alone or agreed with the other nodes. */
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/software.h"
#include "decide/agreement.h"
#include "handoff/listen.h"
#include "nccl/variable.h"
#include "probe/probe.h"
#include "util/file.h"
#include "util/hash.h"

#define MASTER_PORT_TRIES 200

void agent_probe(struct agent *agent)
{
	struct inventory *inventory = NEW(struct inventory);
	struct rlimit limit;

	*inventory = probe_node(agent->node.name);
	agent->node.inventory = inventory;
	/* root may lock any amount. */
	if (getuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		agent->node.memlock = job_memlock(
			&agent->job, inventory->memlock,
			limit.rlim_max > INT64_MAX ? MEMLOCK_UNLIMITED : (int64_t)limit.rlim_max);
}

/* Outside the ephemeral range, where any outgoing connection could take it before PyTorch does. */
static int find_master_port(const struct agent *agent)
{
	const char *error;
	char *range = file_read("/proc/sys/net/ipv4/ip_local_port_range", 64, NULL, &error);
	long low = range ? strtol(range, &range, 10) : 0;
	long high = range ? strtol(range, NULL, 10) : 0;
	/* Services keep to low numbers, so those come last. */
	const long spans[][2] = {
		{ 10000, low }, { high + 1, 65536 }, { 1024, low }, { 10000, 32768 }
	};
	const char *step = fmt("%s.%s", agent->terms.job, agent->terms.step);
	/* Steps that start together look in different places. */
	long start = hash_bytes(step, strlen(step)) / 2;

	for (size_t span = 0; span < COUNT(spans); span++)
		for (long i = 0, size = spans[span][1] - spans[span][0];
		     i < MIN(size, MASTER_PORT_TRIES); i++) {
			int port = (int)(spans[span][0] + (start + i) % size);
			int fd = listen_on(&port);

			if (fd >= 0 && close(fd) == 0)
				return port;
		}
	return 0;
}

static const char *library_path(const struct agent *agent)
{
	const struct variable *path =
		variable_named(node_variables(&agent->node, NULL), "LD_LIBRARY_PATH");

	return path ? variable_whole(path) : job_variable(&agent->job, "LD_LIBRARY_PATH");
}

static struct offer make_offer(struct agent *agent)
{
	agent_probe(agent);

	struct offer_input input = { agent->node.inventory,    &agent->policy,
				     node_given(&agent->node), agent->job.gpus,
				     agent->job.gpu_indexes,   agent->session.own_address,
				     .handshake = true };
	struct offer offer = offer_make(&input);
	if (offer.wanted_net_plugins.n)
		offer.net_plugins =
			software_net_plugins(offer.wanted_net_plugins, library_path(agent));
	/* A later step may want it, under another profile than the one that "snccl env" had. */
	bool wanted = agent->job.for_env;
	EACH(setting, agent->policy.settings)
		wanted |= facts_mention(setting->value, FACT_MASTER_PORT);
	if (wanted && agent->job.in_step.rank == 0)
		offer.master_port = find_master_port(agent);
	return offer;
}

/* Nothing from outside becomes a variable unless this node has it. */
bool agent_has(const struct agent *agent, const struct choice *choice)
{
	EACH(port, choice->ports)
		if (!inventory_port(agent->node.inventory, port->device, port->number))
			return false;
	EACH(name, choice->interfaces)
		if (!inventory_interface(agent->node.inventory, *name))
			return false;
	return !choice->net_plugin || text_equal(choice->net_plugin, "none") ||
	       strings_have(agent->policy.net_plugins, choice->net_plugin);
}

static struct choice *keep(struct choice choice)
{
	struct choice *kept = NEW(struct choice);

	*kept = choice;
	return kept;
}

struct outcome agent_decide_alone(struct agent *agent)
{
	struct offer offer = make_offer(agent);

	return (struct outcome){
		.choice = agreement_assume((struct offers){ { &offer, 1 } }).choices
	};
}

/* A healthy node's review is a few words, unless the user wants everything explained. */
static struct review review_to_send(struct agent *agent, const struct choice *choice)
{
	struct review review =
		node_review(&agent->node, choice, node_variables(&agent->node, choice));

	findings_append(&review.findings, agent->troubles);
	agent->said = findings_codes(review.findings);
	if (agent->terms.explain)
		return review;
	KEEP(variable, review.variables,
	     choice && (variable_must_match(variable->name) ||
			(agent->terms.share && variable->local)));
	EACH(variable, review.variables)
		variable->source = variable->overrode = "";
	return review;
}

static struct outcome in_doubt(const struct agent *agent)
{
	struct outcome outcome = { .own_news = true };

	PUSH(outcome.findings, agent_finding(agent, FINDING_ANSWER_IN_DOUBT,
					     "the agreement broke off just before its end"));
	return outcome;
}

static struct outcome without_coordinator(struct agent *agent)
{
	static const char *const facts[] = {
		[SESSION_UNANNOUNCED] = "srun started no coordinator",
		[SESSION_UNREACHABLE] = "srun's coordinator cannot be reached",
		[SESSION_LOST] = "srun's coordinator went away",
		[SESSION_LATE] = "srun's coordinator did not answer in time",
	};
	enum session_end end = agent->session.end;
	struct outcome outcome = { .coordinated = end >= SESSION_OTHER_VERSION };

	if (end == SESSION_OTHER_VERSION)
		outcome.fail = agent->job.options.strict ||
			       agent->policy.fail.has[FINDING_VERSION_MISMATCH];
	if (outcome.coordinated)
		return outcome;
	PUSH(outcome.findings, agent_finding(agent, FINDING_NO_COORDINATOR, facts[end]));
	if (end == SESSION_LOST || end == SESSION_LATE)
		LAST(outcome.findings)->remedy =
			"see whether it was killed or stopped where srun runs";
	/* The others will fail for this node's silence. */
	if (end == SESSION_UNREACHABLE && agent->policy.fail.has[FINDING_NODE_SILENT])
		LAST(outcome.findings)->severity = SEVERITY_ERROR;
	return outcome;
}

static void put_forward(struct agent *agent)
{
	struct packet *packet = NEW(struct packet);

	*packet = (struct packet){ .type = PACKET_OFFER, .terms = agent->terms };
	if (!agent->terms.abstain) {
		packet->offer = make_offer(agent);
		agent->session.trials = trials_open(&agent->node, &packet->offer);
	}
	packet->review = review_to_send(agent, NULL);
	session_send(&agent->session, *packet);
}

struct outcome agent_agree(struct agent *agent)
{
	struct session *session = &agent->session;
	const struct choice *choice = NULL;
	struct packet packet;

	*session = session_open(&agent->job,
				agent->policy.mode == MODE_ON ? STANCE_ON : STANCE_OBSERVE);
	if (session->end == SESSION_OPEN)
		put_forward(agent);

	bool heard = session_receive(session, &packet);
	if (session->trials)
		trials_close(session->trials);
	session->trials = NULL;
	if (heard && packet.type == PACKET_CHOICE && !agent->terms.abstain &&
	    agent_has(agent, &packet.choice)) {
		choice = keep(packet.choice);
		agent_leave(agent, in_doubt(agent));
		session_send(session, (struct packet){ .type = PACKET_REVIEW,
						       .review = review_to_send(agent, choice) });
		heard = session_receive(session, &packet);
	}
	if (heard && packet.type == PACKET_STOP)
		return (struct outcome){ .coordinated = true, .fail = packet.fatal };
	if (heard && packet.type == PACKET_GO && choice)
		return (struct outcome){ choice, packet.shared, .coordinated = true };

	session_close(session);
	session_linger(session);
	if (session->end == SESSION_STEP_OVER)
		return (struct outcome){ .coordinated = true, .fail = true };
	return choice ? in_doubt(agent) : without_coordinator(agent);
}
