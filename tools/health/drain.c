// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When a Prolog or Epilog fails on a node that is drained already, Slurm changes nothing, not even
 * the reason. So a node gets the state FAIL while it has jobs, to which a failed Epilog adds DRAIN.
 * A failed Prolog leaves no trace there either. In both cases the node is held for an admin.
 */
#include "tools/health/health.h"

#include <poll.h>

#include "util/index.h"

#define REASON_PREFIX "snccl health: "
#define HELD_PREFIX "snccl health (resume by hand, as a Prolog or Epilog may have failed): "

/*
 * Slurm 23.11 to 25.05 without accounting keep the reason of a drain that was lifted, and use it
 * for their own next one. This is what sinfo prints for no reason.
 */
#define NO_REASON "none"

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

/* What follows either prefix, or NULL if the reason is not as snccl wrote it. */
static const char *our_fact(const char *reason)
{
	bool prefixed =
		reason && (text_after(reason, REASON_PREFIX) || text_after(reason, HELD_PREFIX));
	const char *code = prefixed ? strrchr(reason, '[') : NULL;

	if (!code || code[strlen(code) - 1] != ']' ||
	    finding_by_name(text_slice(code + 1, strlen(code) - 2)) == FINDING_COUNT)
		return NULL;
	return strchr(reason, ':') + strlen(": ");
}

static bool is_in(const struct slurm_node *node, const char *state)
{
	return strings_have(node->state, state);
}

bool drain_is_ours(const struct slurm_node *node)
{
	return our_fact(node->reason) && (is_in(node, "drain") || is_in(node, "fail"));
}

static bool is_held(const struct slurm_node *node)
{
	return drain_is_ours(node) && (text_after(node->reason, HELD_PREFIX) ||
				       (is_in(node, "drain") && is_in(node, "fail")));
}

static bool has_jobs(const struct slurm_node *node)
{
	return !is_in(node, "idle") || is_in(node, "completing");
}

/* Why the node is somebody else's to manage just now, or NULL. */
static const char *taken(const struct slurm_node *node)
{
	struct strings states = text_split("down future reboot* power*", " ");

	if (!our_fact(node->reason) &&
	    (node->reason || is_in(node, "drain") || is_in(node, "fail")))
		return fmt("left alone: its reason is not snccl's (%s)",
			   node->reason ? node->reason : NO_REASON);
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
		alike += text_equal(our_fact(row->reason), our_fact(reason));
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
	*error = fmt("sinfo does not list %s", node);
	*rows = slurm_list(whole ? NULL : node, error);
	EACH(row, *rows)
		if (text_equal(row->name, node))
			return row;
	return NULL;
}

/* Gives a node that snccl has taken out the state and the reason that it should have now. */
static const char *keep_out(const struct slurm_node *own, const char *reason, bool held)
{
	bool drains = is_in(own, "fail") && (held || !has_jobs(own));
	const char *error;

	reason = fmt("%s%s", held ? HELD_PREFIX : REASON_PREFIX, our_fact(reason));
	if ((drains || !text_equal(own->reason, reason)) &&
	    !slurm_update(own->name, drains ? "DRAIN" : NULL, reason, &error))
		return fmt("%s; %s", own->reason, error);
	return reason;
}

/* RESUME would also bring back a node that is down, and cancel a reboot. */
static bool undrain(const struct slurm_node *own, const char **error)
{
	return (!is_in(own, "fail") || slurm_update(own->name, "DRAIN", own->reason, error)) &&
	       slurm_update(own->name, "UNDRAIN", NO_REASON, error);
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

	if (own && taken(own))
		return taken(own);
	if (own && (is_held(own) || drain_has_room(rows, node, reason)))
		return fmt("drained: %s", keep_out(own, reason,
						   is_held(own) || (has_jobs(own) &&
								    slurm_prolog_may_come(node))));
	return own && undrain(own, &error) ? NO_ROOM :
					     fmt("drained, perhaps past the limit: %s", error);
}

/* A node that must wait for its turn looks again afterwards. */
static const char *drain_within_limits(const char *node, const char *reason)
{
	struct slurm_nodes rows;
	const char *error;

	for (bool waited = false;; waited = true) {
		const struct slurm_node *own = look(node, true, &rows, &error);

		if (!own)
			return fmt("not drained: %s", error);
		if (taken(own) || !drain_has_room(rows, node, reason))
			return taken(own) ?: NO_ROOM;

		size_t turn_ms =
			(own - rows.at) * MIN(TURN_MS * rows.n, ALL_TURNS_MS) / MAX(rows.n, 1);
		if (waited || !turn_ms)
			break;
		poll(NULL, 0, (int)turn_ms);
	}
	return slurm_update(node, "FAIL", reason, &error) ? confirm(node, reason) :
							    fmt("not drained: %s", error);
}

const char *drain_update(const struct slurm_node *known, const char *reason, const char *unsettled)
{
	struct slurm_nodes rows;
	const char *error;

	if (!reason && !drain_is_ours(known)) {
		/* An admin has resumed the node, and Slurm has kept the reason. */
		if (our_fact(known->reason))
			slurm_update(known->name, NULL, NO_REASON, &error);
		return NULL;
	}

	const struct slurm_node *own = look(known->name, false, &rows, &error);
	if (!own)
		return fmt("not %s: %s", reason ? "drained" : "resumed", error);
	if (taken(own))
		return taken(own);
	if (!drain_is_ours(own))
		return reason ? drain_within_limits(own->name, reason) : "resumed";
	if (!reason && !unsettled && !is_held(own))
		return undrain(own, &error) ? "resumed" : fmt("not resumed: %s", error);

	const char *kept = keep_out(own, reason ? reason : own->reason, is_held(own));
	return fmt("stays drained: %s", reason || is_held(own) ? kept : unsettled);
}
