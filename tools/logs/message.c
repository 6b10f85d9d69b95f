// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps what is new in a message. This runs for every line of gigabytes, so nothing here takes
 * memory for what it has seen before.
 */
#include <ctype.h>
#include <fnmatch.h>

#include "tools/logs/process.h"

/* Up to this many processes, one that starts anew under an old id counts as another. */
#define MAX_RESTARTS 1024

/* Warnings that agree in this many letters are quoted once. */
#define TELLING_LETTERS 24

static struct process *new_process(struct logs *logs, const struct log_message *message)
{
	struct process *process = NEW(struct process);

	*process = (struct process){ .host = message->host,
				     .pid = message->pid,
				     .start = { message->line.file, message->line.number, NULL },
				     .first = logs->messages,
				     .rank = message->rank,
				     .earlier = process };
	PUSH(logs->processes, process);
	return process;
}

/* A process prints these once. Containers give the next job's processes the same ids. */
static bool starts_anew(const struct process *process, const struct match *matches)
{
	return process->shown[CLUE_INIT_DONE] &&
	       ((matches[CLUE_BOOTSTRAP].signature && process->shown[CLUE_BOOTSTRAP]) ||
		(matches[CLUE_VERSION].signature && process->shown[CLUE_VERSION]));
}

static struct process *named_process(struct logs *logs, const struct log_message *message,
				     const struct match *matches)
{
	struct processes *all = &message->host->processes;
	struct process *process = name_process(message->host, message->pid);

	if (process && (logs->processes.n >= MAX_RESTARTS || !starts_anew(process, matches)))
		return process;
	if (all->n < MAX_PROCESSES_OF_HOST) {
		size_t known = logs->pids.keys.n;

		message->host->borrowed_pid |=
			index_of(&logs->pids, &message->pid, sizeof(long)) < known;
		PUSH(*all, new_process(logs, message));
		logs->last_named = logs->processes.n;
	}
	return *LAST(*all);
}

/* Once another process has started, a line without a host may be of another job. */
static struct process *unnamed_process(struct logs *logs, const struct log_message *message)
{
	while ((long)logs->unnamed.n <= message->rank + 1)
		PUSH(logs->unnamed, NULL);

	struct process **process = &logs->unnamed.at[message->rank + 1];
	if (!*process ||
	    ((*process)->pid != (long)logs->last_named && logs->processes.n < MAX_RANKS)) {
		*process = new_process(logs, message);
		(*process)->pid = (long)logs->last_named;
	}
	return *process;
}

/* "3 nranks 16 cudaDev 3 ... commId 0x5e - Init START", after the word "rank". */
static void note_rank(struct logs *logs, struct process *process, const char *text)
{
	char *end;
	long rank = strtol(text, &end, 10);

	if (strncasecmp(end, " nranks ", strlen(" nranks ")) != 0)
		return;

	long ranks = strtol(end + strlen(" nranks "), &end, 10);
	if (rank < 0 || rank >= ranks || ranks < 2 || ranks > MAX_RANKS ||
	    !(!*end || text_after(end, " cudaDev ") || text_after(end, " nNodes ") ||
	      text_after(end, " - ")))
		return;
	if (ranks > process->ranks) {
		process->rank = rank;
		process->ranks = ranks;
	}

	const char *id = strstr(end, " commId 0x");
	size_t length = id ? strspn(id += strlen(" commId 0x"), "0123456789abcdef") : 0;
	bool whole = length && text_after(id + length, " - Init");
	logs->torn |= id && !whole;
	if (whole && process->ids < MAX_VALUES)
		logs_join(logs, process, id, length);
}

/* "mlx5_0:1/IB [1]mlx5_1:1/IB [RO]" is whole if its ports are, and are numbered without a gap. */
static bool ports_are_whole(const char *list)
{
	struct strings ports = text_split(fmt("[0]%s", list), " ");

	/* Some releases group the ports that they merge: "={[0] mlx5_0:1/IB, [1] mlx5_1:1/IB}". */
	if (strchr(list, '{'))
		return fnmatch("*}?( )?([[]RO[]])", list, FNM_EXTMATCH) == 0;

	KEEP(port, ports, !text_equal(*port, "[RO]"));
	EACH(port, ports)
		if (fnmatch(fmt("[[]%td]+([!:]):+([0-9])/@(IB|RoCE)?(/SHARP)", port - ports.at),
			    *port, FNM_EXTMATCH) != 0)
			return false;
	return true;
}

static enum form form_of(const struct signature *signature, const char *value)
{
	if (signature->clue == CLUE_PORTS)
		return ports_are_whole(value) ? FORM_WHOLE : FORM_ODD;
	if (!signature->form || fnmatch(signature->form, value, FNM_EXTMATCH) == 0)
		return FORM_WHOLE;
	return signature->clue == CLUE_SETTING && !strchr(value, ' ') ? FORM_PLAUSIBLE : FORM_ODD;
}

