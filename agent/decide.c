// SPDX-License-Identifier: GPL-2.0-or-later
/* A node's choice, made alone or agreed with the other nodes. */
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/inherit.h"
#include "decide/agreement.h"
#include "nccl/variable.h"
#include "probe/open_devices.h"
#include "probe/probe.h"
#include "probe/software.h"
#include "slurm/handoff/listen.h"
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
	const char *step = fmt("%s.%s", agent->options.job, agent->options.step);
	/* Steps that start together look in different places. */
	long start = hash_bytes(step, strlen(step)) / 2;

	for (size_t span = 0; span < COUNT(spans); span++)
		for (long i = 0, size = spans[span][1] - spans[span][0];
		     i < MIN(size, MASTER_PORT_TRIES); i++) {
			int port = (int)(spans[span][0] + (start + i) % size);

			if (port_is_free(port))
				return port;
		}
	return 0;
}

static struct offer make_offer(struct agent *agent, bool has_peers)
{
	/* The handshake uses the devices that the probe opens, and trials_close() closes them. */
	if (has_peers && !agent->policy.no_handshake)
		open_devices_keep();
	agent_probe(agent);

	struct offer_input input = { agent->node.inventory,	   &agent->policy,
				     node_overrides(&agent->node), agent->job.gpus,
				     agent->job.gpu_indexes,	   agent->session.own_address,
				     .handshake = has_peers };
	struct offer offer = offer_make(&input);
	software_find_net_plugins(&agent->node, job_variable(&agent->job, "LD_LIBRARY_PATH"),
				  &offer);
	offer.rank_zero = agent->job.rank_zero;
	/* A later step may want it, under another profile than the job's agreement had. */
	bool wanted = agent->job.role == ROLE_JOB_AGREEMENT;
	EACH(setting, agent->policy.settings)
		wanted |= facts_mention(setting->value, FACT_MASTER_PORT);
	/* Under --het-group no node may know that it has rank 0, and the first then stands in. */
	if (wanted && (offer.rank_zero || agent->job.in_step.rank == 0))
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
	struct offer offer = make_offer(agent, false);
	struct decision decision = agreement_alone(&offer);

	return (struct outcome){ decision.choices, .roles = decision.roles };
}

/* A healthy node's review is a few words, unless the user wants everything explained. */
static struct review review_to_send(struct agent *agent, const struct choice *choice)
{
	struct review review = node_review(&agent->node, choice, agent_variables(agent, choice));

	review.contribution = agent_contribution(agent, choice);
	findings_append(&review.findings, agent->troubles);
	agent->review.findings = review.findings;
	if (agent->options.explain)
		return review;
	KEEP(variable, review.variables,
	     variable->overrides || (choice && variable_must_match(variable->name)));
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
	static const char *const see_srun = "see whether it was killed or stopped where srun runs";
	const struct {
		const char *fact;
		const char *remedy;
	} reasons[] = {
		[SESSION_UNANNOUNCED] = { "srun started no coordinator" },
		[SESSION_NO_PORT] = { "srun's ports are nearly used up, and snccl leaves the rest to the job",
				      "widen SrunPortRange, or run fewer steps at once" },
		[SESSION_UNREACHABLE] = { "srun's coordinator cannot be reached" },
		[SESSION_LOST] = { "srun's coordinator went away", see_srun },
		[SESSION_LATE] = { "srun's coordinator did not answer in time", see_srun },
	};
	enum session_state state = agent->session.state;
	struct outcome outcome = { 0 };

	if (state == SESSION_UNANNOUNCED && agent->job.role == ROLE_OWN_STEP &&
	    agent_borrow(agent, &outcome))
		return outcome;
	if (state == SESSION_OTHER_VERSION)
		return (struct outcome){ .coordinated = true,
					 .fail = agent->job.options.strict ||
						 agent->policy.fail.has[FINDING_VERSION_MISMATCH] };

	struct finding finding = agent_finding(agent, FINDING_NO_COORDINATOR, reasons[state].fact);
	finding.remedy = reasons[state].remedy;
	/* The others will fail for this node's silence. */
	if (state == SESSION_UNREACHABLE && agent->policy.fail.has[FINDING_NODE_SILENT])
		finding.severity = SEVERITY_ERROR;
	PUSH(outcome.findings, finding);
	return outcome;
}

static void put_forward(struct agent *agent)
{
	struct packet *packet = NEW(struct packet);

	*packet = (struct packet){ .type = PACKET_OFFER, .options = agent->options };
	if (!agent->options.abstain) {
		packet->offer = make_offer(agent, true);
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

	*session = session_open(&agent->job, agent->policy.mode == MODE_ON ? NODE_ON : NODE_OBSERVE,
				agent->reports, agent->job.options.deadline);
	if (session_connect(session))
		put_forward(agent);

	bool heard = session_receive(session, &packet);
	if (session->trials)
		trials_close(session->trials);
	session->trials = NULL;
	if (heard && packet.type == PACKET_CHOICE && !agent->options.abstain &&
	    agent_has(agent, &packet.choice)) {
		choice = keep(packet.choice);
		agent_leave(agent, in_doubt(agent));
		session_send(session, (struct packet){ .type = PACKET_REVIEW,
						       .review = review_to_send(agent, choice) });
		heard = session_receive(session, &packet);
	}
	if (heard && packet.type == PACKET_STOP)
		return (struct outcome){ .shared = packet.shared,
					 .coordinated = true,
					 .fail = packet.failed };
	if (heard && packet.type == PACKET_GO && choice)
		return (struct outcome){ choice, packet.shared, .coordinated = true };

	session_close(session, SESSION_LOST);
	if (session_step_ends(session))
		return (struct outcome){ .coordinated = true, .fail = true };
	return choice ? in_doubt(agent) : without_coordinator(agent);
}
