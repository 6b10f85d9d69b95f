// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a job's lines. Those of the record are those of syslog, with more in them. */
#include <fcntl.h>
#include <limits.h>
#include <regex.h>
#include <unistd.h>

#include "output/record.h"
#include "slurm/step.h"
#include "tools/fleet/entry.h"
#include "tools/logs/logs.h"
#include "tools/why/why.h"
#include "util/hostlist.h"

/* No file of the record is that large, unless something else has written to it. */
#define LARGEST_FILE ((size_t)8 << 20)

/* The components of a heterogeneous job share their steps, and so count as one. */
bool reading_open(struct reading *reading, const char *wanted)
{
	regmatch_t parts[6];
	regex_t form;

	regcomp(&form, "^([0-9]+(_[0-9]+)?)(\\+[0-9]+)?(\\.([0-9]+|batch))?(\\+[0-9]+)?$",
		REG_EXTENDED);

	bool valid = regexec(&form, wanted, COUNT(parts), parts, 0) == 0;
	regfree(&form);
	if (valid)
		reading->job = text_slice(wanted, parts[1].rm_eo);
	if (valid && parts[5].rm_so >= 0)
		reading->step =
			text_slice(wanted + parts[5].rm_so, parts[5].rm_eo - parts[5].rm_so);
	return valid;
}

/* An array's number stands for all of its tasks. */
static bool is_wanted(const struct reading *reading, struct span job, struct span id)
{
	size_t length = strlen(reading->job);

	return span_is(job, reading->job) || span_is(id, reading->job) ||
	       (id.n > length && id.at[length] == '_' && !memcmp(id.at, reading->job, length));
}

/* syslog has only the codes, the nodes and the ports. */
static struct messages logged_messages(const json_t *line)
{
	struct findings findings = { 0 };
	const char *error;
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(line, "faults"), i, item) {
		enum finding_code code = finding_by_name(text_member(item, "code"));
		struct strings nodes = { 0 };
		struct strings ports = texts_member(item, "ports");

		if (code == FINDING_COUNT || findings.n > HOSTLIST_MAX_HOSTS ||
		    !hostlist_expand(text_member(item, "nodes") ?: "", &nodes, &error))
			continue;

		const char *fact = fmt("%.200s%s%s", strings_join(ports, ","), ports.n ? ": " : "",
				       meaning_as_clause(code));
		bool blamed = json_is_true(json_object_get(item, "blamed"));
		EACH(node, nodes)
			FIND(&findings, code, *node, fact,
			     .remedy = blamed ? NULL : finding_kinds[code].remedy);
	}

	struct finding_set placed = findings_codes(findings);
	struct strings names = texts_member(line, "findings");
	EACH(name, names) {
		enum finding_code code = finding_by_name(*name);

		if (code != FINDING_COUNT && !placed.has[code])
			FIND(&findings, code, NULL, meaning_as_clause(code));
	}
	return findings_fold(findings);
}

static void read_launch(const json_t *line, struct step *step)
{
	const json_t *rails = json_object_get(line, "rails");
	const json_t *choice = json_object_get(line, "choice");
	struct strings nodes = { 0 };
	const char *error;

	hostlist_expand(json_string_value(json_object_get(line, "nodes")) ?: "", &nodes, &error);
	step->nodes = nodes.n;
	step->for_script = text_equal(text_member(line, "event"), "script");
	step->refused = text_equal(text_member(line, "outcome"), "refused");
	step->transport = text_member(choice, "transport");
	step->rails_used = json_is_object(rails) ?
				   (int)number_member(rails, "used", 0, INT_MAX) :
				   (int)json_array_size(json_object_get(choice, "ports"));
	step->rails_present = (int)number_member(rails, "present", 0, INT_MAX);
}

