// SPDX-License-Identifier: GPL-2.0-or-later
/* The observer of the links that the step uses. */
#include "agent/observer.h"
#include "agent/watcher.h"
#include "util/clock.h"

/* A step that is over by then is spared the packet. */
#define ANNOUNCE_MS 250

/* No program of NCCL's ends well so soon, and the last reading costs firmware commands. */
#define MOMENT_MS 100

struct links {
	struct observer observer;
	struct watcher *watcher;     /* NULL while a script has nothing to watch */
	const struct choice *choice; /* that it was started for */
	int64_t started;
	bool announces;
	bool paused;
};

static const char *interface_to_srun(const struct scene *scene)
{
	EACH(interface, scene->node.inventory->interfaces)
		EACH(address, interface->addresses)
			if (address_same_host(*address, scene->own_address))
				return interface->name;
	return NULL;
}

/* After its steps, a script's watcher starts afresh, and so knows nothing of what they told. */
static void follow_scene(struct links *links, const struct scene *scene)
{
	if (links->choice != scene->choice || (!links->watcher && scene->node.inventory)) {
		watcher_free(links->watcher);
		links->watcher = watcher_start("", &scene->node, scene->choice);
		links->choice = scene->choice;
	}
	if (links->paused && !scene->taken_over && links->watcher)
		watcher_restart(links->watcher);
	links->paused = scene->taken_over;
}

static void sample(struct observer *self, const struct scene *scene, struct observation *seen)
{
	struct links *links = (struct links *)self;

	/* From then on, the coordinator tells the user if this node stops answering. */
	if (links->announces) {
		seen->interface = interface_to_srun(scene);
		links->announces = false;
		self->due += FIRST_SAMPLE_MS - ANNOUNCE_MS;
		return;
	}
	if (links->watcher && !links->paused)
		seen->faults = watcher_sample(links->watcher, clock_ms());
	follow_scene(links, scene);
	self->due = links->watcher && !links->paused ?
			    clock_ms() + watcher_pause_ms(links->watcher) :
			    NEVER;
}

static void finish(struct observer *self, const struct scene *scene, struct observation *seen)
{
	struct links *links = (struct links *)self;

	if (!links->watcher || scene->taken_over ||
	    (!seen->failed && clock_ms() - links->started < MOMENT_MS))
		return;
	seen->faults = watcher_finish(links->watcher, clock_ms());
	seen->tallies = watcher_tallies(links->watcher);
}

/* A script that has not probed its node learns of its links later, with the job's agreement. */
struct observer *links_start(const struct scene *scene)
{
	struct links *links = NEW(struct links);
	bool probed = scene->setup->duties.probes;

	/* A job on one node sends nothing over its links. */
	if (!scene->setup->watches || scene->setup->step.one_node)
		return NULL;
	*links = (struct links){ { clock_ms(), sample, .finish = finish },
				 probed ? watcher_start("", &scene->node, scene->choice) : NULL,
				 scene->choice,
				 clock_ms(),
				 .announces = scene->own_address.family };
	links->observer.due += links->announces ? ANNOUNCE_MS : FIRST_SAMPLE_MS;
	return links->watcher || !probed ? &links->observer : NULL;
}
