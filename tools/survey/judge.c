// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets a model's nodes agree, and names those that differ from the rest. */
#include "decide/compare.h"
#include "tools/survey/survey.h"

/* The launch and the host checks would say these again of a node that the comparison has named. */
#define REPEATS \
	"rail-dropped rail-slow rails-missing tcp-fallback mtu-mismatch roce-mtu port-state device-access firmware class-forced class-override driver-mismatch gpu-driver gpu-count gpu-count-mismatch"

static struct findings agree(struct model *model, struct members members, struct wire *wire)
{
	struct node *nodes = NEW_N(struct node, members.n);
	struct index names = { 0 };

	EACH(member, members)
		nodes[index_of_text(&names, (*member)->node.name)] = (*member)->node;

	struct decision decision = replay_agreement(nodes, members.n, wire);
	model->sound = members;
	EACH(roles, decision.roles) {
		size_t number = index_of_text(&names, roles->node);
		struct member *member = members.at[number];
		const struct inventory *inventory = member->node.inventory;

		member->choice = &decision.choices[number];
		member->ports = NEW_N(struct member_port, model->ports.n);
		for (size_t i = 0; i < inventory->ports.n; i++) {
			struct port_fate fate = port_fate(*roles, &inventory->ports.at[i]);

			member->ports[member->places[i]] =
				(struct member_port){ &inventory->ports.at[i], fate };
			model->tested |= fate.proven != EVIDENCE_UNKNOWN;
		}
	}
	return decision.findings;
}

/* How many of the model's rails at least this many nodes have. */
static size_t count_rails(const struct model *model, const size_t *present, size_t nodes)
{
	size_t count = 0;

	EACH(port, model->ports)
		count += port->role == ROLE_COMPUTE && present[port - model->ports.at] >= nodes;
	return count;
}

/* A port is a rail if half of the nodes have it, or if the rails make no full set without it. */
static void find_rails(struct model *model)
{
	size_t gpus = model_example(model)->gpus.n;
	size_t quorum = (model->members.n + 1) / 2;
	size_t *present = NEW_N(size_t, model->ports.n);
	size_t *linked = NEW_N(size_t, model->ports.n);

	model->rails.n = 0;
	for (size_t place = 0; place < model->ports.n; place++)
		EACH(member, model->members) {
			const struct member_port *own = &(*member)->ports[place];

			if (own->port && (!present[place]++ || *member == model->sound.at[0])) {
				model->ports.at[place].role = own->fate.role;
				model->ports.at[place].reason = own->fate.reason;
			}
			if (own->fate.port)
				model->ports.at[place].rate =
					MAX(model->ports.at[place].rate, own->fate.port->rate);
			linked[place] += own->port && own->port->state != PORT_DOWN;
		}

	/* The agreement tells rails that are down everywhere from those that were never cabled. */
	bool uncabled = !gpus || count_rails(model, linked, 1) >=
					 (size_t)model->sound.at[0]->choice->rails_present;
	for (size_t place = 0; place < model->ports.n && uncabled; place++)
		present[place] *= linked[place] > 0;
	if (!divides_evenly(count_rails(model, present, quorum), gpus) &&
	    divides_evenly(count_rails(model, present, 1), gpus))
		quorum = 1;
	EACH(port, model->ports) {
		size_t place = port - model->ports.at;

		if (port->role == ROLE_COMPUTE && present[place] >= quorum) {
			PUSH(model->rails, port->name);
		} else if (port->role == ROLE_COMPUTE) {
			port->role = ROLE_UNUSED;
			port->reason =
				present[place] ? "most nodes lack it" : "it has a link on no node";
		}
	}
}

static const char *rate_of(const struct member_port *own)
{
	int rate = own->fate.port ? own->fate.port->rate : own->port->rate;

	return rate ? fmt("%d Gb/s", rate) : "";
}

#define TRAITS 8
#define TRAITS_OF_ANY_PORT 3 /* the rest are compared on rails only */

/* What should be alike on all nodes. A value that is unknown is "". */
struct traits {
	struct trait {
		enum finding_code code;
		const char *name;
		const char *value;
	} at[TRAITS];
};

static struct traits traits_of(const struct member_port *own)
{
	const struct port *port = own->port;
	struct strings pkeys = { 0 };
	struct strings gids = { 0 };

