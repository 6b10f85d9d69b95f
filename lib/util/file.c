// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/text.h"

#define FIRST_ROOM 16384

struct content {
	char *bytes; /* from realloc(), which grows a large block without a second copy */
	size_t size;
};

/* Returns an errno. Pipes and sysfs files have no size to ask for, so it counts as it goes. */
static int read_all(int fd, struct content *content, size_t limit)
{
	for (size_t room = 0; content->size <= limit;) {
		if (content->size == room) {
			room = MIN(MAX(2 * room, FIRST_ROOM) - 1, limit) + 1;
			content->bytes = mem_checked(realloc(content->bytes, room));
		}

		ssize_t got = read(fd, content->bytes + content->size, room - content->size);
		if (got <= 0)
			return got < 0 ? errno : 0;
		content->size += got;
	}
	return EFBIG;
}

char *file_read(const char *path, size_t limit, size_t *size, const char **error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int cause = errno;

	if (fd >= 0) {
		struct content content = { 0 };

		cause = read_all(fd, &content, limit);
		close(fd);
		char *bytes = cause ? NULL : text_slice(content.bytes, content.size);
		free(content.bytes);
		if (size)
			*size = content.size;
		if (bytes)
			return bytes;
	}
	if (cause == EFBIG)
		failure(error, "%s: larger than the limit of %zu KiB", path, limit / 1024);
	else
		failure(error, "%s: %s", path, strerror(cause));
	errno = cause;
	return NULL;
}
