// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/health/health.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/codec.h"
#include "util/hostlist.h"

#define VERSION_NUMBER 1
#define MOST_ITEMS 1024
#define LARGEST_FILE ((size_t)1 << 18)
#define LOCK_PATIENCE_MS 10000
#define LOCK_RETRY_MS 20

static void code_rail(struct codec *codec, struct known_rail *rail)
{
	code_name(codec, &rail->device);
	code_int(codec, &rail->number, 1, UINT16_MAX);
	code_text(codec, &rail->pci);
	for (size_t i = 0; i < FIRST_ERROR_COUNTER; i++)
		code_bits(codec, &rail->reading.counts[i]);
	code_int(codec, &rail->flapped_at, NO_TIME, INT_MAX);
}

static void code_history(struct codec *codec, struct history *history)
{
	code_int(codec, &(int){ VERSION_NUMBER }, VERSION_NUMBER, VERSION_NUMBER);
	CODE_VEC(codec, history->rails, MOST_ITEMS, code_rail);
	CODE_VEC(codec, history->partitions, MOST_ITEMS, code_text);
	code_bool(codec, &history->was_sick);
	code_int(codec, &history->well_since, NO_TIME, INT_MAX);
}

/* Anyone else who could open the file could hold its lock, or forge a flap. */
static int open_privately(const char *folder, const char *node)
{
	struct stat status;

	if ((mkdir(folder, S_IRWXU) && errno != EEXIST) || lstat(folder, &status))
		return -1;
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
	    status.st_mode & (S_IRWXG | S_IRWXO) || !hostlist_valid_name(node)) {
		errno = EACCES;
		return -1;
	}
	return open(fmt("%s/%s", folder, node), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
		    S_IRUSR | S_IWUSR);
}

int history_open(const char *folder, const char *node, struct history *history, const char **error)
{
	int fd = open_privately(folder, node);
	char *line = NEW_N(char, LARGEST_FILE + 1);
	struct history saved = { 0 };

	*history = (struct history){ .well_since = NO_TIME };
	if (fd < 0) {
		failure(error, "%s: %s", folder, strerror(errno));
		return -1;
	}
	for (int waited = 0; flock(fd, LOCK_EX | LOCK_NB); waited += LOCK_RETRY_MS) {
		if (waited >= LOCK_PATIENCE_MS) {
			close(fd);
			failure(error, "another health check is still running");
			return -1;
		}
		poll(NULL, 0, LOCK_RETRY_MS);
	}
	if (read(fd, line, LARGEST_FILE) > 0 && strchr(line, '\n') &&
	    DECODE(code_history, strsep(&line, "\n"), &saved))
		*history = saved;
	return fd;
}

/* The line's end marks it as whole, and whatever follows it is not read. */
bool history_save(int fd, struct history history, const char **error)
{
	const char *line = fmt("%s\n", ENCODE(code_history, &history));

	return pwrite(fd, line, strlen(line), 0) == (ssize_t)strlen(line) ||
	       failure(error, "cannot write to " HISTORY_FOLDER ": %s", strerror(errno));
}
