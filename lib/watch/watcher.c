// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/watcher.h"

#include "probe/timed_call.h"
#include "util/clock.h"
#include "watch/track.h"

/* Errors are told only when the step has failed, so they are read just often enough for a rate. */
#define ERRORS_EVERY_MS 60000

/* Each link is read by a call of its own, so that one stuck card hides no other. */
struct watched_link {
	struct link_track track;
	const struct watched_link *port; /* of an interface: the watched port that it runs on */
	struct arena call_memory;
	struct timed_call *call; /* NULL unless a reading is under way */
	bool errors_too;
	struct link_reading reading;
};

struct watcher {
	struct arena arena; /* holds the watcher itself too */
	VEC(struct watched_link) links;
	struct faults faults; /* with room for every link */
	int64_t errors_read_at;
};

static void read_link(void *data)
{
	struct watched_link *link = data;

	link->reading = link_read(&link->track.files, link->errors_too);
}

/* A card that has not answered the last call gets no further one. */
static void ask_all(struct watcher *watcher, bool errors_too)
{
	EACH(link, watcher->links) {
		if (link->call)
			continue;

		struct arena *outer = mem_use(&link->call_memory);
		link->errors_too = errors_too;
		link->call = timed_call_start(read_link, NULL, link);
		mem_use(outer);
	}
}

/* Returns whether every card has answered. */
static bool collect_all(struct watcher *watcher, int64_t now, int64_t deadline)
{
	bool all = true;

	EACH(link, watcher->links) {
		if (link->call && timed_call_wait(link->call, deadline)) {
			track_add(&link->track, &link->reading, now, time(NULL));
			link->call = NULL;
			mem_free(&link->call_memory);
		}
		all &= !link->call;
	}
	return all;
}

/* The first reading, and any that came late, are collected before the next is asked for. */
static void read_all(struct watcher *watcher, int64_t now, bool errors_too)
{
	int64_t start = clock_ms();

	collect_all(watcher, now, start + WATCH_PATIENCE_MS / 2);
	ask_all(watcher, errors_too);
	collect_all(watcher, now, start + WATCH_PATIENCE_MS);
}

static void add_link(struct watcher *watcher, struct link_files files)
{
	files.name = text_copy(files.name);
	PUSH(watcher->links, (struct watched_link){ .track = track_start(files) });
}

/* The ports and interfaces that the final variables leave to NCCL, whoever set them. */
static void add_links(struct watcher *watcher, const char *root, const struct node *node,
		      const struct choice *choice)
{
	struct arena scratch = { 0 };
	struct arena *own = mem_use(&scratch);
	struct nccl_usage usage = nccl_usage(node->inventory, node_variables(node, choice));

	mem_use(own);
	EACH(used, usage.ports)
		if (used->port->access != ACCESS_HUNG)
			add_link(watcher, link_files_of_port(root, used->port));
	EACH(used, usage.interfaces)
		if (usage.transport == TRANSPORT_TCP &&
		    used->interface != usage.bootstrap.interface)
			add_link(watcher, link_files_of_interface(root, used->interface->name));
	if (usage.bootstrap.interface)
		add_link(watcher, link_files_of_interface(root, usage.bootstrap.interface->name));
	mem_free(&scratch);
}

static void find_ports_below(struct watcher *watcher)
{
	EACH(link, watcher->links)
		EACH(port, watcher->links)
			if (!link->track.files.port_folder && port->track.files.port_folder &&
			    text_equal(link->track.files.interface_folder,
				       port->track.files.interface_folder))
				link->port = port;
}

struct watcher *watcher_start(const char *root, const struct node *node,
			      const struct choice *choice)
{
	if (!node->inventory)
		return NULL;

	struct arena arena = { 0 };
	struct arena *outer = mem_use(&arena);
	struct watcher *watcher = NEW(struct watcher);

	add_links(watcher, root, node, choice);
	watcher->faults.at = vec_of(watcher->links.n, sizeof(struct fault));
	mem_use(outer);
	watcher->arena = arena;
	if (!watcher->links.n) {
		watcher_free(watcher);
		return NULL;
	}
	find_ports_below(watcher);
	watcher->errors_read_at = clock_ms();
	ask_all(watcher, true);
	return watcher;
}

/* A port and the interface on it have one cable, which is named once. */
static void add_fault(struct watcher *watcher, const struct watched_link *link)
{
	if (!link->port || link->port->track.fault.kind < LINK_FAULT_FLAP)
		watcher->faults.at[watcher->faults.n++] = link->track.fault;
}

struct faults watcher_sample(struct watcher *watcher, int64_t now)
{
	bool errors_too = now - watcher->errors_read_at >= ERRORS_EVERY_MS;

	if (errors_too)
		watcher->errors_read_at = now;
	read_all(watcher, now, errors_too);
	watcher->faults.n = 0;
	EACH(link, watcher->links)
		if (track_take_news(&link->track, now))
			add_fault(watcher, link);
	return watcher->faults;
}

struct faults watcher_finish(struct watcher *watcher, int64_t now)
{
	read_all(watcher, now, true);
	watcher->faults.n = 0;
	EACH(link, watcher->links)
		if (link->track.fault.kind != LINK_FAULT_NONE)
			add_fault(watcher, link);
	return watcher->faults;
}

void watcher_free(struct watcher *watcher)
{
	if (!watcher || !collect_all(watcher, clock_ms(), clock_ms()))
		return;

	struct arena arena = watcher->arena;
	mem_free(&arena);
}
