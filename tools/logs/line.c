// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds NCCL's messages in a line and keeps what is new in them. It runs for every line of
 * gigabytes, so nothing here takes memory for what it has seen before.
 *
 *   any prefix HOST:PID:TID [GPU] NCCL INFO message
 *   any prefix HOST:PID:TID [GPU] file.cc:12 (function) NCCL WARN message
 */
#include <ctype.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "tools/logs/host.h"
#include "util/hostlist.h"

struct header {
	char *start; /* of the host's name, or of the mark if there is none */
	size_t name_length;
	char *message;
	enum source source;
};

static const char *skip_number_back(const char *line, const char *end)
{
	const char *at = end;

	while (at > line && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > line && at[-1] == ':' ? at - 1 : NULL;
}

static bool name_letter(char letter)
{
	return isalnum((unsigned char)letter) || letter == '-' || letter == '_' || letter == '.';
}

/* Launchers put all sorts before the name, so it is found backwards from the mark. */
static void find_name(char *line, struct header *header)
{
	for (char *gpu = header->start; (gpu = memrchr(line, '[', gpu - line));) {
		const char *end = gpu > line && gpu[-1] == ' ' ? gpu - 1 : NULL;

		for (int numbers = 0; end && numbers < 2; numbers++)
			end = skip_number_back(line, end);
		if (!end)
			continue;

		char *name = line + (end - line);
		/* Two dots are the end of someone's "loading...". */
		while (name > line && name_letter(name[-1]) && (name[-1] != '.' || *name != '.'))
			name--;
		while (name < end && !isalnum((unsigned char)*name))
			name++;
		header->start = name;
		header->name_length = end - name <= HOSTLIST_MAX_NAME ? end - name : 0;
		return;
	}
}

static bool find_header(char *line, struct header *header)
{
	/* For lines as short as these, strchr() is much quicker than strstr(). */
	for (char *mark = line; (mark = strchr(mark, 'N')); mark++) {
		if (mark[1] != 'C' || strncmp(mark, "NCCL ", 5) != 0)
			continue;

		bool warning = strncmp(mark + 5, "WARN ", 5) == 0;

		if (!warning && strncmp(mark + 5, "INFO ", 5) != 0 &&
		    strncmp(mark + 5, "ATTN ", 5) != 0)
			continue;
		*header = (struct header){ mark, 0, mark + strlen("NCCL INFO "),
					   warning ? FROM_WARN : FROM_INFO };
		find_name(line, header);
		return true;
	}
	return false;
}

/* The tree's keys are hosts, whose first member is the name. */
static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Output comes in runs from one host, so the latest is tried first. */
static struct host *known_host(struct logs *logs, const char *name)
{
	if (logs->latest && strcmp(logs->latest->name, name) == 0)
		return logs->latest;

	struct host **found = tfind(&name, &logs->by_name, by_name);
	logs->latest = found ? *found : NULL;
	return logs->latest;
}

/*
 * Where two ranks wrote at once, a name is glued to the end of a message that was cut short.
 * Only a name seen before can be told from it, and the header is moved to where that starts.
 */
static struct host *host_of(struct logs *logs, struct header *header, bool glued)
{
	char name[HOSTLIST_MAX_NAME + 1];
	struct host *host;

	memcpy(name, header->start, header->name_length);
	name[header->name_length] = '\0';
	for (size_t skip = 0; name[skip] && (glued || !skip); skip++)
		if ((host = known_host(logs, name + skip))) {
			header->start += skip;
			return host;
		}
	logs->too_many_hosts |= logs->hosts.n == HOSTLIST_MAX_HOSTS;
	if (!*name || glued || logs->too_many_hosts)
		return &logs->unnamed;
	host = NEW(struct host);
	host->name = text_copy(name);
	mem_checked(tsearch(host, &logs->by_name, by_name));
	PUSH(logs->hosts, host);
	return host;
}

static struct file_line kept(struct file_line line)
{
	line.text = text_slice(line.text, strnlen(line.text, MAX_KEPT_TEXT));
	return line;
}

static bool equals(const char *text, const char *slice, size_t length)
{
	return strncmp(text, slice, length) == 0 && !text[length];
}

static void note_clue(struct host *host, enum clue clue, const char *value, size_t length,
		      struct file_line line)
{
	struct sightings *seen = &host->clues[clue];

	length = MIN(length, MAX_KEPT_TEXT);
	EACH(sighting, *seen)
		if (equals(sighting->value, value, length))
			return;
	if (length && seen->n < MAX_SIGHTINGS)
		PUSH(*seen, (struct sighting){ NULL, text_slice(value, length), kept(line) });
}

static void note_symptom(struct host *host, enum cause cause, struct file_line line)
{
	EACH(symptom, host->symptoms)
		if (symptom->cause == cause)
			return;
	PUSH(host->symptoms, (struct symptom){ cause, kept(line) });
}

/* "NCCL_IB_TC set by environment to 104." and, for some, "NCCL_IB_HCA set to mlx5". */
static bool note_setting(struct host *host, struct file_line line)
{
	const char *name = line.text;

	if (!*name || strncmp(name + 1, "CCL_", 4) != 0)
		return false;

	size_t length = strcspn(name, " ");
	const char *value = text_after(name + length, " set by environment to ");
	if (!value)
		value = text_after(name + length, " set to ");
	if (!value || length > MAX_KEPT_TEXT || host->settings.n == MAX_SETTINGS)
		return false;
	EACH(setting, host->settings)
		if (equals(setting->name, name, length))
			return true;

	size_t digits = strspn(value, "-0123456789");
	size_t size = text_equal(value + digits, ".") ? digits : strnlen(value, MAX_KEPT_TEXT);
	PUSH(host->settings,
	     (struct sighting){ text_slice(name, length), text_slice(value, size), kept(line) });
	return true;
}

/* Buffers are flushed in the middle of lines, and half a list of ports must not count as fewer. */
static bool complete(const struct signature *signature, const char *value, size_t length)
{
	if (signature->clue == CLUE_VERSION) {
		const char *last_dot = memrchr(value, '.', length);

		return isdigit((unsigned char)*value) && last_dot != memchr(value, '.', length) &&
		       isdigit((unsigned char)last_dot[1]);
	}
	return !signature->until || !*signature->until || value[length];
}

static bool note_signature(struct host *host, const struct signature *signature, const char *rest,
			   struct file_line line)
{
	const char *value = signature->value ? signature->value : rest;
	size_t length = signature->until ? strcspn(value, signature->until) : strlen(value);

	if (signature->cause && signature->cause != CAUSE_HARMLESS)
		note_symptom(host, signature->cause, line);
	if (!signature->clue || !complete(signature, value, length))
		return !signature->clue;
	note_clue(host, signature->clue, value, length, line);
	/* Only the receiving side tells: on many GPUs, NCCL sends through the host by choice. */
	if (signature->clue == CLUE_CHANNEL && text_after(signature->text, "[receive]")) {
		const char *state = strstr(rest, "/GDRDMA") ? "on" : "off";

		note_clue(host, CLUE_GPUDIRECT, state, strlen(state), line);
	}
	return true;
}

/* Ray prints one of many like lines, with a count after it. */
static void trim(struct logs *logs, char *message, struct file_line line)
{
	char *end = strchr(message, '[') ? strstr(message, " [repeated ") : NULL;

	if (end && strstr(end, "across cluster]")) {
		line.text = message;
		note_symptom(&logs->unnamed, CAUSE_LINES_MISSING, line);
	} else {
		end = strchr(message, '\0');
	}
	while (end > message && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
}

/* Returns whether the message told anything. */
static bool take_message(const struct logs *logs, struct host *host, enum source source,
			 const char *message, struct file_line line)
{
	const char *rest;

	line.text = message;
	if (source == FROM_INFO && note_setting(host, line))
		return true;

	const struct signature *signature = matcher_find(logs->matcher, source, message, &rest);
	return signature && note_signature(host, signature, rest, line);
}

void logs_take_line(struct logs *logs, char *line, const char *file, size_t number)
{
	struct file_line where = { file, number, NULL };
	struct header header, next;

	if (!find_header(line, &header)) {
		logs->any |= take_message(logs, &logs->unnamed, FROM_OTHER, line, where);
		return;
	}
	logs->any = true;

	struct host *host = host_of(logs, &header, false);
	while (find_header(header.message, &next)) {
		struct host *next_host = host_of(logs, &next, true);

		*next.start = '\0';
		/* A message that was cut short would give a value that was never used. */
		if (header.source == FROM_WARN)
			take_message(logs, host, header.source, header.message, where);
		host = next_host;
		header = next;
	}
	trim(logs, header.message, where);
	take_message(logs, host, header.source, header.message, where);
}
