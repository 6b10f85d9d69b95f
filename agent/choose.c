// SPDX-License-Identifier: GPL-2.0-or-later
/* The stage that finds the node's choice. */
#include "agent/agent.h"

#include "decide/agreement.h"
#include "nccl/variable.h"
#include "probe/network.h"
#include "probe/verbs.h"
#include "util/file.h"
#include "util/hash.h"

#define MASTER_PORT_TRIES 200
#define LOOKUP_PATIENCE_MS 100

/* Outside the ephemeral range, where any outgoing connection could take it before PyTorch does. */
static int find_master_port(const struct step_options *options)
{
	const char *error;
	char *range = file_read("/proc/sys/net/ipv4/ip_local_port_range", 64, NULL, &error);
	long low = range ? strtol(range, &range, 10) : 0;
	long high = range ? strtol(range, NULL, 10) : 0;
	/* Services keep to low numbers, so those come last. */
	const long spans[][2] = {
		{ 10000, low }, { high + 1, 65536 }, { 1024, low }, { 10000, 32768 }
	};
	const char *step = fmt("%s.%s", options->job, options->step);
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

static struct offer make_offer(const struct setup *setup, const struct node *node,
			       const struct session *session)
{
	const struct job_step *step = &setup->step;
	/* The job's agreement is for any of its GPUs, so that one list can suit every node. */
	uint64_t gpu_indexes = setup->duties.shares ? UINT64_MAX : step->gpu_indexes;
	struct offer offer = offer_make(&(struct offer_input){
		node->inventory, node->policy, node_overrides(node), step->gpus, gpu_indexes,
		session ? session->own_address : (struct address){ 0 }, .handshake = session });
	/* A later step may want it, under another profile than the job's agreement had. */
	bool wants_port =
		setup->duties.shares || settings_mention(node->policy->settings, FACT_MASTER_PORT);

	offer.net_plugins = node->net_plugins;
	offer.loaded_net_plugin = node->loaded_net_plugin;
	offer.rank_zero = setup->rank_zero;
	/* Under --het-group no node may know that it has rank 0, and the first then stands in. */
	if (wants_port && (offer.rank_zero || step->in_step.rank == 0))
		offer.master_port = find_master_port(&setup->options);
	return offer;
}

static struct outcome decide_alone(const struct setup *setup, const struct node *node)
{
	struct offer *offer = NEW(struct offer);

	*offer = make_offer(setup, node, NULL);

	struct decision decision = agreement_alone(offer);
	return (struct outcome){ decision.choices, .roles = decision.roles };
}

/* A healthy node's review is a few words, unless the user wants everything explained. */
static struct review review_to_send(const struct setup *setup, const struct node *node,
				    const struct choice *choice)
{
	struct variables variables = result_variables(setup, node, choice);
	struct node resolved = *node;

	/* Only where a trial has failed is the name looked up, and even then hardly waited for. */
	if (choice && choice->unreachable.n && node->master_host && !node->master_address.family)
		resolved.master_address = network_look_up(node->master_host, LOOKUP_PATIENCE_MS);

	struct review review = node_review(&resolved, choice, variables);
	review.contribution =
		script_contribution(setup, choice ? node->inventory : NULL, variables);
	findings_append(&review.findings, result_troubles(setup, node));
	if (setup->options.explain)
		return review;
	KEEP(variable, review.variables,
	     variable->overrides || (choice && variable_must_match(variable->name)));
	EACH(variable, review.variables)
		variable->source = variable->overrode = "";
	return review;
}

static struct outcome in_doubt(const struct setup *setup)
{
	struct outcome outcome = { .own_news = true };

	PUSH(outcome.findings, setup_trouble(setup, FINDING_ANSWER_IN_DOUBT,
					     "the agreement broke off just before its end"));
	return outcome;
}

static struct outcome without_coordinator(const struct setup *setup, enum session_state state)
{
	static const char *const see_srun = "see whether it was killed or stopped where srun runs";
	const struct finding reasons[] = {
		[SESSION_UNANNOUNCED] = { .fact = "srun started no coordinator" },
		[SESSION_NO_PORT] = { .fact = "srun's ports are nearly used up, and snccl leaves the rest to the job",
				      .remedy = "widen SrunPortRange, or run fewer steps at once" },
		[SESSION_UNREACHABLE] = { .fact = "srun's coordinator cannot be reached" },
		[SESSION_LOST] = { .fact = "srun's coordinator went away", .remedy = see_srun },
		[SESSION_LATE] = { .fact = "srun's coordinator did not answer in time",
				   .remedy = see_srun },
	};
	struct outcome outcome = { 0 };

	if (state == SESSION_OTHER_VERSION)
		return (struct outcome){ .coordinated = true,
					 .fail = setup->step.options.strict ||
						 setup->policy.fail.has[FINDING_VERSION_MISMATCH] };

	struct finding finding = setup_trouble(setup, FINDING_NO_COORDINATOR, reasons[state].fact);
	finding.remedy = reasons[state].remedy;
	/* The others will fail for this node's silence. */
	if (state == SESSION_UNREACHABLE && setup->policy.fail.has[FINDING_NODE_SILENT])
		finding.severity = SEVERITY_ERROR;
	PUSH(outcome.findings, finding);
	return outcome;
}

/* Sends the offer, and answers questions until the coordinator says something else. */
static bool put_forward(const struct setup *setup, const struct node *node, struct session *session,
			struct packet *reply)
{
	struct packet *packet = NEW(struct packet);

	*packet = (struct packet){ .type = PACKET_OFFER, .options = setup->options };
	packet->options.abstain = result_troubles(setup, node).n;
	if (session->state == SESSION_OPEN && !packet->options.abstain) {
		packet->offer = make_offer(setup, node, session);
		session->trials = trials_open(node, &packet->offer);
	}
	packet->review = review_to_send(setup, node, NULL);
	session_send(session, *packet);

	bool heard = session_receive(session, reply);
	if (session->trials)
		trials_close(session->trials);
	else
		verbs_close_devices(node->inventory);
	session->trials = NULL;
	return heard;
}

static struct outcome agree(const struct setup *setup, const struct node *node,
			    struct session *session)
{
	struct choice *choice = NULL;
	struct packet packet;
	bool heard = put_forward(setup, node, session, &packet);

	if (heard && packet.type == PACKET_CHOICE && !result_troubles(setup, node).n &&
	    node_has(node, &packet.choice)) {
		struct outcome doubt = in_doubt(setup);
		struct result meanwhile = result_make(setup, node, &doubt);

		choice = NEW(struct choice);
		*choice = packet.choice;
		if (setup->sets)
			result_leave(&meanwhile);
		session_send(session,
			     (struct packet){ PACKET_REVIEW,
					      .review = review_to_send(setup, node, choice) });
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
	return choice ? in_doubt(setup) : without_coordinator(setup, session->state);
}

struct outcome choose(const struct setup *setup, const struct node *node, struct session *session)
{
	struct findings troubles = result_troubles(setup, node);

	/* Nodes that agree must also meet to say that they cannot. */
	if (setup->source == FROM_STEP)
		return agree(setup, node, session);
	if (setup->source == FROM_NOWHERE || troubles.n)
		return (struct outcome){ .own_news = findings_fatal(troubles) };

	struct outcome alone = node->inventory ? decide_alone(setup, node) : (struct outcome){ 0 };
	return setup->source == FROM_NODE ? alone : inherit(setup, node, &alone);
}

struct findings choose_nothing(const struct setup *setup, const struct node *node, bool agreed)
{
	struct review review = node_review(node, NULL, node_variables(node, NULL));
	struct findings findings = siblings_meet(&setup->options, text_split(node->name, " "),
						 (struct reviews){ { &review, 1 } }, PORTS_OF_NCCL);

	if (!agreed)
		findings_append(&findings, unagreed_faults(decide_alone(setup, node).roles));
	return findings_judged(findings, NULL, &setup->policy.quiet);
}
