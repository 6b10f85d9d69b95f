// SPDX-License-Identifier: GPL-2.0-or-later
/* The observer of traffic: it reads the counters before the tasks start, and after they end. */
#include "watch/traffic.h"

#include "agent/observer.h"
#include "decide/variables/variables.h"
#include "probe/probe.h"
#include "util/clock.h"

struct traffic {
	struct observer observer;
	struct counters before;
	int64_t started;
	unsigned int other_steps;
	bool had_steps; /* it is a script's, and they make their own reports */
};

static void sample(struct observer *self, const struct scene *scene, struct observation *seen)
{
	const struct step_options *options = &scene->setup->options;
	struct traffic *traffic = (struct traffic *)self;

	(void)seen;
	traffic->other_steps |= other_steps_read("", scene->node.name, options->job, options->step);
	traffic->had_steps |= scene->taken_over;
	self->due = clock_ms() + WATCH_EVERY_MS;
}

static void finish(struct observer *self, const struct scene *scene, struct observation *seen)
{
	const struct traffic *traffic = (struct traffic *)self;
	const struct setup *setup = scene->setup;

	if (traffic->had_steps)
		return;

	struct traffic_report report = traffic_report_make(&(struct traffic_input){
		&scene->node, scene->choice, node_variables(&scene->node, scene->choice),
		setup->step.gpus, setup->step.gpu_indexes, traffic->before,
		counters_read("", scene->node.inventory) });
	sample(self, scene, seen);
	report.step = fmt("%s.%s", setup->options.job, setup->options.step);
	report.seconds = (int)((clock_ms() - traffic->started + 500) / 1000);
	report.other_steps = traffic->other_steps;
	PUSH(seen->reports, report);
}

struct observer *traffic_start(const struct scene *scene)
{
	struct traffic *traffic = NEW(struct traffic);

	if (!scene->setup->measures)
		return NULL;
	traffic->before = counters_read("", scene->node.inventory);
	traffic->started = clock_ms();
	traffic->observer =
		(struct observer){ traffic->started + FIRST_SAMPLE_MS, sample, .finish = finish };
	return &traffic->observer;
}
