// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/step_json.h"
#include "util/clock.h"
#include "watch/rank_groups.h"

#define NAME_PARTS 6

/* This file's time says when the folder was last pruned. */
#define STAMP ".pruned"
#define PRUNE_EVERY_SECONDS 3600

const char *record_folder(const char *setting, const struct user *user)
{
	if (*setting == '/')
		return fmt("%s/%s", setting, user->name);
	return fmt("%s%s", user->home, text_after(setting, "~") ?: "/.local/state/snccl");
}

int record_open_folder(const char *folder, bool make)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat name;
	struct stat status;

	if (fd < 0 && errno == ENOENT && make) {
		for (const char *end = folder; *end;)
			mkdir(text_slice(folder, (end = strchrnul(end + 1, '/')) - folder), 0700);
		fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	/* In a folder that all users share, another may have put a link or a folder there first. */
	if (fd >= 0 &&
	    (lstat(folder, &name) < 0 || name.st_uid != getuid() || fstat(fd, &status) < 0 ||
	     status.st_uid != getuid() || status.st_mode & S_IWOTH ||
	     (!S_ISLNK(name.st_mode) && name.st_ino != status.st_ino))) {
		close(fd);
		return -1;
	}
	return fd;
}

static int by_age(const void *left, const void *right)
{
	return ORDER(((const struct record_file *)right)->written,
		     ((const struct record_file *)left)->written);
}

struct record_files record_list(int folder, bool sorted)
{
	DIR *entries = fdopendir(openat(folder, ".", O_RDONLY | O_CLOEXEC));
	struct record_files files = { 0 };
	struct stat status = { 0 };

	if (!entries)
		return files;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		struct strings parts = text_split(entry->d_name, ".");

		if (parts.n == NAME_PARTS &&
		    text_equal(strrchr(entry->d_name, '.'), RECORD_SUFFIX) &&
		    (!sorted || fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0))
			PUSH(files, (struct record_file){ text_copy(entry->d_name), parts,
							  status.st_mtim.tv_sec * (int64_t)1e9 +
								  status.st_mtim.tv_nsec });
	}
	closedir(entries);
	if (sorted)
		SORT(files, by_age);
	return files;
}

static void prune(struct strings path, int unused)
{
	int folder = record_open_folder(path.at[0], false);
	int64_t oldest = (time(NULL) - RECORD_KEEP_DAYS * 86400L) * (int64_t)1e9;
	struct stat stamp;

	(void)unused;
	if (fstatat(folder, STAMP, &stamp, AT_SYMLINK_NOFOLLOW) < 0 ||
	    labs(time(NULL) - stamp.st_mtime) > PRUNE_EVERY_SECONDS) {
		/* First, or all tasks of an array would do it at once. */
		mknodat(folder, STAMP, S_IFREG | 0600, 0);
		utimensat(folder, STAMP, NULL, AT_SYMLINK_NOFOLLOW);

		struct record_files files = record_list(folder, true);
		EACH(file, files)
			if (file->written < oldest || file - files.at >= RECORD_KEEP_FILES)
				unlinkat(folder, file->name, 0);
	}
	close(folder);
}

/*
 * The words are the folder, the file, the launch and the new line. Each write opens the file anew,
 * as NFS shows other hosts only what has been closed.
 */
static void append(struct strings words, int unused)
{
	int folder = record_open_folder(words.at[0], true);
	int fd = openat(folder, words.at[1],
			O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat status;

	(void)unused;
	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == getuid()) {
		bool empty =
			!status.st_size || (status.st_size > RECORD_BYTES && !ftruncate(fd, 0));

		dprintf(fd, "%s%s", empty ? words.at[2] : "", words.at[3]);
	}
	close(fd);
	close(folder);
}

/* A step on one node leaves nothing as long as all is well, unless its ranks have peers. */
static bool is_worth_keeping(const struct event *event, struct findings findings)
{
	return event->options->several_nodes || findings.n || event->failed ||
	       groups_show_trouble(event->ranks) ||
	       (event->options->larger_job && groups_are_part(event->ranks));
}

static const char *line_of(const struct event *event, struct findings findings, const char *user)
{
	struct messages messages = findings_fold(findings);
	json_t *line = event_json(event, user);
	json_t *told = json_array();

	EACH(message, messages)
		json_array_append_new(told, json_message(message));
	json_object_set_new(line, "record", json_integer(RECORD_VERSION));
	json_object_set_new(line, "told", told);
	if (event->kind != EVENT_LAUNCH) {
		json_object_set_new(line, "ranks", json_rank_groups(event->ranks));
		json_object_set_new(line, "ports", json_tallies(event->tallies));
	}
	return fmt("%s\n", json_dumped(line, JSON_COMPACT));
}

void record_put(struct record *record, const struct event *event, const struct user *user)
{
	const struct step_options *options = event->options;
	bool launch = event->kind == EVENT_LAUNCH;

	if ((!launch && event->kind < EVENT_STATE) || !options->record || options->observing)
		return;

	struct findings findings =
		findings_judged(event->findings, &options->fail, &options->quiet);
	const char *line = line_of(event, findings, user ? user->name : NULL);
	struct arena *outer = mem_use(NULL);
	bool first = !record->name && user && is_worth_keeping(event, findings);

	if (launch)
		record->launch = text_copy(line);
	if (first)
		record->name =
			fmt("%s.%s.%s.%s.%llx-%x" RECORD_SUFFIX, options->cluster, options->id,
			    options->job, options->step, (long long)time(NULL), getpid());
	mem_use(outer);
	if (!record->name)
		return;

	const char *words[] = { record_folder(options->record, user), record->name,
				record->launch ?: "", launch ? "" : line };
	record->writer.write = append;
	record->pruner.write = prune;
	sink_put(&record->writer, (struct strings){ { words, COUNT(words) } }, 0);
	if (first)
		sink_put(&record->pruner, (struct strings){ { words, 1 } }, 0);
}
