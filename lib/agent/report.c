// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's part in --nccl-report. It has a thread of its own, so that no task waits for srun. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "agent/agent.h"
#include "coordinator/collector.h"
#include "probe/probe.h"
#include "probe/timed_call.h"
#include "report/sheet.h"
#include "util/clock.h"

/* To connect, even if the agreement has used up the step's deadline. */
#define LEAST_PATIENCE_MS 10000

/* Not at once, as the slurmstepd of the step before may still be on its way out. */
#define FIRST_LOOK_MS 1000
#define LOOK_EVERY_MS 10000

/* Firewalls forget a connection that is silent for days. */
#define KEEPALIVE_SECONDS 120

struct measurement {
	struct job job;
	struct node node;
	enum stance stance;
	struct sheet_input input;
	int64_t started;
	unsigned int company;
	struct session session;
	bool hurried;
	struct timed_call *errand;
};

static void look_around(struct measurement *measurement)
{
	const struct agent_options *options = &measurement->job.options;

	measurement->company |= company_read("", options->node, options->job, options->step);
}

static void hear_collector(struct measurement *measurement)
{
	struct session *session = &measurement->session;

	link_receive(&session->link, LINK_MAX_LINE);
	for (const char *line; (line = link_take_line(&session->link));) {
		if (session->welcomed)
			measurement->hurried |= text_equal(line, REPORT_HURRY);
		else if (welcome_decode(line, session->token) == PROTOCOL_VERSION)
			session->welcomed = true;
		else
			session_close(session);
	}
}

/* Serves the connection until something happens. True if that is the lifeline's end. */
static bool wait_once(struct measurement *measurement, int lifeline, int64_t deadline)
{
	struct link *link = &measurement->session.link;
	struct pollfd polled[] = {
		{ .fd = link->fd, .events = POLLIN | (link->out.size ? POLLOUT : 0) },
		{ .fd = lifeline, .events = POLLRDHUP },
	};

	poll(polled, COUNT(polled), clock_left(deadline));
	link_flush(link);
	if (polled[0].revents & ~POLLOUT)
		hear_collector(measurement);
	return polled[1].revents;
}

static void wait_for_the_end(struct measurement *measurement)
{
	const struct link *link = &measurement->session.link;
	const int seconds = KEEPALIVE_SECONDS;
	const int yes = 1;
	int64_t look_at = clock_ms() + FIRST_LOOK_MS;

	setsockopt(link->fd, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof(yes));
	setsockopt(link->fd, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds));
	while (!link->ended && !measurement->hurried &&
	       !wait_once(measurement, FD_LIFELINE, look_at))
		if (!clock_left(look_at)) {
			look_around(measurement);
			look_at = clock_ms() + LOOK_EVERY_MS;
		}
}

static void send_sheet(struct measurement *measurement)
{
	struct session *session = &measurement->session;
	const struct agent_options *options = &measurement->job.options;
	int64_t deadline = clock_ms() + REPORT_NODE_WAITS_MS;

	measurement->input.after = counters_read("", measurement->node.inventory);
	look_around(measurement);

	struct sheet sheet = sheet_make(&measurement->input);
	sheet.step = fmt("%s.%s", options->job, options->step);
	sheet.seconds = (int)((clock_ms() - measurement->started + 500) / 1000);
	sheet.company = measurement->company;
	while (!session->welcomed && !session->link.ended && clock_left(deadline))
		wait_once(measurement, -1, deadline);
	if (!session->welcomed)
		return;
	link_queue(&session->link, sheet_encode(sheet));
	/* The collector hangs up first: closing with a line unread would reset the connection. */
	while (!session->link.ended && clock_left(deadline))
		wait_once(measurement, -1, deadline);
}

static void take_part(void *data)
{
	struct measurement *measurement = data;

	measurement->session = session_open_report(&measurement->job, measurement->stance);
	if (measurement->session.end == SESSION_OPEN && measurement->stance == STANCE_ON) {
		wait_for_the_end(measurement);
		if (!measurement->session.link.ended)
			send_sheet(measurement);
	}
	session_close(&measurement->session);
}

void agent_report_prepare(struct agent *agent, const struct choice *choice, enum stance stance)
{
	if (!agent->job.options.step || !job_variable(&agent->job, REPORT_VARIABLE))
		return;

	struct measurement *measurement = agent->measurement = NEW(struct measurement);
	*measurement =
		(struct measurement){ .job = agent->job, .node = agent->node, .stance = stance };
	if (stance != STANCE_ON)
		return;
	if (!measurement->node.inventory) {
		struct inventory *inventory = NEW(struct inventory);

		*inventory = probe_node(agent->node.name);
		measurement->node.inventory = inventory;
	}
	measurement->input =
		(struct sheet_input){ &measurement->node, choice, agent->job.gpus,
				      agent->job.gpu_indexes,
				      .before = counters_read("", measurement->node.inventory) };
	measurement->started = clock_ms();
}

void agent_report_start(struct agent *agent)
{
	struct measurement *measurement = agent->measurement;
	int64_t least = clock_ms() + LEAST_PATIENCE_MS;

	if (!measurement)
		return;
	measurement->job.options.deadline = MAX(agent->job.options.deadline, least);
	measurement->errand = timed_call_start(take_part, NULL, measurement);
}

void agent_report_await(struct agent *agent)
{
	if (agent->measurement && agent->measurement->errand)
		timed_call_wait(agent->measurement->errand, clock_ms() + REPORT_NODE_WAITS_MS);
}
