// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/text.h"

#define FIRST_ROOM 16384

/* Pipes and sysfs files have no size to ask for, so it counts as it goes. */
char *file_read(const char *path, size_t limit, size_t *size, const char **error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	char *bytes = NULL; /* from realloc(), which grows a large block without a second copy */
	ssize_t got = fd < 0 ? -1 : 1;
	size_t held = 0;

	for (size_t room = 0; got > 0 && held <= limit; held += MAX(got, 0)) {
		if (held == room) {
			room = MIN(MAX(2 * room, FIRST_ROOM) - 1, limit) + 1;
			bytes = mem_checked(realloc(bytes, room));
		}
		got = read(fd, bytes + held, room - held);
	}

	int cause = got < 0 ? errno : got ? EFBIG : 0;
	char *text = got ? NULL : text_slice(bytes, held);
	free(bytes);
	if (fd >= 0)
		close(fd);
	if (size)
		*size = held;
	if (cause == EFBIG)
		failure(error, "%s: larger than the limit of %zu KiB", path, limit / 1024);
	else if (cause)
		failure(error, "%s: %s", path, strerror(cause));
	errno = cause;
	return text;
}
