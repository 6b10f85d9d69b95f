// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the messages in a line, and who wrote each. Ranks share one output, so a line may hold
 * several, and any may be cut short.
 *
 *   any prefix HOST:PID:TID [GPU] NCCL INFO message
 *   any prefix HOST:PID:TID [GPU] file.cc:12 (function) NCCL WARN message
 */
#include <ctype.h>

#include "tools/logs/process.h"
#include "util/hostlist.h"

/* Less text than this before a header is only a launcher's prefix. */
#define LONGEST_PREFIX 24

/* No line that tells anything is shorter. */
#define SHORTEST_LINE 8

/* Returns the colon before the digits that end here, or NULL. */
static char *skip_number_back(const char *line, char *end)
{
	char *at = end;

	while (at > line && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > line && at[-1] == ':' ? at - 1 : NULL;
}

/* Launchers put all sorts before the name, so its end is found backwards from the nearest [GPU]. */
static char *end_of_name(const char *line, char *mark)
{
	char *gpu = mark;

	do
		gpu = memrchr(line, '[', gpu - line);
	while (gpu && !isdigit((unsigned char)gpu[1]) && gpu[1] != '-');

	char *tid = gpu && gpu > line && gpu[-1] == ' ' ? skip_number_back(line, gpu - 1) : NULL;
	return tid ? skip_number_back(line, tid) : NULL;
}

/*
 * Text that was cut short runs into the next name. Where that is plain already, the header is
 * moved to where the known name starts. names.c decides on the rest once all is read.
 */
static struct host_name *name_at(struct logs *logs, char **start, size_t length, long pid,
				 bool first)
{
	struct host_name *name = logs_name(logs, *start, length);

	for (size_t skip = 1; !name && skip < length; skip++) {
		struct host_name *end = logs_name(logs, *start + skip, length - skip);

		if (end && (!first || name_process(end, pid))) {
			name = end;
			*start += skip;
			logs->torn = true;
		}
	}
	if (!name) {
		name = NEW(struct host_name);
		name->text = text_slice(*start, length);
		index_of(&logs->name_numbers, name->text, length);
		PUSH(logs->names, name);
	}
	name->lines++;
	name->began_line |= first;
	return name;
}

/* Moves the message on to the next of NCCL's in its text. Returns where that starts, or NULL. */
static char *next_message(struct logs *logs, struct log_message *message, bool first)
{
	char *text = message->line.text, *mark = text;

	while ((mark = strstr(mark, "NCCL ")) && !text_after(mark, "NCCL INFO ") &&
	       !text_after(mark, "NCCL WARN ") && !text_after(mark, "NCCL ATTN "))
		mark++;
	if (!mark)
		return NULL;

	char *end = end_of_name(text, mark);
	char *start = end ? text + (start_of_name(text, end) - text) : mark;
	message->line.text = mark + strlen("NCCL INFO ");
	message->source = text_after(mark, "NCCL W") ? FROM_WARN : FROM_INFO;
	message->header = end ? end : text;
	message->host = NULL;
	*mark = '\0';
	if (end && end > start && end - start <= HOSTLIST_MAX_NAME) {
		message->pid = strtol(end + 1, NULL, 10);
		message->host = name_at(logs, &start, end - start, message->pid, first);
		message->host->warned |= message->source & FROM_WARN;
	}
	return start;
}

/* PyTorch starts a line with the rank in the job. The one in its text may be of a smaller group. */
static long rank_in(const char *line)
{
	const char *at = strstr(line, "[rank");

	if (!at && !(at = strstr(line, "[Rank ")))
		return -1;

	char *end;
	long rank = strtol(at + strlen("[rank"), &end, 10);
	return *end == ']' && rank >= 0 && rank < MAX_RANKS ? rank : -1;
}

/* Ray prints one of many like lines, with a count after it. */
static void take_text(struct logs *logs, const struct log_message *message)
{
	struct log_message count = { .rank = -1, .source = FROM_RAY, .line = message->line };
	char *text = message->line.text, *end = strstr(text, " [repeated ");

	if (end && strstr(end, "across cluster]"))
		logs_take_message(logs, &count);
	else
		end = strchr(text, '\0');
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	logs_take_message(logs, message);
}

static void take_other(struct logs *logs, char *text, struct line line)
{
	struct log_message message = { .rank = rank_in(text), .source = FROM_OTHER, .line = line };
	const char *heading = strstr(text, "Last error:");

	message.line.text = text;
	if (logs->crashed)
		message.source |= FROM_CRASHED;
	/* Where NCCL had no warning to repeat, only the launcher's prefix follows the heading. */
	if (line.number <= logs->last_error && !heading && strlen(text) > logs->last_prefix) {
		message.source |= FROM_WARN;
		if (logs->last_prefix && text[logs->last_prefix - 1] == ' ')
			message.line.text += logs->last_prefix;
	}
	take_text(logs, &message);
	logs->last_error = 0;
	if (heading && text_equal(heading, "Last error:")) {
		logs->last_error = line.number + 1;
		logs->last_prefix = heading - text;
	}
}

/* Watchdogs fire together, so their lines are often joined. */
static void take_others(struct logs *logs, char *text, struct line line)
{
	for (char *end; (end = strstr(text, "before timing out.")); text = end + 1) {
		end += strlen("before timing out");
		*end = '\0';
		take_other(logs, text, line);
	}
	take_other(logs, text, line);
}

/* PyTorch's errors are not buffered, so they land in the middle of NCCL's messages. */
static char *intruder_in(char *text)
{
	for (; (text = strchr(text, '[')); text++)
		if ((text[1] == 'E' && (text[2] == ' ' || isdigit((unsigned char)text[2]))) ||
		    (text_after(text, "[rank") && text_after(text + strcspn(text, "] "), "]:")))
			break;
	return text;
}

static void take_messages(struct logs *logs, struct line line)
{
	struct log_message next = { .rank = -1, .line = line };
	char *start = next_message(logs, &next, true);

	if (!start) {
		take_others(logs, line.text, line);
		return;
	}

	logs->last_error = 0;
	/* The program's own line may lack its end, and a traceback must not be missed. */
	if (start - line.text > LONGEST_PREFIX) {
		*start = '\0';
		take_others(logs, line.text, line);
	}
	while (start) {
		struct log_message message = next;

		if ((start = next_message(logs, &next, false))) {
			message.cut = start[-1] != ' ';
			*start = '\0';
			logs->torn = true;
		}

		char *intruder = intruder_in(message.line.text);
		if (intruder) {
			take_others(logs, intruder, line);
			*intruder = '\0';
			message.cut = logs->torn = true;
		}
		take_text(logs, &message);
	}
}

/*
 * Drops colour codes. A log copied from a web page has no-break spaces, and one that was kept as
 * JSON has its line ends spelt out.
 */
static void clean(char *text)
{
	char *out = text;

	for (const char *at = text; *at; at += *at != '\0') {
		if (*at == '\033' && at[1] == '[')
			for (at += 2; *at >= ' ' && *at < '@';)
				at++;
		else if (*at == '\xa0' && out > text && out[-1] == '\xc2')
			out[-1] = ' ';
		else if (*at == 'n' && out > text && out[-1] == '\\')
			out[-1] = '\n';
		else
			*out++ = *at;
	}
	*out = '\0';
}

const char *logs_take_line(void *context, struct line line)
{
	struct logs *logs = context;

	if (strpbrk(line.text, "\033\xa0\\"))
		clean(line.text);
	for (char *rest = line.text; (line.text = strsep(&rest, "\n"));)
		if (strlen(line.text) >= SHORTEST_LINE)
			take_messages(logs, line);
	if (logs->names.n > HOSTLIST_MAX_HOSTS)
		return fmt("more than the limit of %d hosts", HOSTLIST_MAX_HOSTS);
	return NULL;
}

struct logs *logs_new(void)
{
	struct logs *logs = NEW(struct logs);

	logs->matcher = matcher_new();
	return logs;
}
