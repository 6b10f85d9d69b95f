// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which kind of port the rails are. It follows from the hardware that is present, up or down, so
 * that a fault never promotes a storage port.
 */
#include <string.h>
#include <sys/param.h>

#include "decide/rails/rails.h"
#include "util/node_counter.h"

struct kind {
	enum link_layer link_layer;
	const char *driver;
	int rate;
	int64_t bandwidth;
};

struct kinds {
	VEC(struct kind);
};

/* What a port's matches on all nodes say about it. */
struct matches {
	int top_rate;
	size_t with_link;
	size_t of_best_kind;
	size_t at_own_rate; /* that of their own nodes' rails, among those not of the best kind */
	size_t below_own_rate;
	size_t present;
	size_t unrouted;
	size_t addressed;
	bool beside_step_gpu;
	bool kept;
	bool passed_over; /* by a node that has better ports */
	bool connects;	  /* some match has an address that leads to another node, or needs none */
};

struct survey {
	struct node_counter groups;
	VEC(struct matches) matches;
};

static struct matches *matches_of(struct survey *survey, const struct rail_port *port)
{
	return &survey->matches.at[port->group];
}

static size_t group_of(struct survey *survey, const struct rail_port *port)
{
	struct {
		int rail;
		int link_layer;
		char driver[32];
	} key = { .rail = port->rail, .link_layer = (int)port->offered->link_layer };

	strncpy(key.driver, port->offered->driver, sizeof(key.driver) - 1);

	size_t group = counter_add(&survey->groups, port, &key, sizeof(key));
	if (group == survey->matches.n)
		PUSH(survey->matches, (struct matches){ 0 });
	return group;
}

static bool connects(const struct rail_port *port)
{
	if (port->fault == FAULT_NO_ROUTE || port->fault == FAULT_NO_ADDRESS ||
	    port->fault == FAULT_BELOW_MIN_RATE || port->fault == FAULT_NO_PKEY)
		return false;
	return port->offered->rate || port->fault == FAULT_NONE;
}

/*
 * Between two nodes, a good port leads nowhere once its match has lost its address or its card.
 * That is a broken rail, to be reported, and not a port that is cabled elsewhere.
 */
static bool lost_its_match(const struct rail_table *rails, const struct matches *matches)
{
	return rails->nodes.n == 2 && matches->addressed == 1 && matches->unrouted == 1;
}

static bool same_hardware(const struct kind *kind, const struct offered_port *port)
{
	return kind->link_layer == port->link_layer && text_equal(kind->driver, port->driver);
}

static bool of_kind(const struct kind *kind, const struct offered_port *port)
{
	return same_hardware(kind, port) && kind->rate == port->rate;
}

static void add_bandwidth(struct kinds *kinds, const struct offered_port *port, int rate)
{
	EACH(kind, *kinds)
		if (same_hardware(kind, port) && kind->rate == rate) {
			kind->bandwidth += rate;
			return;
		}
	PUSH(*kinds, (struct kind){ port->link_layer, port->driver, rate, rate });
}

static int best_first(const void *left, const void *right)
{
	const struct kind *a = left;
	const struct kind *b = right;
	int order = ORDER(b->bandwidth, a->bandwidth);

	if (!order)
		order = ORDER(b->rate, a->rate);
	if (!order)
		order = ORDER(a->link_layer, b->link_layer);
	return order ? order : strcmp(a->driver, b->driver);
}

/* PCI order is too weak a match to overrule a rate that a port really has. */
static int nominal_rate(const struct rail_table *rails, struct survey *survey,
			const struct rail_port *port)
{
	if (rails->matched_by == MATCHED_BY_PCI_ORDER && port->offered->rate)
		return port->offered->rate;
	return matches_of(survey, port)->top_rate;
}

static struct kinds rank_kinds(const struct rail_table *rails, struct survey *survey)
{
	struct kinds kinds = { 0 };

	EACH(node, rails->nodes)
		EACH(port, node->ports)
			if (matches_of(survey, port)->connects)
				add_bandwidth(&kinds, port->offered,
					      nominal_rate(rails, survey, port));
	SORT(kinds, best_first);
	return kinds;
}

/* A port that is down or slower is a rail if its match is; a faster one if most matches are. */
static bool is_rail(const struct rail_table *rails, struct survey *survey, const struct kind *best,
		    const struct rail_port *port)
{
	const struct matches *matches = matches_of(survey, port);

	if (!same_hardware(best, port->offered) || !matches->connects)
		return false;
	if (rails->matched_by == MATCHED_BY_PCI_ORDER && port->offered->rate)
		return of_kind(best, port->offered);
	return matches->top_rate == best->rate || matches->of_best_kind * 2 > matches->with_link;
}

/* The ports of one node that have a link, speak the step's fabric and are no other's storage. */
static bool may_stand_in(const struct rail_table *rails, struct survey *survey,
			 const struct rail_port *port)
{
	const struct matches *matches = matches_of(survey, port);

	return port->offered->link_layer == rails->link_layer && matches->connects &&
	       (rails->matched_by == MATCHED_BY_PCI_ORDER ? port->offered->rate > 0 :
							    !matches->passed_over);
}

/*
 * PCI order cannot tell what a node of another model has in each place. Its own best replaces what
 * the order gave it if that carries as much, and is either faster or replaces only dead ports.
 */