static bool equals(const char *text, const char *slice, size_t length)
{
	return strncmp(text, slice, length) == 0 && !text[length];
}

bool worded_alike(const char *a, const char *b)
{
	for (size_t letters = 0; letters < TELLING_LETTERS; letters++, a++, b++) {
		while (*a && !isalpha((unsigned char)*a))
			a++;
		while (*b && !isalpha((unsigned char)*b))
			b++;
		if (*a != *b || !*a)
			return *a == *b;
	}
	return true;
}

/* A fault is kept once, but what is not understood is kept once for each wording. */
static bool repeats(const struct sighting *seen, struct match match, const char *text)
{
	if (!match.signature->fault || match.signature->own)
		return equals(seen->value, match.value, match.length);
	return match.signature->code != FINDING_OTHER_WARNING ||
	       worded_alike(seen->line.text, text);
}

static const char *kept(struct logs *logs, const char *text, size_t length)
{
	char copy[MAX_KEPT_TEXT + 1];

	*copy = '\0';
	strncat(copy, text, length < MAX_KEPT_TEXT ? length : MAX_KEPT_TEXT);

	size_t number = index_of_text(&logs->texts, copy);
	return logs->texts.keys.at[number].bytes;
}

/* Some lines without NCCL's header have a host's name just before these words. */
static const char *host_in(const char *text, size_t *length)
{
	static const char *const marks[] = { ": Test NCCL failure",   ": Test CUDA failure",
					     ": Test HIP failure",    ": Test timeout",
					     ": got completion with", " exited on signal" };
	/* srun ends the other tasks itself. */
	const char *end = strstr(text, "srun: error: ") && !strstr(text, "Terminated") ?
				  strstr(text, ": task") :
				  NULL;

	for (size_t i = 0; i < COUNT(marks) && !end; i++)
		end = strstr(text, marks[i]);
	*length = end ? end - start_of_name(text, end) : 0;
	return end ? end - *length : text;
}

static void note(struct logs *logs, struct process *process, struct match match,
		 const struct log_message *message)
{
	const struct signature *signature = match.signature;
	const char *text = message->line.text, *name = text;
	size_t name_length = signature->clue == CLUE_SETTING ? strcspn(text, " ") : 0, others = 0;

	if (signature->fault && !message->host)
		name = host_in(text, &name_length);
	EACH(seen, process->seen) {
		if (seen->signature != signature ||
		    !equals(seen->name ? seen->name : "", name, name_length))
			continue;
		if (repeats(seen, match, text)) {
			seen->count++;
			return;
		}
		others++;
	}
	/* What has a name has a limit of its own, so that it cannot crowd out a fault. */
	if (others == (signature->own ? MAX_SIGHTINGS : MAX_VALUES) ||
	    (name_length && process->seen.n >= MAX_SIGHTINGS))
		return;

	struct sighting sighting = { .name = name_length ? kept(logs, name, name_length) : NULL,
				     .value = kept(logs, match.value, match.length),
				     .line = { message->line.file, message->line.number,
					       kept(logs, text, MAX_KEPT_TEXT) },
				     .signature = signature,
				     .count = 1,
				     .source = message->source };

	struct sighting *latest = &logs->latest[signature->clue];
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);
	sighting.form = latest->signature == signature && latest->value == sighting.value ?
				latest->form :
				form_of(signature, sighting.value);
	mem_use(outer);
	mem_free(&scratch);
	*latest = sighting;
	PUSH(process->seen, sighting);
	process->shown[signature->clue] = true;
}

/* A value that runs to the end of a message that was cut short was never used. */
static bool usable(struct match match, const struct log_message *message)
{
	if (match.signature->fault || !strchr(match.signature->wordings, '%'))
		return true;
	return match.length && (!message->cut || match.value[match.length]);
}

void logs_take_message(struct logs *logs, const struct log_message *message)
{
	struct match matches[CLUE_COUNT] = { 0 };
	bool any = matcher_find(logs->matcher, message, matches);

	if (!any && message->source & FROM_OTHER)
		return;

	struct process *process = message->host ? named_process(logs, message, matches) :
						  unnamed_process(logs, message);
	process->lines++;
	process->last = logs->messages++;
	for (const struct match *match = matches; any && match < matches + CLUE_COUNT; match++) {
		if (!match->signature || match->signature->harmless || !usable(*match, message))
			continue;
		if (match->signature->clue != CLUE_RANK)
			note(logs, process, *match, message);
		else if (message->host)
			note_rank(logs, process, match->value);
	}

	logs->torn |= matches[CLUE_TORN].signature != NULL;

	const struct signature *fault = matches[CLUE_NONE].signature;
	logs->crashed |= fault && message->source & FROM_OTHER &&
			 (fault->code == FINDING_TRACEBACK || fault->code == FINDING_NCCL_ERROR);
}