	EACH(key, port->pkeys)
		PUSH(pkeys, fmt("0x%04x", *key));
	EACH(gid, port->gids)
		if (gid->version == 2 && address_routable(gid->address))
			PUSH(gids, fmt("IPv%d at index %d", gid->address.family, gid->index));
	return (struct traits){ {
		{ FINDING_RAIL_SLOW, "the rate is", rate_of(own) },
		{ FINDING_FIRMWARE, "the firmware is", port->firmware },
		{ FINDING_RDMA_DRIVER, "the driver is", port->driver },
		{ FINDING_PORT_DIFFERS, "it is",
		  own->fate.role == ROLE_COMPUTE ? "a rail" :
						   fmt("no rail (%s)", own->fate.reason) },
		{ FINDING_MTU_MISMATCH, "the RDMA MTU is", port->mtu ? fmt("%d", port->mtu) : "" },
		{ FINDING_CLASS_OVERRIDE, "the class forced in sysfs is",
		  port->forced_class == NO_CLASS ? "none" : fmt("%d", port->forced_class) },
		{ FINDING_PORT_DIFFERS, "the pkey table is", strings_join(pkeys, ",") },
		{ FINDING_PORT_DIFFERS, "the RoCE v2 GID is", strings_join(gids, " and ") },
	} };
}

/* NULL for a port that works, or would if the other nodes' did. */
static const char *trouble_of(const struct member_port *own, bool rail)
{
	if (!own->port)
		return "missing";
	if (!rail || !own->fate.fault || own->fate.fault == FAULT_NO_PEER)
		return own->port->state == PORT_DOWN ? "down" : NULL;

	const char *words = fault_words(own->fate.fault);
	if (own->fate.fault == FAULT_SLOW)
		words = fmt("%s, at %s", words, rate_of(own));
	return text_after(words, "is ") ? text_after(words, "is ") : words;
}

static void note(struct member *member, const struct model *model, size_t place,
		 enum finding_code code, const char *fact)
{
	const struct port *own = member->ports[place].port;
	const char *name =
		own ? port_short_name(own->device, own->number) : model->ports.at[place].name;

	fold_devices(&member->oddities,
		     (struct finding){ code, .fact = fact, .devices = one_string(name) });
}

/* A rail should be up. Any other port should be as on most nodes. */
static void compare_state(const struct model *model, size_t place)
{
	bool rail = model->ports.at[place].role == ROLE_COMPUTE;
	struct strings states = { 0 };
	size_t count;

	EACH(member, model->members)
		PUSH(states, trouble_of(&(*member)->ports[place], rail) ?: "up");

	const char *usual = rail ? "up" : strings_commonest(states, &count);
	EACH(member, model->members) {
		const char *state = states.at[member - model->members.at];

		if (!text_equal(state, usual))
			note(*member, model, place,
			     (*member)->ports[place].fate.fault == FAULT_DEAD ? FINDING_RAIL_DEAD :
										FINDING_PORT_STATE,
			     rail ? state : fmt("%s, not %s as on most nodes", state, usual));
	}
}

/* The last argument is room for the traits of each member. */
static void compare_traits(const struct model *model, size_t place, struct traits *all)
{
	bool rail = model->ports.at[place].role == ROLE_COMPUTE;
	struct strings known = { { NEW_N(const char *, model->members.n), 0 } };
	struct members working = { 0 };
	size_t count;

	EACH(member, model->members)
		if (!trouble_of(&(*member)->ports[place], rail)) {
			all[working.n] = traits_of(&(*member)->ports[place]);
			PUSH(working, *member);
		}
	for (size_t number = 0; number < (rail ? TRAITS : TRAITS_OF_ANY_PORT); number++) {
		known.n = 0;
		for (size_t i = 0; i < working.n; i++)
			if (*all[i].at[number].value)
				known.at[known.n++] = all[i].at[number].value;

		const char *usual = strings_commonest(known, &count);
		for (size_t i = 0; i < working.n; i++) {
			struct trait trait = all[i].at[number];

			if (*trait.value && !text_equal(trait.value, usual))
				note(working.at[i], model, place, trait.code,
				     fmt("%s %s, not %s", trait.name, trait.value, usual));
		}
	}
}

