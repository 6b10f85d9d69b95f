// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns each pass's tests into questions, and the answers into the tests' results. */
#include "decide/prove/port_tests.h"

struct handshake *handshake_open(struct tested_nodes nodes, bool test_between_rails, int pkey)
{
	struct handshake *handshake = NEW(struct handshake);

	*handshake = (struct handshake){ .nodes = nodes,
					 .between_rails = test_between_rails,
					 .infiniband = true,
					 .pkey = pkey,
					 .far_peers = NEW_N(struct far_peers, nodes.n) };
	for (size_t node = 0; node < nodes.n; node++)
		EACH(port, nodes.at[node].ports) {
			const struct offer *offer = nodes.at[node].offer;

			while (handshake->rails.n <= (size_t)port->rail)
				PUSH(handshake->rails, (struct tested_rail){ 0 });
			PUSH(handshake->rails.at[port->rail].all, handshake->ports.n);
			PUSH(handshake->ports, (struct test_port){ .node = node, .tested = port });
			handshake->infiniband &=
				offer->ports.at[port->offered].link_layer == LINK_INFINIBAND;
		}
	return handshake;
}

static struct test_port *port_at(const struct handshake *handshake, size_t end)
{
	const struct pair_test *test = &handshake->tests.at[handshake->first_test + end / 2];

	return &handshake->ports.at[test->end[end % 2]];
}

/* False if there is none, and then the groups are left for the proof. */
static bool begin_pass(struct handshake *handshake)
{
	mem_free(&handshake->pass);

	struct arena *outer = mem_use(&handshake->pass);
	struct pair_tests planned = port_tests_plan(handshake);
	size_t ends = 2 * planned.n;
	mem_use(outer);
	if (!ends)
		return false;
	handshake->first_test = handshake->tests.n;
	EACH(test, planned)
		PUSH(handshake->tests, *test);
	mem_free(&handshake->pass);
	mem_use(&handshake->pass);
	handshake->ends = NEW_N(struct test_end, ends);
	handshake->ends_of = NEW_N(struct indexes, handshake->nodes.n);
	for (size_t end = 0; end < ends; end++) {
		struct indexes *own = &handshake->ends_of[port_at(handshake, end)->node];

		PUSH(*own, end);
	}
	mem_use(outer);
	return true;
}

/*
 * Each end writes as soon as it has connected, so the earlier one may find its peer not ready, and
 * its write is lost. The later one always finds its peer ready. So one acknowledgement is proof,
 * and a test has failed only if both ends have. This saves a round trip, and waits for no timeout.
 */
static enum evidence result_of(const struct test_end ends[2])
{
	if (ends[0].wrote == EVIDENCE_YES || ends[1].wrote == EVIDENCE_YES)
		return EVIDENCE_YES;
	return ends[0].wrote == ends[1].wrote ? ends[0].wrote : EVIDENCE_UNKNOWN;
}

bool handshake_advance(struct handshake *handshake)
{
	size_t first = handshake->first_test;

	if (handshake->step == HANDSHAKE_PREPARE) {
		handshake->step = HANDSHAKE_WRITE;
	} else if (handshake->step == HANDSHAKE_WRITE || !handshake->passes) {
		for (size_t i = first; i < handshake->tests.n; i++)
			handshake->tests.at[i].passed =
				result_of(&handshake->ends[2 * (i - first)]);
		handshake->step = begin_pass(handshake) ? HANDSHAKE_PREPARE : HANDSHAKE_NONE;
	}
	return handshake->step != HANDSHAKE_NONE;
}

struct handshake_question handshake_question(const struct handshake *handshake, size_t node)
{
	struct handshake_question question = { .step = handshake->step,
					       .pkey = handshake->pkey,
					       .late = handshake->late,
					       .patient = handshake->passes > 1 };

	if (question.step == HANDSHAKE_NONE)
		return (struct handshake_question){ 0 };

	struct indexes ends = handshake->ends_of[node];
	if (question.step == HANDSHAKE_WRITE) {
		question.peers.at = vec_of(ends.n, sizeof(*question.peers.at));
		EACH(end, ends)
			question.peers.at[question.peers.n++] = handshake->ends[*end ^ 1].address;
		return question;
	}
	EACH(end, ends) {
		const struct tested_port *port = port_at(handshake, *end)->tested;

		PUSH(question.wanted, (struct wanted_qp){ (int)port->offered, port->gid_index });
	}
	return question;
}

static struct qp_result copy_of(struct qp_result result)
{
	if (result.cause)
		result.cause = text_copy(result.cause);
	return result;
}

/* A port stays in the test as long as it makes any of its queue pairs. */
static void take_addresses(struct handshake *handshake, struct indexes ends,
			   const struct handshake_answer *answer)
{
	for (size_t i = 0; i < ends.n; i++) {
		struct test_port *port = port_at(handshake, ends.at[i]);

		port->untestable = true;
		port->unopened = copy_of(answer->results.at[i]);
	}
	for (size_t i = 0; i < ends.n; i++) {
		struct test_port *port = port_at(handshake, ends.at[i]);

		if (answer->results.at[i].worked != EVIDENCE_YES)
			continue;
		handshake->ends[ends.at[i]].address = answer->addresses.at[i];
		port->untestable = false;
		port->unopened = (struct qp_result){ 0 };
	}
}

static void take_write(struct handshake *handshake, size_t end, struct qp_result result)
{
	struct test_port *port = port_at(handshake, end);

	if (!handshake->ends[end].address.number || !handshake->ends[end ^ 1].address.number)
		return;
	handshake->ends[end].wrote = result.worked;
	if (handshake->passes > 1 && result.worked == EVIDENCE_NO)
		port->failure = copy_of(result);
	if (handshake->passes > 1 && result.worked == EVIDENCE_UNKNOWN)
		port->untestable = true;
}

void handshake_answer(struct handshake *handshake, size_t node,
		      const struct handshake_answer *answer)
{
	if (answer->step == HANDSHAKE_NONE || answer->step != handshake->step)
		return;

	struct indexes ends = handshake->ends_of[node];
	if (answer->results.n != ends.n)
		return;
	if (answer->step == HANDSHAKE_PREPARE && answer->addresses.n == ends.n)
		take_addresses(handshake, ends, answer);
	for (size_t i = 0; answer->step == HANDSHAKE_WRITE && i < ends.n; i++)
		take_write(handshake, ends.at[i], answer->results.at[i]);
}
