// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/watcher.h"

#include "probe/probe.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"
#include "watch/history.h"

/* Errors are told only when the step has ended, so they are read just often enough for a rate. */
#define ERRORS_EVERY_MS 60000

#define UNCOUNTED_EVERY_MS 1000

/* The longest that a call waits for cards that do not answer. */
#define WATCH_PATIENCE_MS 500

enum extent {
	READ_STATE, /* with the counters of lost links */
	READ_COUNTS,
	READ_ALL,
};

struct watched_link {
	struct link_track track;
	const struct link_track *whole; /* of the port or bond that an interface is part of */

	/* While there is a call, its thread has the rest. So a stuck card is not asked again. */
	struct timed_call *call;
	struct arena arena; /* holds the call */
	enum extent extent;
	struct link_files files;
	struct link_reading reading;
};

struct watcher {
	struct arena arena; /* holds the watcher itself too */
	VEC(struct watched_link) links;
	int64_t errors_read_at;
};

static void read_link(void *data)
{
	struct watched_link *link = data;

	link->reading = link->extent == READ_COUNTS ?
				link_read_counts(&link->files, true) :
				link_read(&link->files, link->extent == READ_ALL);
}

/* The state of a link that was just probed is known. */
static void ask_all(struct watcher *watcher, enum extent extent)
{
	EACH(link, watcher->links) {
		if (link->call)
			continue;

		struct arena *outer = mem_use(&link->arena);
		link->extent = link->track.known.state == LINK_STATE_UNKNOWN ? READ_ALL : extent;
		link->call = timed_call_start(read_link, link);
		mem_use(outer);
	}
}

/* Returns whether all have answered. */
static bool collect_all(struct watcher *watcher, int64_t now, int64_t deadline)
{
	bool all = true;

	EACH(link, watcher->links) {
		if (link->call && timed_call_wait(link->call, deadline)) {
			track_add(&link->track, &link->reading, now, time(NULL));
			link->call = NULL;
			mem_free(&link->arena);
		}
		all &= !link->call;
	}
	return all;
}

/* The first reading, and any that came late, are collected before the next is asked for. */
static void read_all(struct watcher *watcher, int64_t now, enum extent extent)
{
	int64_t start = clock_ms();

	collect_all(watcher, now, start + WATCH_PATIENCE_MS / 2);
	ask_all(watcher, extent);
	collect_all(watcher, now, start + WATCH_PATIENCE_MS);
}

static void add_link(struct watcher *watcher, struct link_files files)
{
	files.name = text_copy(files.name);
	PUSH(watcher->links, (struct watched_link){ track_start(files), .files = files });
}

/* The bond's link to a member also vanishes when that is taken out. */
static void add_members(struct watcher *watcher, struct strings members)
{
	const struct link_files bond = LAST(watcher->links)->files;

	EACH(member, members)
		add_link(watcher, (struct link_files){
					  *member, .bond = bond.name,
					  .interface_folder = fmt(
						  "%s/lower_%s", bond.interface_folder, *member) });
}

static void add_port(struct watcher *watcher, const char *root, const struct used_port *used)
{
	struct link_files files = link_files_of_port(root, used->port);
	const struct gid *gid = port_gid(used->port, used->gid_index);

	if (gid) {
		files.gid_file = fmt("gids/%d", gid->index);
		files.gid = gid->address;
	}
	add_link(watcher, files);
	add_members(watcher, used->port->members);
}

static void add_interface(struct watcher *watcher, const char *root, const char *name,
			  bool has_data)
{
	struct link_files files = link_files_of_interface(root, name);

	add_link(watcher, files);
	if (has_data && sysfs_has(files.interface_folder, "bonding"))
		add_members(watcher, sysfs_list(files.interface_folder, "lower_"));
}