static void compare(struct model *model)
{
	struct traits *room = NEW_N(struct traits, model->members.n);
	struct findings *odd = &model->said.findings;
	struct votes counts = { 0 };
	struct votes drivers = { 0 };

	for (size_t place = 0; place < model->ports.n; place++) {
		compare_state(model, place);
		compare_traits(model, place, room);
	}
	EACH(member, model->members) {
		const struct inventory *inventory = (*member)->node.inventory;

		EACH(finding, (*member)->oddities)
			FIND(odd, finding->code, inventory->node,
			     fmt("%s: %s", port_list(finding->devices), finding->fact));
		PUSH(counts, (struct vote){ inventory->node, fmt("%zu", inventory->gpus.n) });
		if (*inventory->gpu_driver)
			PUSH(drivers, (struct vote){ inventory->node, inventory->gpu_driver });
	}
	report_minority(counts, "the number of GPUs", FINDING_GPU_COUNT, NULL, odd);
	report_minority(drivers, "the GPU driver", FINDING_GPU_DRIVER, NULL, odd);
	EACH(finding, *odd)
		finding->severity = SEVERITY_ERROR;
}

/* A warning makes a node odd if most of the model's nodes draw none of its kind. */
static void add_the_rest(struct model *model, struct findings launch)
{
	struct finding_set repeats = finding_set_of(text_split(REPEATS, " "));
	struct check_result hosts = { .findings = launch };
	size_t counts[FINDING_COUNT] = { 0 };
	struct index named = { 0 };

	EACH(finding, model->said.findings)
		index_of_text(&named, finding->node);

	size_t odd = named.keys.n;
	EACH(member, model->members)
		PUSH(hosts.peers, (struct check_peer){ (*member)->node.name,
						       .hello.checks = (*member)->checks });
	check_judge_hosts(&hosts);
	findings_append(&hosts.findings, hosts.blamed);
	KEEP(finding, hosts.findings,
	     finding->severity >= SEVERITY_WARNING &&
		     !(repeats.has[finding->code] && finding->node &&
		       index_of_text(&named, finding->node) < odd));
	EACH(finding, hosts.findings)
		counts[finding->code]++;
	EACH(finding, hosts.findings)
		if (finding->node && counts[finding->code] * 2 <= model->sound.n)
			finding->severity = SEVERITY_ERROR;
	findings_append(&model->said.findings, hosts.findings);
}

/* Those with the fewest rails that are out or extra. */
static struct members soundest(const struct model *model)
{
	struct members members = { 0 };
	size_t fewest = SIZE_MAX;

	EACH(member, model->members) {
		size_t faults = 0;

		EACH(port, model->ports) {
			const struct member_port *own = &(*member)->ports[port - model->ports.at];

			faults += port->role == ROLE_COMPUTE ?
					  !!trouble_of(own, true) :
					  own->fate.role == ROLE_COMPUTE && !own->fate.fault;
		}
		if (faults < fewest)
			members.n = 0;
		if (faults <= fewest)
			PUSH(members, *member);
		fewest = MIN(fewest, faults);
	}
	return members;
}

/* A few broken nodes can leave an agreement without rails to test, so the others agree again. */
static void judge(struct model *model, struct wire *wire)
{
	struct findings launch = agree(model, model->members, wire);

	find_rails(model);

	struct members sound = soundest(model);
	if (sound.n < model->members.n) {
		launch = agree(model, sound, wire);
		find_rails(model);
	}
	compare(model);
	add_the_rest(model, launch);
}

/* A survey is of whole nodes, whichever GPUs its step had. */
struct member *survey_add(struct site_survey *survey, struct inventory *inventory)
{
	struct member *member = NEW(struct member);

	inventory->step_gpus.n = 0;
	member->node = replay_node(inventory, NULL);
	PUSH(survey->members, member);
	return member;
}

bool survey_run(struct site_survey *survey, struct wire *wire, const char **error)
{
	EACH(member, survey->members) {
		struct policy *policy = NEW(struct policy);

		survey->query.node = (*member)->node.name;
		if (!local_policy(survey->site, survey->query, policy, error))
			return false;
		(*member)->node.policy = policy;
	}
	survey_find_models(survey);
	EACH(model, survey->models) {
		judge(model, wire);
		survey_foretell(model);
	}
	return true;
}
