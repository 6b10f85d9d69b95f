// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the agent's result and applies it. This runs just before exec(), so nothing is freed. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>

#include "plugin/plugin.h"

/* Without PATH, as under --export=NONE, shells search these. They would not once it is set. */
#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct result result_read(int fd)
{
	static char *bytes;
	struct result last = { 0 };
	struct stat status;

	if (fstat(fd, &status) < 0 || (size_t)status.st_size > RESULT_MAX_SIZE)
		return last;
	bytes = calloc(1, status.st_size + 1);

	ssize_t size = bytes ? pread(fd, bytes, status.st_size, 0) : 0;
	for (ssize_t start = 0, at = 0; at < size;) {
		ssize_t next = at + (ssize_t)strlen(bytes + at) + 1;

		if (bytes[at] == OP_END) {
			last = (struct result){ bytes + start, bytes + at };
			start = next;
		}
		at = next;
	}
	return last;
}

const char *result_find(struct result result, enum result_op op)
{
	EACH_RECORD(record, result)
		if (*record == (char)op)
			return record + 1;
	return NULL;
}

static bool any_exists(const char *patterns)
{
	char *copy = strdup(patterns);
	bool found = !copy;

	for (char *rest = copy; rest && !found;) {
		struct stat status;
		glob_t matches;

		if (glob(strsep(&rest, "\t"), GLOB_NOSORT, NULL, &matches) == 0)
			for (size_t i = 0; i < matches.gl_pathc; i++)
				found |= stat(matches.gl_pathv[i], &status) == 0 && status.st_size;
		globfree(&matches);
	}
	free(copy);
	return found;
}

/* Another plugin may have lowered it. If srun propagates a limit, Slurm applies that later. */
static uint64_t memlock_limit(spank_t spank)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return job_variable(spank, "SLURM_RLIMIT_MEMLOCK") ? limit.rlim_max : limit.rlim_cur;
}

struct task_view result_check_needs(spank_t spank, struct result result)
{
	struct task_view view = { .memlock = memlock_limit(spank) };
	int opened = 0;
	int withheld = 0;
	int missing = 0;

	EACH_RECORD(record, result) {
		/* EPERM is the cgroup's answer, where cards are GRES and the step has only some. */
		if (*record == OP_NEED_DEVICE) {
			int fd = open(record + 1, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

			++*(fd >= 0 ? &opened : errno == EPERM ? &withheld : &missing);
			close(fd);
		}
		if (*record == OP_NEED_VERBS && !any_exists(record + 1))
			view.trouble |= TROUBLE_VERBS;
		if (*record == OP_NEED_MEMLOCK && view.memlock < strtoull(record + 1, NULL, 10))
			view.trouble |= TROUBLE_MEMLOCK;
	}
	if (!opened && withheld + missing)
		view.trouble |= TROUBLE_DEVICES;
	else if (missing)
		view.trouble |= TROUBLE_SOME_DEVICES;
	return view;
}

static void set(spank_t spank, FILE *record, const char *name, const char *value, size_t prefix)
{
	if (value && spank_setenv(spank, name, value, 1) == ESPANK_SUCCESS)
		record_write(record, name, value, prefix);
}

static void prepend(spank_t spank, FILE *record, const char *name, const char *folders)
{
	const char *old = job_variable(spank, name);
	size_t length = strlen(folders);
	const char *rest = !old && strcmp(name, "PATH") == 0 ? DEFAULT_PATH : old;
	char *joined;

	if (!rest || !*rest) {
		set(spank, record, name, folders, 0);
		return;
	}
	if (old && strncmp(old, folders, length) == 0 && (!old[length] || old[length] == ':'))
		return;
	if (asprintf(&joined, "%s:%s", folders, rest) > 0) {
		set(spank, record, name, joined, old ? length + 1 : 0);
		free(joined);
	}
}

/* Tasks that see the same GPUs take them in turn. Under --gpus-per-task=1, each sees only one. */
static void set_gpu(spank_t spank, FILE *record, const char *name)
{
	const char *list = job_variable(spank, "CUDA_VISIBLE_DEVICES");
	uint32_t local_rank = number_item(spank, S_TASK_ID);
	uint32_t visible = 0;
	char number[16];

	if (!list || !*list)
		list = job_variable(spank, "ROCR_VISIBLE_DEVICES");
	for (; list && *list; list = strchr(list + 1, ','))
		visible++;
	snprintf(number, sizeof(number), "%u", visible ? local_rank % visible : local_rank);
	set(spank, record, name, number, 0);
}

static void assign(spank_t spank, FILE *record, int op, const char *name, const char *value)
{
	const char *old = job_variable(spank, name);

	if (op == OP_SET || (op == OP_OVERRIDE && old))
		set(spank, record, name, value, 0);
	else if (op == OP_COPY && *value)
		set(spank, record, name, job_variable(spank, value + 1), 0);
	else if (op == OP_GPU)
		set_gpu(spank, record, name);
	else if (op == OP_PREPEND)
		prepend(spank, record, name, value);
	else if (op == OP_KEEP && (!old || strcmp(old, value) != 0))
		spank_setenv(spank, name, value, 1);
}

void result_export(spank_t spank, struct result result, bool rdma_usable)
{
	char *exported = NULL;
	size_t size = 0;
	FILE *record = open_memstream(&exported, &size);

	if (!record)
		return;
	EACH_RECORD(line, result) {
		const char *equals = *line ? strchr(line + 1, '=') : NULL;
		char *name = equals ? strndup(line + 1, equals - line - 1) : NULL;

		if (*line == OP_UNSET)
			spank_unsetenv(spank, line + 1);
		else if (name)
			assign(spank, record,
			       *line == OP_SET_IF_RDMA && rdma_usable ? OP_SET : *line, name,
			       equals + 1);
		free(name);
	}
	if (fclose(record) == 0 && size)
		spank_setenv(spank, RECORD_VARIABLE, exported, 1);
	free(exported);
}

/* What a batch script or an outer step was given is that node's, and not the user's own. */
void exports_undo(spank_t spank)
{
	const char *inherited = job_variable(spank, RECORD_VARIABLE);
	char *copy = inherited ? strdup(inherited) : NULL;
	struct record_entry entry;

	const char *rest = copy;
	for (int i = 0; rest && i < RECORD_MAX_ENTRIES && record_next(&rest, &entry); i++) {
		const char *value = job_variable(spank, entry.name);
		const char *original = record_undo(&entry, value);

		if (!original)
			spank_unsetenv(spank, entry.name);
		else if (original != value)
			spank_setenv(spank, entry.name, original, 1);
	}
	spank_unsetenv(spank, RECORD_VARIABLE);
	free(copy);
}
