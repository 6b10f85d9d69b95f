// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's way of searching routing rules and tables. A step asks the kernel itself, through
 * probe/route.c; this gives "snccl plan" the same answers from a saved copy.
 */
#include "tools/inventory/inventory.h"

struct packet_flow {
	struct address to;
	struct address from; /* may be none */
	const char *oif;     /* may be NULL */
};

static bool selects(struct address selector, struct address address)
{
	return !selector.prefix || address_within(address, selector);
}

static bool rule_matches(const struct routing_rule *rule, const struct packet_flow *flow)
{
	bool selected = selects(rule->from, flow->from) && selects(rule->to, flow->to) &&
			(!*rule->oif || text_equal(rule->oif, flow->oif));

	return rule->from.family == flow->to.family && selected != rule->inverted;
}

static bool may_leave_by(const struct route_entry *route, const char *oif)
{
	return !oif || strings_have(route->exits, oif);
}

/*
 * IPv4 passes over the routes of other interfaces, but not those that have no interface. IPv6
 * passes over both, unless it has a source address, and then the interface only breaks a tie.
 */
static bool route_matches(const struct route_entry *route, const struct packet_flow *flow)
{
	if (!address_within(flow->to, route->to) || !selects(route->from, flow->from))
		return false;
	if (flow->to.family == 4)
		return !route->exits.n || may_leave_by(route, flow->oif);
	return flow->from.family || may_leave_by(route, flow->oif);
}

static bool is_better(const struct route_entry *a, const struct route_entry *b, const char *oif)
{
	if (a->to.prefix != b->to.prefix)
		return a->to.prefix > b->to.prefix;
	if (a->from.prefix != b->from.prefix)
		return a->from.prefix > b->from.prefix;
	if (a->metric != b->metric)
		return a->metric < b->metric;
	return a->to.family == 6 && may_leave_by(a, oif) && !may_leave_by(b, oif);
}

static const struct route_entry *search_table(const struct routing *routing, uint32_t table,
					      const struct packet_flow *flow)
{
	const struct route_entry *best = NULL;

	EACH(route, routing->routes)
		if (route->table == table && route_matches(route, flow) &&
		    (!best || is_better(route, best, flow->oif)))
			best = route;
	return best;
}

static const struct route_entry *look_up(const struct routing *routing, struct packet_flow flow)
{
	static const struct route_entry none = { .type = ROUTE_DROP };
	uint32_t resume_at = 0;

	EACH(rule, routing->rules) {
		if (rule->priority < resume_at || !rule_matches(rule, &flow))
			continue;
		if (rule->action == RULE_DROP)
			break;
		if (rule->action == RULE_GOTO) {
			resume_at = rule->target;
			continue;
		}

		const struct route_entry *route = search_table(routing, rule->target, &flow);
		/* A route that drops the packet ends the search before it can be suppressed. */
		if (route && route->type != ROUTE_THROW &&
		    (route->type == ROUTE_DROP || route->to.prefix >= rule->shortest_prefix))
			return route;
	}
	return &none;
}

struct strings routing_exits(const struct routing *routing, struct address to)
{
	const struct route_entry *route = look_up(routing, (struct packet_flow){ .to = to });
	struct strings exits = { 0 };

	if (route->type == ROUTE_LOCAL)
		PUSH(exits, "lo");
	return route->type == ROUTE_UNICAST ? route->exits : exits;
}

bool routing_through(const struct routing *routing, const char *interface, struct address from,
		     struct address to)
{
	if (from.family != to.family)
		return false;

	const struct route_entry *route =
		look_up(routing, (struct packet_flow){ to, from, interface });
	if (to.family == 6 && route->type == ROUTE_UNICAST && !may_leave_by(route, interface))
		route = look_up(routing, (struct packet_flow){ .to = to, .oif = interface });
	return route->type == ROUTE_UNICAST && may_leave_by(route, interface);
}

const char *routing_gap_text(enum routing_gap gap)
{
	if (gap == ROUTING_TOO_LARGE)
		return fmt("the node has more than the limit of %d routes or %d rules", MOST_ROUTES,
			   MOST_RULES);
	return "the kernel did not give the routes in time";
}
