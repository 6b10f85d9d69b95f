// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/trials.h"

#include <errno.h>
#include <unistd.h>

#include "probe/network.h"
#include "proto/link.h"
#include "slurm/handoff/handoff.h"
#include "util/clock.h"

/* An attempt that is still open by now is likely to fail, so other networks should be started. */
#define FIRST_ANSWER_MS 50

/* Linux repeats a lost ARP request after a second, however often one dials, and tries thrice. */
#define DIAL_PATIENCE_MS 3000

/* Traffic that leaves by another interface has most likely no way to that network at all. */
#define DETOUR_PATIENCE_MS 1000

/* When thousands dial the first node at once, SYNs get lost, and TCP would wait a whole second. */
#define REDIAL_MS 250

/* Time enough for TCP to repeat a segment that was lost by chance. */
#define SEGMENT_PATIENCE_MS 750

struct dial {
	int fd; /* -1 once it has ended */
	size_t result;
	enum trial_peer peer;
	union socket_address to;
	int64_t redial_at;
	int64_t give_up_at;
	bool connected; /* and waiting for a full-size segment */
	size_t received;
};

struct trials {
	const struct inventory *inventory;
	const struct offer *offer;
	struct router *router;
	struct responder *responder;
	int listener;
	VEC(struct dial) dials;
	struct answer answer;
	int longest_wait_ms;
	int64_t answer_by; /* NEVER while there is nothing new to say */
};

struct trials *trials_open(const struct node *node, struct offer *offer)
{
	struct trials *trials = NEW(struct trials);

	*trials = (struct trials){ node->inventory,
				   offer,
				   router_open(),
				   responder_open(node, offer),
				   listen_on(&offer->trial_port),
				   .answer_by = NEVER };
	full_size_listen(trials->listener);
	return trials;
}

static void hang_up(struct dial *dial)
{
	if (dial->fd < 0)
		return;
	reset_on_close(dial->fd);
	close(dial->fd);
	dial->fd = -1;
}

void trials_close(struct trials *trials)
{
	EACH(dial, trials->dials)
		hang_up(dial);
	close(trials->listener);
	router_close(trials->router);
	responder_close(trials->responder);
}

static void end_dial(struct trials *trials, struct dial *dial, enum attempt attempt)
{
	hang_up(dial);
	trials->answer.trials.at[dial->result].attempt[dial->peer] = attempt;
	trials->answer_by = MIN(trials->answer_by, clock_ms() + FIRST_ANSWER_MS);
}

static void take_connection(struct trials *trials, struct dial *dial)
{
	if (!trials->answer.trials.at[dial->result].full_size) {
		end_dial(trials, dial, ATTEMPT_OK);
		return;
	}
	full_size_send(dial->fd);
	dial->connected = true;
	dial->redial_at = NEVER;
	dial->give_up_at = clock_ms() + MIN(SEGMENT_PATIENCE_MS, trials->longest_wait_ms);
}

