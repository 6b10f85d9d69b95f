// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines that syslog gets. */
#include <time.h>

#include "output/step_json.h"
#include "watch/rank_groups.h"

/*
 * A relay that follows RFC 3164 keeps 1,024 bytes, with the header. Faults that would go past this
 * get lines of their own. The step's host list may, so it comes last.
 */
#define LONGEST_LINE 920
#define LONGEST_VALUE 160
#define ROOM_FOR_OVERRIDES 300

json_t *json_choice(const struct choice *choice)
{
	return json_pack("{ss so so}", "transport", transport_name(choice->transport), "ports",
			 json_texts(text_split(choice_ports(choice), ",")), "interfaces",
			 json_texts(choice->interfaces));
}

static size_t length_of(const json_t *value)
{
	return json_dumpb(value, NULL, 0, JSON_COMPACT);
}

/* It takes over the members that are the event's own. */
static json_t *line_of(const struct step_options *step, const char *user, const char *event,
		       json_t *own)
{
	json_t *line =
		json_pack("{so so si ss sI so so}", "job", json_text(step->job), "step",
			  json_text(step->step), "version", SYSLOG_LINE_VERSION, "event", event,
			  "time", (json_int_t)time(NULL), "user", json_printable(user), "partition",
			  json_printable(step->partition));

	if (step->id && !text_equal(step->id, step->job))
		json_object_set_new(line, "id", json_text(step->id));
	if (step->restarts)
		json_object_set_new(line, "restarts", json_integer(step->restarts));
	json_object_update(line, own);
	json_decref(own);
	return line;
}

/* Moves as many items into the line's list as fit, but at least so many. */
static void fill(json_t *line, const char *list, json_t *items, size_t least)
{
	json_t *taken = json_object_get(line, list);

	while (json_array_size(items) &&
	       (json_array_size(taken) < least ||
		length_of(line) + length_of(json_array_get(items, 0)) < LONGEST_LINE)) {
		json_array_append(taken, json_array_get(items, 0));
		json_array_remove(items, 0);
	}
}

static json_t *overrides_of(struct reviews reviews)
{
	json_t *overrides = json_object();

	EACH(review, reviews)
		EACH(variable, review->variables)
			if (variable->overrides && !json_object_get(overrides, variable->name) &&
			    length_of(overrides) < ROOM_FOR_OVERRIDES)
				json_object_set_new(overrides, variable->name,
						    json_printable(fmt("%.*s", LONGEST_VALUE,
								       variable->value)));
	return overrides;
}

/* The node with the fewest sets the pace. A review knows what the user's values leave. */
static json_t *rails_of(const struct event *launch)
{
	int used = -1;

	if (!launch->choice)
		return json_null();
	EACH(review, launch->reviews)
		if (review->votes && (used < 0 || review->rails < used))
			used = review->rails;
	if (used < 0)
		used = (int)launch->choice->ports.n;
	return json_pack("{si si}", "used", used, "present",
			 MAX(used, launch->choice->rails_present));
}

static json_t *launch_line(const struct event *launch, const char *user)
{
	const struct step_options *options = launch->options;
	const char *outcome = launch->choice ? "agreed" : "policy-only";
	struct finding_set codes = findings_codes(launch->findings);
	json_t *own = json_pack(
		"{ss so ss so so sI so so s[] so}", "mode", options->observing ? "observe" : "on",
		"profiles", json_texts(text_split(options->profiles, ",")), "outcome",
		launch->refused ? "refused" : outcome, "choice",
		launch->choice ? json_choice(launch->choice) : json_null(), "findings",
		json_texts(finding_set_names(&codes)), "ms", (json_int_t)launch->milliseconds,
		"rails", rails_of(launch), "overrides", overrides_of(launch->reviews), "faults",
		"nodes", json_text(launch->nodelist));

	return line_of(options, user, options->for_script ? "script" : "step", own);
}

json_t *event_json(const struct event *event, const char *user)
{
	if (event->kind == EVENT_LAUNCH)
		return launch_line(event, user);
	return line_of(event->options, user, event->kind == EVENT_END ? "end" : "state",
		       json_pack("{sI sb s[] s[]}", "began", (json_int_t)event->began, "failed",
				 event->failed, "faults", "ranks"));
}

/* As many copies of the line as its list needs to hold the items. It takes both over. */
static struct strings spread(json_t *empty, const char *list, json_t *items)
{
	struct strings lines = { 0 };

	while (json_array_size(items)) {
		json_t *line = json_deep_copy(empty);

		fill(line, list, items, 1);
		PUSH(lines, json_dumped(line, JSON_COMPACT));
	}
	json_decref(empty);
	json_decref(items);
	return lines;
}

struct strings syslog_lines(const struct event *event, const char *user)
{
	bool launch = event->kind == EVENT_LAUNCH;
	struct strings lines = { 0 };

	/* Where all ended well, the launch's line says enough. */
	if (event->kind == EVENT_END && (event->failed || groups_show_trouble(event->ranks)))
		return spread(event_json(event, user), "ranks", json_rank_groups(event->ranks));
	if (event->kind == EVENT_REQUEUE)
		PUSH(lines,
		     json_dumped(line_of(event->options, user, "requeue",
					 json_pack("{so}", "without", json_text(event->nodelist))),
				 JSON_COMPACT));
	if (event->kind > EVENT_FAULT)
		return lines;

	json_t *faults = logged_faults(event->findings, event->nodelist);
	if (launch) {
		json_t *line = launch_line(event, user);

		fill(line, "faults", faults, 0);
		PUSH(lines, json_dumped(line, JSON_COMPACT));
	}

	json_t *more = line_of(event->options, user, launch ? "more" : "fault",
			       json_pack("{s[]}", "faults"));
	strings_append(&lines, spread(more, "faults", faults));
	return lines;
}