/* The ports and interfaces that the final variables leave to NCCL, whoever set them. */
static void add_links(struct watcher *watcher, const char *root, const struct node *node,
		      const struct choice *choice)
{
	struct arena scratch = { 0 };
	struct arena *own = mem_use(&scratch);
	struct nccl_usage usage = nccl_usage(node->inventory, node_variables(node, choice));
	const struct interface *bootstrap = usage.bootstrap.interface;

	mem_use(own);
	EACH(used, usage.ports)
		if (used->port->access != ACCESS_HUNG)
			add_port(watcher, root, used);
	EACH(used, usage.interfaces)
		if (usage.transport == TRANSPORT_TCP) {
			add_interface(watcher, root, used->interface->name, true);
			bootstrap = used->interface == bootstrap ? NULL : bootstrap;
		}
	if (bootstrap)
		add_interface(watcher, root, bootstrap->name, false);
	mem_free(&scratch);
}

static bool is_part_of(const struct link_files *part, const struct link_files *whole)
{
	return text_equal(part->bond, whole->name) ||
	       (!part->port_folder && whole->port_folder &&
		text_equal(part->interface_folder, whole->interface_folder));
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
	mem_use(outer);
	watcher->arena = arena;
	if (!watcher->links.n) {
		watcher_free(watcher);
		return NULL;
	}
	EACH(link, watcher->links)
		EACH(whole, watcher->links)
			if (is_part_of(&link->files, &whole->files))
				link->whole = &whole->track;
	watcher->errors_read_at = clock_ms();
	ask_all(watcher, READ_COUNTS);
	return watcher;
}

void watcher_restart(struct watcher *watcher)
{
	collect_all(watcher, clock_ms(), clock_ms());
	EACH(link, watcher->links) {
		link->track = track_start(link->track.files);
		link->track.known.state = LINK_STATE_UNKNOWN;
	}
	ask_all(watcher, READ_ALL);
}

/* A port whose counter has stopped shows a flap only to one who looks while it is down. */
int watcher_pause_ms(const struct watcher *watcher)
{
	EACH(link, watcher->links)
		if (counter_is_full(COUNTER_LINK_DOWNED,
				    link->track.known.counts[COUNTER_LINK_DOWNED]) &&
		    link->track.known.counts[COUNTER_CARRIER_DOWN] == UNKNOWN_COUNT)
			return UNCOUNTED_EVERY_MS;
	return WATCH_EVERY_MS;
}

/* A port and the interface on it have one cable, which is named once. So is a lost bond. */
static void add_fault(struct faults *faults, const struct watched_link *link)
{
	struct fault fault = link->track.fault;

	fault.device = text_copy(fault.device);
	fault.bond = fault.bond ? text_copy(fault.bond) : NULL;
	if (!link->whole || link->whole->fault.kind < LINK_FAULT_FLAP)
		PUSH(*faults, fault);
}

struct faults watcher_sample(struct watcher *watcher, int64_t now)
{
	bool errors_too = now - watcher->errors_read_at >= ERRORS_EVERY_MS;
	struct faults faults = { 0 };

	if (errors_too)
		watcher->errors_read_at = now;
	read_all(watcher, now, errors_too ? READ_ALL : READ_STATE);
	EACH(link, watcher->links)
		if (track_take_news(&link->track, now))
			add_fault(&faults, link);
	return faults;
}

struct faults watcher_finish(struct watcher *watcher, int64_t now)
{
	struct faults faults = { 0 };

	read_all(watcher, now, READ_ALL);
	EACH(link, watcher->links)
		if (link->track.fault.kind != LINK_FAULT_NONE)
			add_fault(&faults, link);
	return faults;
}

struct port_tallies watcher_tallies(const struct watcher *watcher)
{
	struct port_tallies tallies = { 0 };

	EACH(link, watcher->links)
		if (link->track.files.port_folder)
			PUSH(tallies, track_tally(&link->track));
	return tallies;
}

void watcher_free(struct watcher *watcher)
{
	if (!watcher || !collect_all(watcher, clock_ms(), 0))
		return;

	struct arena arena = watcher->arena;
	mem_free(&arena);
}
