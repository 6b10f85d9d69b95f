// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines the nodes' endpoints up into rails, as NCCL would pair them. */
#include "tools/check/check.h"

static const char *shape_of(const struct usage *usage)
{
	size_t ports = 0;

	EACH(endpoint, usage->endpoints)
		ports += endpoint->rdma;
	if (ports)
		return fmt("RDMA over %s", text_counted(ports, "port"));
	return fmt("IP over %s", text_counted(usage->endpoints.n, "interface"));
}

const struct endpoint *check_endpoint(const struct check_result *result, size_t node, size_t rail)
{
	EACH(end, result->peers.at[node].hello.usage.endpoints)
		if (result->peers.at[node].takes_part && end->rail == rail)
			return end;
	return NULL;
}

/* Only nodes with as many ports as each other can be paired. */
static void find_usual_shape(struct check_result *result)
{
	struct strings shapes = { 0 };
	size_t count;

	EACH(peer, result->peers)
		if (!peer->lost)
			PUSH(shapes, shape_of(&peer->hello.usage));

	const char *usual = strings_commonest(shapes, &count);
	EACH(peer, result->peers) {
		const char *shape = shape_of(&peer->hello.usage);

		peer->takes_part = !peer->lost && text_equal(shape, usual);
		if (!peer->lost && !peer->takes_part)
			FIND(check_list(result, count * 2 > shapes.n), FINDING_PORTS_DIFFER,
			     peer->name, fmt("NCCL would use %s, and on others %s", shape, usual),
			     .severity = SEVERITY_ERROR);
		if (peer->takes_part && !result->usual.endpoints.n)
			result->usual = peer->hello.usage;
	}
}

static const char *subnet_of(const struct endpoint *end, int prefix)
{
	struct address address = end->address;

	if (!prefix || !end->rdma || !address.family)
		return end->rdma ? "port" : "interface";
	address.prefix = address.family == 4 ? prefix : 64;
	return address_cidr(address_subnet(address));
}

/*
 * A rail is the nth port of every node, or with a prefix the nth in one subnet. The ports' rails
 * come before the interfaces'. Returns how many there are.
 */
static size_t number_rails(struct check_result *result, int prefix)
{
	struct index rails = { 0 };

	for (int rdma = 1; rdma >= 0; rdma--)
		EACH(peer, result->peers) {
			struct strings subnets = { 0 };

			EACH(end, peer->hello.usage.endpoints) {
				size_t nth = 0;

				if (!peer->takes_part || end->rdma != rdma)
					continue;
				PUSH(subnets, subnet_of(end, prefix));
				EACH(subnet, subnets)
					nth += text_equal(*subnet, *LAST(subnets));
				end->rail =
					index_of_text(&rails, fmt("%s %zu", *LAST(subnets), nth));
			}
		}
	return rails.keys.n;
}

/* Between nodes that share no subnet, as on routed rails, NCCL pairs ports by place after all. */
static bool subnets_join_all(const struct check_result *result)
{
	for (size_t node = 0; node < result->peers.n; node++) {
		bool joined = !result->peers.at[node].takes_part;

		EACH(end, result->usual.endpoints)
			joined |= end->rdma && check_endpoint(result, node, end->rail);
		if (!joined)
			return false;
	}
	return true;
}

/* What most nodes have on the rail. It marks the ports that can be tested too. */
static struct endpoint usual_endpoint(struct check_result *result, size_t rail, size_t rails)
{
	struct endpoint usual = { 0 };
	struct strings names = { 0 };
	struct strings rates = { 0 };
	size_t count;

	for (size_t node = 0; node < result->peers.n; node++) {
		const struct endpoint *end = check_endpoint(result, node, rail);

		if (!end)
			continue;
		usual = *end;
		PUSH(names, end->name);
		PUSH(rates, fmt("%d", end->mbps));
		result->usable[node * rails + rail] = !end->error;
		if (end->error)
			FIND(&result->blamed, FINDING_PORT_UNUSABLE, result->peers.at[node].name,
			     fmt("%s %s", end->name, end->error), .severity = SEVERITY_ERROR);
	}
	usual.name = result->usual.subnet_prefix && usual.rdma && usual.address.family ?
			     subnet_of(&usual, result->usual.subnet_prefix) :
			     strings_commonest(names, &count);
	usual.mbps = (int)strtol(strings_commonest(rates, &count), NULL, 10);
	return usual;
}

void check_prepare(struct check_result *result)
{
	struct usage *usual = &result->usual;

	find_usual_shape(result);

	size_t rails = number_rails(result, usual->subnet_prefix);
	if (usual->subnet_prefix && (rails > MOST_RAILS || !subnets_join_all(result))) {
		usual->subnet_prefix = 0;
		rails = number_rails(result, 0);
	}
	result->usable = NEW_N(bool, result->peers.n *rails);
	for (size_t rail = 0; rail < rails; rail++)
		PUSH(result->rails, usual_endpoint(result, rail, rails));
}

double check_line_gbps(const struct check_result *result)
{
	double gbps = 0;

	EACH(rail, result->rails) {
		if (rail->data &&
		    (!rail->mbps || result->usual.external || result->usual.subnet_prefix))
			return 0;
		gbps += rail->data ? rail->mbps / 1000.0 : 0;
	}
	return gbps;
}
