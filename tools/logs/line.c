// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the messages in a line, and who wrote each. Ranks share one output, so a line may hold
 * several, and any may be cut short.
 *
 *   any prefix HOST:PID:TID [GPU] NCCL INFO message
 *   any prefix HOST:PID:TID [GPU] file.cc:12 (function) NCCL WARN message
 */
#include <ctype.h>
#include <string.h>

#include "tools/logs/process.h"
#include "util/hostlist.h"

/* Less text than this before a header is only a launcher's prefix. */
#define LONGEST_PREFIX 24

/* No line that tells anything is shorter. */
#define SHORTEST_LINE 8

struct header {
	char *start; /* of the host's name, or of the mark if there is none */
	size_t name_length;
	long pid;
	char *message;
	unsigned int source;
};

/* Returns the colon before the digits that end here, or NULL. */
static char *skip_number_back(const char *line, char *end)
{
	char *at = end;

	while (at > line && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > line && at[-1] == ':' ? at - 1 : NULL;
}

/* Launchers put all sorts before the name, so it is found backwards from the nearest [GPU]. */
static void find_name(char *line, struct header *header)
{
	char *gpu = header->start;

	do
		gpu = memrchr(line, '[', gpu - line);
	while (gpu && !isdigit((unsigned char)gpu[1]) && gpu[1] != '-');

	char *tid = gpu && gpu > line && gpu[-1] == ' ' ? skip_number_back(line, gpu - 1) : NULL;
	char *pid = tid ? skip_number_back(line, tid) : NULL;
	if (!pid)
		return;
	header->start = line + (start_of_name(line, pid) - line);
	header->name_length = pid - header->start <= HOSTLIST_MAX_NAME ? pid - header->start : 0;
	header->pid = strtol(pid + 1, NULL, 10);
}

static unsigned int source_file(const char *start, const char *mark)
{
	static const struct {
		const char *file;
		enum source source;
	} files[] = { { "transport/nvls.", FROM_NVLS },
		      { "transport/p2p.", FROM_P2P },
		      { "transport/shm.", FROM_SHM },
		      { "include/alloc.", FROM_ALLOC } };

	for (size_t i = 0; i < COUNT(files); i++)
		if (memmem(start, mark - start, files[i].file, strlen(files[i].file)))
			return files[i].source;
	return 0;
}

static bool find_header(char *line, struct header *header)
{
	for (char *mark = line; (mark = strstr(mark, "NCCL ")); mark++) {
		const char *level = mark + strlen("NCCL ");
		bool warning = text_after(level, "WARN ");

		if (!warning && !text_after(level, "INFO ") && !text_after(level, "ATTN "))
			continue;
		*header = (struct header){
			.start = mark,
			.message = mark + strlen("NCCL INFO "),
			.source = warning ? FROM_WARN | source_file(line, mark) : FROM_INFO,
		};
		find_name(line, header);
		return true;
	}
	return false;
}

/*
 * Text that was cut short runs into the next name. Where that is plain already, the header is
 * moved to where the known name starts. names.c decides on the rest once all is read.
 */
static struct host_name *name_in(struct logs *logs, struct header *header, bool first)
{
	size_t length = header->name_length;
	struct host_name *name = logs_name(logs, header->start, length);

	for (size_t skip = 1; !name && skip < length; skip++) {
		struct host_name *end = logs_name(logs, header->start + skip, length - skip);

		if (end && (!first || name_process(end, header->pid))) {
			name = end;
			header->start += skip;
			logs->torn = true;
		}
	}
	if (!length)
		return NULL;
	if (!name) {
		name = NEW(struct host_name);
		name->text = text_slice(header->start, length);
		index_of(&logs->name_numbers, name->text, length);
		PUSH(logs->names, name);
	}
	name->lines++;
	name->began_line |= first;
	name->warned |= header->source & FROM_WARN;
	return name;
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
static void take_text(struct logs *logs, struct log_message message, char *text)
{
	char *end = strstr(text, " [repeated ");

	message.line.text = text;
	if (end && strstr(end, "across cluster]"))
		logs_take_message(logs, &(struct log_message){ .rank = -1,
							       .source = FROM_RAY,
							       .line = message.line });
	else
		end = strchr(text, '\0');
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	logs_take_message(logs, &message);
}

static void take_other(struct logs *logs, char *text, struct file_line line)
{
	struct log_message message = { .rank = rank_in(text), .source = FROM_OTHER, .line = line };
	const char *heading = strstr(text, "Last error:");

	if (logs->crashed)
		message.source |= FROM_CRASHED;
	/* Where NCCL had no warning to repeat, only the launcher's prefix follows the heading. */
	if (line.number <= logs->last_error && !heading && strlen(text) > logs->last_prefix) {
		message.source |= FROM_WARN;
		text += logs->last_prefix && text[logs->last_prefix - 1] == ' ' ?
				logs->last_prefix :
				0;
	}
	take_text(logs, message, text);
	logs->last_error = 0;
	if (heading && text_equal(heading, "Last error:")) {
		logs->last_error = line.number + 1;
		logs->last_prefix = heading - text;
	}
}

/* Watchdogs fire together, so their lines are often joined. */
static void take_others(struct logs *logs, char *text, struct file_line line)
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

static void take_messages(struct logs *logs, char *line, const char *file, size_t number)
{
	struct log_message message = { .rank = -1, .line = { file, number, NULL } };
	struct header header, next = { 0 };

	if (!find_header(line, &header)) {
		take_others(logs, line, message.line);
		return;
	}

	logs->last_error = 0;
	message.host = name_in(logs, &header, true);
	/* The program's own line may lack its end, and a traceback must not be missed. */
	if (header.start - line > LONGEST_PREFIX) {
		*header.start = '\0';
		take_others(logs, line, message.line);
	}
	for (bool more = true; more; header = next) {
		struct host_name *next_host = NULL;

		message.cut = false;
		if ((more = find_header(header.message, &next))) {
			next_host = name_in(logs, &next, false);
			message.cut = next.start[-1] != ' ';
			*next.start = '\0';
			logs->torn = true;
		}

		char *intruder = intruder_in(header.message);
		if (intruder) {
			take_others(logs, intruder, message.line);
			*intruder = '\0';
			message.cut = logs->torn = true;
		}
		message.pid = header.pid;
		message.source = header.source;
		take_text(logs, message, header.message);
		message.host = next_host;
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
	for (char *rest = line.text, *text; (text = strsep(&rest, "\n"));)
		if (strlen(text) >= SHORTEST_LINE)
			take_messages(logs, text, line.file, line.number);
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
