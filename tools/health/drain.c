// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/health/drain.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "util/index.h"

#define REASON_PREFIX "snccl health: "
#define FACTS_IN_A_REASON 2

/* Nodes that fall sick together take turns: this far apart, and all within the longer time. */
#define TURN_MS 250
#define ALL_TURNS_MS 5000

#define NO_ROOM                                                                                  \
	"not drained: snccl has drained as many nodes as it may, so look for a cause that they " \
	"share, such as a switch"

const char *drain_reason(struct findings errors)
{
	struct strings facts = { 0 };

	EACH(error, errors)
		strings_add_once(&facts, error->fact);

	bool more = facts.n > FACTS_IN_A_REASON;
	facts.n = MIN(facts.n, FACTS_IN_A_REASON);
	return text_printable(fmt(REASON_PREFIX "%s%s [%s]", strings_join(facts, "; "),
				  more ? "; and more" : "", finding_kinds[errors.at->code].name));
}

static bool is_our_reason(const char *reason)
{
	const char *rest = reason ? text_after(reason, REASON_PREFIX) : NULL;
	const char *code = rest ? strrchr(rest, '[') : NULL;

	return code && code[strlen(code) - 1] == ']' &&
	       finding_by_name(text_slice(code + 1, strlen(code) - 2)) != FINDING_COUNT;
}

bool drain_is_ours(const struct slurm_node *node)
{
	return is_our_reason(node->reason) && strings_have(node->state, "drain");
}

/* Why the node is somebody else's to manage just now, or NULL. */
static const char *taken(const struct slurm_node *node)
{
	struct strings states = text_split("down fail future reboot* power*", " ");

	/* Slurm 24.11 keeps the reason of a drain that has been lifted. */
	if (!is_our_reason(node->reason) && (node->reason || strings_have(node->state, "drain")))
		return fmt("left alone: its reason is not snccl's (%s)",
			   node->reason ? node->reason : "none");
	EACH(state, node->state)
		if (strings_match(states, *state))
			return fmt("left alone: its state is %s", strings_join(node->state, "+"));
	return NULL;
}

/*
 * One fault on many nodes points to a switch, so a tenth of them may be drained for one reason.
 * For all reasons together it is a quarter, or two if that is no more than half. One always may.
 */
static bool room_in(struct slurm_nodes rows, const char *partition, const char *node,
		    const char *reason)
{
	struct index seen = { 0 };
	size_t others = 0;
	size_t alike = 0;

	EACH(row, rows) {
		size_t before = seen.keys.n;

		if ((partition && !text_equal(row->partition, partition)) ||
		    index_of_text(&seen, row->name) < before || text_equal(row->name, node) ||
		    !drain_is_ours(row))
			continue;
		others++;
		alike += text_equal(row->reason, reason);
	}

	size_t nodes = seen.keys.n;
	return !others ||
	       (alike < howmany(nodes, 10) && others < MIN(nodes / 2, MAX(2, nodes / 4)));
}

bool drain_has_room(struct slurm_nodes rows, const char *node, const char *reason)
{
	EACH(row, rows)
		if (text_equal(row->name, node) && !room_in(rows, row->partition, node, reason))
			return false;
	return room_in(rows, NULL, node, reason);
}

/* The node's own row, and those of the whole cluster if asked for. NULL on failure. */
static const struct slurm_node *look(const char *node, bool whole, struct slurm_nodes *rows,
				     const char **error)
{
	if (!slurm_list(whole ? NULL : node, rows, error))
		return NULL;
	EACH(row, *rows)
		if (text_equal(row->name, node))
			return row;
	failure(error, "sinfo does not list %s", node);
	return NULL;
}

/* Why the node may not be drained now, or NULL. It gives the time until the node's turn too. */
static const char *obstacle(const char *node, const char *reason, int *turn_ms)
{
	struct slurm_nodes rows;
	const char *error;
	const struct slurm_node *own = look(node, true, &rows, &error);

	if (!own)
		return fmt("not drained: %s", error);
	*turn_ms = (int)((size_t)(own - rows.at) * MIN(TURN_MS * rows.n, ALL_TURNS_MS) / rows.n);
	if (taken(own))
		return taken(own);
	return drain_has_room(rows, node, reason) ? NULL : NO_ROOM;
}

/*
 * Slurm has no lock, and HealthCheckProgram runs on all nodes at once. So a node counts again after
 * its drain, and takes that back if there are too many. Of those that stay drained, the last to
 * count saw all the others, so the limit holds however the nodes race.
 */
static const char *confirm(const char *node, const char *reason)
{
	struct slurm_nodes rows;
	const char *error;
	const struct slurm_node *own = look(node, true, &rows, &error);
	const char *why = own ? NO_ROOM : fmt("not drained: %s", error);

	if (own && taken(own))
		return taken(own);
	if (own && drain_has_room(rows, node, reason))
		return fmt("drained: %s", reason);
	return slurm_undrain(node, &error) ? why :
					     fmt("drained, perhaps past the limit: %s", error);
}

static const char *drain_within_limits(const char *node, const char *reason)
{
	int turn_ms = 0;
	const char *why = obstacle(node, reason, &turn_ms);
	const char *error;

	if (!why && turn_ms) {
		poll(NULL, 0, turn_ms);
		why = obstacle(node, reason, &turn_ms);
	}
	if (why)
		return why;
	return slurm_drain(node, reason, &error) ? confirm(node, reason) :
						   fmt("not drained: %s", error);
}

const char *drain_apply(const char *node, const char *reason)
{
	struct slurm_nodes rows;
	const char *error;
	const struct slurm_node *own = look(node, false, &rows, &error);

	if (!own)
		return fmt("not drained: %s", error);
	if (taken(own))
		return taken(own);
	if (!drain_is_ours(own))
		return drain_within_limits(node, reason);
	if (text_equal(own->reason, reason) || slurm_drain(node, reason, &error))
		return fmt("stays drained: %s", reason);
	return fmt("stays drained for its earlier reason: %s", error);
}

const char *drain_lift(const char *node)
{
	struct slurm_nodes rows;
	const char *error;
	const struct slurm_node *own = look(node, false, &rows, &error);

	if (own && taken(own))
		return taken(own);
	if (own && (!drain_is_ours(own) || slurm_undrain(node, &error)))
		return "resumed";
	return fmt("not resumed: %s", error);
}
