// SPDX-License-Identifier: GPL-2.0-or-later
#include "nccl/conf.h"

#include <ctype.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* NCCL takes what is left of a longer line for a line of its own. */
#define LONGEST_LINE 4095

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void leave(void *name)
{
	(void)name;
}

/*
 * NCCL puts all that stands before the "=" into its environment, even "export NCCL_DEBUG".
 * Nothing reads such a variable, so the line has no effect.
 */
static bool split(const char *line, size_t length, struct setting *setting)
{
	size_t name = 0;

	length = strnlen(line, length);
	length -= length && line[length - 1] == '\n';
	length -= length && line[length - 1] == '\r';
	while (name < length && (isalnum((unsigned char)line[name]) || line[name] == '_'))
		name++;
	if (!name || name == length || line[name] != '=')
		return false;
	setting->name = text_slice(line, MIN(name, NCCL_CONF_MAX_FIELD));
	setting->value = text_slice(line + name + 1, MIN(length - name - 1, NCCL_CONF_MAX_FIELD));
	return true;
}

void nccl_conf_parse(const char *path, const char *bytes, size_t size, enum layer layer,
		     struct settings *settings)
{
	void *seen = NULL;
	size_t line = 1;

	for (size_t at = 0, length; at < size; at += length) {
		struct setting setting = { .layer = layer };

		length = MIN(size - at, LONGEST_LINE);
		const char *end = memchr(bytes + at, '\n', length);
		if (end)
			length = end + 1 - (bytes + at);
		if (split(bytes + at, length, &setting) && !tfind(setting.name, &seen, by_name)) {
			mem_checked(tsearch(setting.name, &seen, by_name));
			setting.source = fmt("%s:%zu", path, line);
			PUSH(*settings, setting);
		}
		line += end != NULL;
	}
	tdestroy(seen, leave);
}

char *nccl_file_read(const char *path, size_t *size)
{
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) ||
	    (size_t)file.st_size > NCCL_CONF_MAX_SIZE)
		return NULL;

	/* The path may have become a pipe since stat() looked. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return NULL;

	char *bytes = NEW_N(char, file.st_size + 1);
	ssize_t got = read(fd, bytes, file.st_size);
	close(fd);
	if (size)
		*size = MAX(got, 0);
	return bytes;
}

void nccl_conf_read(const char *path, enum layer layer, struct settings *settings)
{
	size_t size;
	const char *bytes = nccl_file_read(path, &size);

	if (bytes)
		nccl_conf_parse(path, bytes, size, layer, settings);
}
