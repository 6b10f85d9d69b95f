// SPDX-License-Identifier: GPL-2.0-or-later
/* What enabling snccl would change on a model's nodes, and what no survey can know. */
#include "tools/survey/survey.h"

static void change(struct model *model, const struct member *member, const char *fact)
{
	FIND(&model->said.findings, FINDING_WOULD_CHANGE, member ? member->node.name : NULL, fact,
	     .severity = SEVERITY_NOTE);
}

static void compare_with_nccl(struct model *model, const struct member *member)
{
	const struct inventory *inventory = member->node.inventory;
	struct nccl_usage alone = nccl_usage(inventory, (struct variables){ 0 });
	const char *before = alone.bootstrap.interface ? alone.bootstrap.interface->name : "none";
	const char *after =
		member->choice->interfaces.n ? member->choice->interfaces.at[0] : before;
	struct strings strays = { 0 };

	EACH(used, alone.ports)
		if (member->ports[member->places[used->port - inventory->ports.at]].fate.role !=
		    ROLE_COMPUTE)
			PUSH(strays, port_short_name(used->port->device, used->port->number));
	if (strays.n)
		change(model, member,
		       fmt("snccl would leave out %s, which NCCL by itself uses",
			   port_list(strays)));
	if (!text_equal(before, after))
		change(model, member,
		       fmt("snccl would take the interface %s, where NCCL by itself takes %s",
			   after, before));
}

/* RoCE's class cannot be detected. */
static void ask_for_dscp(struct model *model)
{
	struct strings classes = { 0 };
	size_t count;

	EACH(member, model->members)
		EACH(port, model->ports) {
			const struct port *own = (*member)->ports[port - model->ports.at].port;

			if (own && port->role == ROLE_COMPUTE && own->link_layer == LINK_ROCE)
				PUSH(classes, fmt("%d", own->forced_class));
		}
	if (classes.n * 2 <= model->members.n * model->rails.n)
		return;

	int class = (int)strtol(strings_commonest(classes, &count), NULL, 10);
	model->suggested_dscp = class == NO_CLASS ? 0 : class / 4;
	FIND(&model->said.findings, FINDING_DSCP_UNKNOWN, .severity = SEVERITY_UNKNOWN,
	     .fact = fmt("which DSCP the switches keep lossless; %s",
			 class == NO_CLASS ?
				 "the cards force no class" :
				 fmt("the cards force class %d, which suggests dscp = %d", class,
				     class / 4)));
}

void survey_foretell(struct model *model)
{
	const struct member *first = model->sound.at[0];
	const char *adapter = model_example(model)->external_fabric;
	struct variables variables = node_variables(&first->node, first->choice);
	size_t said = model->said.findings.n;
	struct strings others = { 0 };

	if (!model_example(model)->gpus.n)
		return;
	EACH(member, model->sound)
		compare_with_nccl(model, *member);
	if (model->said.findings.n == said && first->choice->transport != TRANSPORT_FORCED_TCP)
		change(model, NULL,
		       "none to the ports or the interface: NCCL by itself takes the same");
	EACH(variable, variables)
		if (variable_is_exported(variable) && !text_equal(variable->name, "NCCL_IB_HCA") &&
		    !text_equal(variable->name, "NCCL_SOCKET_IFNAME"))
			PUSH(others, fmt("%s=%s", variable->name, variable_whole(variable)));
	if (others.n)
		change(model, NULL, fmt("snccl would set %s", strings_join(others, " ")));

	if (!variable_value(variables, "NCCL_IB_TC") ||
	    variable_is_detected(variables, "NCCL_IB_TC"))
		ask_for_dscp(model);
	if (*adapter && !model->rails.n)
		FIND(&model->said.findings, FINDING_NOT_TESTED, .severity = SEVERITY_UNKNOWN,
		     .fact = "whether the net plugin works, which carries the data here",
		     .remedy = fmt("the profile %s has its usual settings", adapter));
	if (model->rails.n && !model->tested)
		FIND(&model->said.findings, FINDING_NOT_TESTED, .severity = SEVERITY_UNKNOWN,
		     .fact = "whether a rail is dead, as none has carried traffic",
		     .remedy = "snccl check sends some");
}