static bool outweighs_kept(const struct kind *own, const struct rail_node *node)
{
	int64_t bandwidth = 0;

	EACH(port, node->ports) {
		if (port->kept && port->offered->rate >= own->rate)
			return false;
		if (port->kept)
			bandwidth += port->offered->rate ? port->offered->rate : own->rate;
	}
	return own->bandwidth >= bandwidth;
}

/* A node left with none is of another model, and keeps its own best. */
static void keep_own_best(const struct rail_table *rails, struct survey *survey,
			  struct rail_node *node)
{
	bool by_order = rails->matched_by == MATCHED_BY_PCI_ORDER;
	struct kinds own = { 0 };

	if (kept_ports(node) && !by_order)
		return;
	EACH(port, node->ports)
		if (may_stand_in(rails, survey, port))
			add_bandwidth(&own, port->offered, nominal_rate(rails, survey, port));
	SORT(own, best_first);
	if (!own.n || !outweighs_kept(own.at, node))
		return;
	EACH(port, node->ports)
		port->kept = same_hardware(own.at, port->offered) &&
			     may_stand_in(rails, survey, port) &&
			     nominal_rate(rails, survey, port) == own.at->rate;
}

static void survey_port(struct survey *survey, struct rail_port *port)
{
	port->group = group_of(survey, port);

	struct matches *matches = matches_of(survey, port);

	matches->top_rate = MAX(matches->top_rate, port->offered->rate);
	matches->present++;
	matches->unrouted += port->fault == FAULT_NO_ROUTE;
	matches->with_link += port->offered->rate > 0;
	matches->addressed += port->offered->gids.n > 0;
	matches->beside_step_gpu |= port->offered->beside_step_gpu;
	matches->connects |= connects(port);
}

static void keep_kind(const struct rail_table *rails, struct survey *survey,
		      const struct kind *best, struct rail_node *node)
{
	int own_rate = 0;

	EACH(port, node->ports) {
		port->kept = is_rail(rails, survey, best, port);
		if (port->kept)
			own_rate = MAX(own_rate, port->offered->rate);
	}
	EACH(port, node->ports) {
		struct matches *matches = matches_of(survey, port);
		int rate = port->offered->rate;

		if (port->kept || !rate || !same_hardware(best, port->offered))
			continue;
		matches->at_own_rate += rate == own_rate;
		matches->below_own_rate += rate < own_rate;
	}
}

/*
 * Where models differ in rate, a rail's top rate changes with a dead port or a replaced card. It is
 * still a rail if it is like the other rails on half the nodes that have it, and slower on none.
 */
static void keep_like_own_rails(const struct rail_table *rails, struct survey *survey,
				struct rail_node *node)
{
	if (rails->matched_by != MATCHED_BY_PCI_ORDER)
		EACH(port, node->ports) {
			const struct matches *matches = matches_of(survey, port);

			port->kept |= matches->connects && matches->at_own_rate &&
				      !matches->below_own_rate &&
				      matches->at_own_rate * 2 >= matches->with_link;
		}
	if (kept_ports(node))
		EACH(port, node->ports)
			matches_of(survey, port)->passed_over |= !port->kept;
}

bool keep_best_kind(struct rail_table *rails)
{
	struct survey survey = { 0 };
	bool left_out = false;

	EACH(node, rails->nodes)
		EACH(port, node->ports)
			survey_port(&survey, port);
	EACH(matches, survey.matches)
		matches->connects |= lost_its_match(rails, matches) && matches->present == 2;

	struct kinds kinds = rank_kinds(rails, &survey);
	if (!kinds.n)
		return false; /* nothing works anywhere, and the ports stay to say why */
	rails->link_layer = kinds.at->link_layer;
	/* A port with no match at all has no say in the kind, but beside a GPU it is missed. */
	EACH(matches, survey.matches)
		matches->connects |= lost_its_match(rails, matches) && matches->beside_step_gpu;
	EACH(node, rails->nodes)
		EACH(port, node->ports)
			matches_of(&survey, port)->of_best_kind += of_kind(kinds.at, port->offered);
	EACH(node, rails->nodes)
		keep_kind(rails, &survey, kinds.at, node);
	EACH(node, rails->nodes)
		keep_like_own_rails(rails, &survey, node);
	EACH(node, rails->nodes) {
		keep_own_best(rails, &survey, node);
		EACH(port, node->ports)
			matches_of(&survey, port)->kept |= port->kept;
	}
	EACH(node, rails->nodes) {
		KEEP(port, node->ports,
		     port->kept || (!port->offered->rate && matches_of(&survey, port)->kept));
		left_out |= node->ports.n < node->offer->ports.n;
		EACH(port, node->ports)
			port->kept = false;
	}
	return left_out;
}

/* A ring runs at the pace of its slowest rail. Returns the pace that carries the most. */
static int best_pace(const struct rail_node *node)
{
	int64_t most = 0;
	int pace = 0;

	EACH(port, node->ports) {
		int rate = port->offered->rate;
		int64_t carried = 0;

		EACH(other, node->ports)
			carried += port_works(other) && other->offered->rate >= rate ? rate : 0;
		if (carried > most || (carried && carried == most && rate > pace)) {
			most = carried;
			pace = rate;
		}
	}
	return pace;
}

void mark_slow_ports(struct rail_table *rails)
{
	EACH(node, rails->nodes) {
		int pace = best_pace(node);

		EACH(port, node->ports)
			if (port_works(port) && port->offered->rate < pace)
				port->fault = FAULT_SLOW;
	}
}