static struct step step_of(const json_t *line, const struct entry *entry)
{
	struct step step = { text_member(line, "id") ?: text_member(line, "job"),
			     text_member(line, "job"),
			     text_member(line, "step"),
			     (int)number_member(line, "restarts", 0, INT_MAX),
			     number_member(line, "time", 0, (int64_t)1 << 38) ?: entry->time,
			     .launched = entry->outcome.n,
			     .began = time_member(line, "began"),
			     .recorded = json_object_get(line, "record"),
			     .ended = text_equal(text_member(line, "event"), "end"),
			     .failed = json_is_true(json_object_get(line, "failed")) };
	struct messages *messages = step.launched ? &step.launch : &step.later;

	step.since = step.time;
	if (step.launched)
		read_launch(line, &step);
	if (step.recorded)
		messages_from_json(json_object_get(line, "told"), messages);
	else
		*messages = logged_messages(line);
	rank_groups_from_json(json_object_get(line, "ranks"), &step.ranks);
	tallies_from_json(json_object_get(line, "ports"), &step.ports);
	return step;
}

/* syslog may have cut the step's host list, which comes last. */
static json_t *parse(struct span text)
{
	static const char key[] = ",\"nodes\":\"";
	json_t *line = json_loadb(text.at, text.n, JSON_DISABLE_EOF_CHECK, NULL);
	const char *last = NULL;

	for (const char *at = text.at;
	     !line && (at = memmem(at, text.at + text.n - at, key, strlen(key))); at++)
		last = at;
	if (!last || memchr(last + strlen(key), '"', text.at + text.n - last - strlen(key)))
		return line;
	return json_loads(fmt("%.*s}", (int)(last - text.at), text.at), 0, NULL);
}

const char *reading_take(void *context, struct line line)
{
	struct reading *reading = context;
	struct entry entry = entry_read(line.text, line.length, reading->now / 1000);

	if (entry.kind != LINE_READ) {
		reading->skipped++;
		return NULL;
	}

	/* The same line may be in several logs. */
	size_t known = reading->seen.keys.n;
	if (!is_wanted(reading, span_unquoted(entry.job),
		       span_unquoted(span_member(entry.whole, "id"))) ||
	    index_of(&reading->seen, entry.whole.at, entry.whole.n) < known)
		return NULL;

	json_t *object = parse(entry.whole);
	bool newer = number_member(object, "record", 0, INT_MAX) > RECORD_VERSION;
	struct step step = step_of(newer ? NULL : object, &entry);

	json_decref(object);
	step.order = reading->lines.n;
	reading->newer += newer;
	if (step.job && step.name)
		PUSH(reading->lines, step);
	else
		reading->skipped++;
	return NULL;
}

static void read_file(struct reading *reading, int folder, const char *name)
{
	static char bytes[LARGEST_FILE];
	int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	ssize_t size = read(fd, bytes, sizeof(bytes));
	FILE *in = size > 0 ? fmemopen(bytes, size, "r") : NULL;
	const char *error;

	close(fd);
	if (!in)
		return;
	reading->skipped += !lines_read(name, in, reading_take, reading, &error);
	fclose(in);
}

static bool is_of_cluster(const struct record_file *file, const char *cluster)
{
	return text_equal(file->parts.at[0], cluster) || text_equal(cluster, UNKNOWN_CLUSTER) ||
	       text_equal(file->parts.at[0], UNKNOWN_CLUSTER);
}

static struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

const char *record_latest_job(const struct reading *reading)
{
	struct record_file latest = { 0 };

	EACH(path, reading->folders) {
		int folder = record_open_folder(*path, false);
		struct record_files files = record_list(folder, true);

		close(folder);
		EACH(file, files)
			if (is_of_cluster(file, reading->cluster) && file->written > latest.written)
				latest = *file;
	}
	return latest.name ? latest.parts.at[1] : NULL;
}

void reading_from_record(struct reading *reading)
{
	EACH(path, reading->folders) {
		int folder = record_open_folder(*path, false);
		struct record_files files = record_list(folder, false);

		KEEP(file, files,
		     is_wanted(reading, span_of(file->parts.at[2]), span_of(file->parts.at[1])));
		EACH(file, files)
			if (is_of_cluster(file, reading->cluster))
				read_file(reading, folder, file->name);
			else
				reading->elsewhere = text_printable(file->parts.at[0]);
		close(folder);
	}
}
