// SPDX-License-Identifier: GPL-2.0-or-later
/* One node's part of a traffic report: its counters before the tasks start, and after they end. */
#include "agent/agent.h"
#include "probe/counters.h"
#include "probe/other_steps.h"
#include "util/clock.h"
#include "watch/traffic.h"

struct measurement {
	struct counters before;
	int64_t started;
	unsigned int other_steps;
};

void agent_measure(struct agent *agent)
{
	if (!agent->node.inventory)
		agent_probe(agent);
	agent->measurement = NEW(struct measurement);
	agent->measurement->before = counters_read("", agent->node.inventory);
	agent->measurement->started = clock_ms();
}

void agent_note_other_steps(struct agent *agent)
{
	agent->measurement->other_steps |=
		other_steps_read("", agent->node.name, agent->options.job, agent->options.step);
}

struct traffic_report agent_report(struct agent *agent)
{
	const struct measurement *measurement = agent->measurement;
	struct traffic_report report = traffic_report_make(&(struct traffic_input){
		&agent->node, agent->choice, node_variables(&agent->node, agent->choice),
		agent->job.gpus, agent->job.gpu_indexes, measurement->before,
		counters_read("", agent->node.inventory) });

	agent_note_other_steps(agent);
	report.step = fmt("%s.%s", agent->options.job, agent->options.step);
	report.seconds = (int)((clock_ms() - measurement->started + 500) / 1000);
	report.other_steps = measurement->other_steps;
	return report;
}
