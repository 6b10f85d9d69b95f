// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/checkup.h"

const char *figure(double value)
{
	return fmt("%.*f",
		   value >= 99.95  ? 0 :
		   value >= 0.995  ? 1 :
		   value >= 0.0995 ? 2 :
				     3,
		   value);
}

/* NCCL pairs ports by their place in each node's list, so only alike lists can be paired. */
static const char *shape_of(const struct usage *usage)
{
	size_t ports = 0;

	EACH(endpoint, usage->endpoints)
		ports += endpoint->rdma;
	if (ports)
		return fmt("RDMA over %s", text_counted(ports, "port"));
	return fmt("IP over %s", text_counted(usage->endpoints.n, "interface"));
}

bool checkup_takes_part(const struct checkup *checkup, size_t node)
{
	const struct participant *member = &checkup->members.at[node];
	struct endpoints own = member->hello.usage.endpoints;

	return !member->lost && own.n && own.n == checkup->usual.endpoints.n &&
	       own.at[0].rdma == checkup->usual.endpoints.at[0].rdma;
}

static void find_usual_shape(struct checkup *checkup)
{
	struct strings shapes = { 0 };
	size_t count;

	EACH(member, checkup->members)
		if (!member->lost)
			PUSH(shapes, shape_of(&member->hello.usage));

	const char *usual = strings_commonest(shapes, &count);
	EACH(member, checkup->members) {
		if (member->lost)
			continue;

		const char *shape = shape_of(&member->hello.usage);
		if (!text_equal(shape, usual))
			REMARK(checkup, "ports-differ", GRAVITY_PROBLEM, one_string(member->name),
			       fmt("NCCL would use %s, and on others %s", shape, usual),
			       "compare \"snccl show\" and NCCL's variables on them",
			       .blames = count * 2 > shapes.n);
		else if (!checkup->usual.endpoints.n)
			checkup->usual = member->hello.usage;
	}
}

static struct endpoint usual_endpoint(struct checkup *checkup, size_t rail)
{
	struct survey *survey = &checkup->survey;
	struct endpoint usual = checkup->usual.endpoints.at[rail];
	struct strings names = { 0 };
	struct strings rates = { 0 };
	size_t count;

	for (size_t node = 0; node < survey->nodes; node++) {
		if (!checkup_takes_part(checkup, node))
			continue;

		const struct participant *member = &checkup->members.at[node];
		const struct endpoint *end = &member->hello.usage.endpoints.at[rail];
		PUSH(names, end->name);
		PUSH(rates, fmt("%d", end->mbps));
		survey->usable[node * checkup->usual.endpoints.n + rail] = !end->error;
		if (end->error)
			REMARK(checkup, "port-unusable", GRAVITY_PROBLEM, one_string(member->name),
			       fmt("%s %s", end->name, end->error),
			       "look at the host checks and at NCCL's variables", .blames = true);
	}
	usual.name = strings_commonest(names, &count);
	usual.mbps = (int)strtol(strings_commonest(rates, &count), NULL, 10);
	return usual;
}

void checkup_prepare(struct checkup *checkup)
{
	struct survey *survey = &checkup->survey;
	struct endpoints usual = { 0 };

	find_usual_shape(checkup);
	survey->nodes = checkup->members.n;
	survey->usable = NEW_N(bool, survey->nodes * checkup->usual.endpoints.n);
	for (size_t rail = 0; rail < checkup->usual.endpoints.n; rail++) {
		struct endpoint end = usual_endpoint(checkup, rail);

		PUSH(usual, end);
		PUSH(survey->rails,
		     (struct survey_rail){ .crosses = end.rdma && !checkup->usual.isolated,
					   .data = end.data,
					   .steady = end.steady });
	}
	checkup->usual.endpoints = usual;
}

double checkup_line_gbps(const struct checkup *checkup)
{
	double gbps = 0;

	EACH(rail, checkup->usual.endpoints) {
		if (rail->data && (!rail->mbps || checkup->usual.external))
			return 0;
		gbps += rail->data ? rail->mbps / 1000.0 : 0;
	}
	return gbps;
}