/* Like NCCL's, the socket is not bound, so it follows the routing table. */
static void start_dial(struct trials *trials, struct dial *dial)
{
	hang_up(dial);
	dial->redial_at = clock_ms() + REDIAL_MS;
	dial->fd = socket(dial->to.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (dial->fd >= 0 && connect(dial->fd, &dial->to.any, sizeof(dial->to)) == 0)
		take_connection(trials, dial);
	else if (dial->fd < 0 || errno != EINPROGRESS)
		end_dial(trials, dial, ATTEMPT_FAILED);
}

static void begin_trial(struct trials *trials, const struct trial *trial)
{
	PUSH(trials->answer.trials,
	     (struct trial_result){ .network = trial->network, .full_size = trial->full_size });
	for (enum trial_peer peer = 0; peer < TRIAL_PEERS; peer++) {
		struct trial_result *result = LAST(trials->answer.trials);

		if (!trial->address[peer].family) {
			result->attempt[peer] = ATTEMPT_OK;
			continue;
		}

		const char *exit = route_exit(trials->router, trial->address[peer]);
		if (exit && !text_equal(exit, trial->interface))
			result->wrong_exit = exit;

		int patience = MIN(result->wrong_exit ? DETOUR_PATIENCE_MS : DIAL_PATIENCE_MS,
				   trials->longest_wait_ms);
		PUSH(trials->dials,
		     (struct dial){ -1, trials->answer.trials.n - 1, peer,
				    address_with_port(trial->address[peer], trial->port[peer]),
				    .give_up_at = clock_ms() + patience });
		start_dial(trials, LAST(trials->dials));
	}
}

static bool ask_kernel(void *router, const struct gid *from, struct address to)
{
	return route_through(router, from->interface, from->address, to);
}

void trials_begin(struct trials *trials, const struct question *question, int time_left_ms)
{
	trials->longest_wait_ms = time_left_ms / 2;
	EACH(trial, question->trials)
		if (trials->answer.trials.n < MAX_TRIALS)
			begin_trial(trials, trial);
	answer_routes(&trials->answer, trials->inventory, trials->offer, question->route_targets,
		      ask_kernel, trials->router);
	responder_begin(trials->responder, &question->handshake, trials->longest_wait_ms);
	trials->answer_by =
		MIN(trials->answer_by, clock_ms() + (question->trials.n ? FIRST_ANSWER_MS : 0));
}

static bool is_dialling(const struct trials *trials)
{
	EACH(dial, trials->dials)
		if (dial->fd >= 0)
			return true;
	return false;
}

size_t trials_wanted(const struct trials *trials, struct pollfd *polled, int64_t *deadline)
{
	size_t count = 0;

	polled[count++] = (struct pollfd){ .fd = trials->listener, .events = POLLIN };
	EACH(dial, trials->dials) {
		polled[count++] = (struct pollfd){ .fd = dial->fd,
						   .events = dial->connected ? POLLIN : POLLOUT };
		if (dial->fd >= 0)
			*deadline = MIN(*deadline, MIN(dial->redial_at, dial->give_up_at));
	}
	if (responder_due(trials->responder) != NEVER)
		*deadline = MIN(*deadline, responder_due(trials->responder));
	else if (trials->answer_by != NEVER)
		*deadline = MIN(*deadline, is_dialling(trials) ? trials->answer_by : 0);
	return count;
}

static void serve_dial(struct trials *trials, struct dial *dial, bool ended, int64_t now)
{
	int error = 0;

	if (dial->connected) {
		bool whole = full_size_receive(dial->fd, &dial->received);

		if (whole || now >= dial->give_up_at)
			end_dial(trials, dial,
				 !whole && full_size_lost(dial->fd, dial->received) ?
					 ATTEMPT_SMALL_ONLY :
					 ATTEMPT_OK);
	} else if (ended) {
		getsockopt(dial->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
		if (error)
			end_dial(trials, dial, ATTEMPT_FAILED);
		else
			take_connection(trials, dial);
	} else if (now >= dial->give_up_at) {
		end_dial(trials, dial, ATTEMPT_FAILED);
	} else if (now >= dial->redial_at) {
		start_dial(trials, dial);
	}
}

bool trials_serve(struct trials *trials, const struct pollfd *polled, struct answer *answer)
{
	int64_t now = clock_ms();

	if (polled->revents)
		full_size_answer(trials->listener);
	EACH(dial, trials->dials)
		if (dial->fd >= 0)
			serve_dial(trials, dial, polled[1 + (dial - trials->dials.at)].revents,
				   now);
	if (!responder_serve(trials->responder, &trials->answer.handshake) ||
	    trials->answer_by == NEVER || (now < trials->answer_by && is_dialling(trials)))
		return false;
	*answer = trials->answer;
	trials->answer.routes.n = 0;
	trials->answer.handshake = (struct handshake_answer){ 0 };
	trials->answer_by = NEVER;
	return true;
}
