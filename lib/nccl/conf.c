// SPDX-License-Identifier: GPL-2.0-or-later
/* nccl.conf, rccl.conf and graph files, read exactly as NCCL reads them. */
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nccl/node.h"
#include "util/index.h"

/* NCCL takes what is left of a longer line for a line of its own. */
#define LONGEST_LINE 4095

/*
 * NCCL puts all that stands before the "=" into its environment, even "export NCCL_DEBUG".
 * Nothing reads such a variable, so the line has no effect.
 */
static bool split(const char *line, size_t length, struct setting *setting)
{
	length = strnlen(line, length);
	length -= length && line[length - 1] == '\n';
	length -= length && line[length - 1] == '\r';

	size_t name = variable_name_length(text_slice(line, length));
	if (!name || name == length || line[name] != '=')
		return false;
	setting->name = text_slice(line, MIN(name, NCCL_CONF_MAX_FIELD));
	setting->value = text_slice(line + name + 1, MIN(length - name - 1, NCCL_CONF_MAX_FIELD));
	return true;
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
	struct index seen = { 0 };
	size_t size = 0, line = 1, before = settings->n;
	const char *bytes = nccl_file_read(path, &size);

	for (size_t at = 0, length; at < size; at += length) {
		struct setting setting = { .layer = layer };

		length = MIN(size - at, LONGEST_LINE);
		const char *end = memchr(bytes + at, '\n', length);
		if (end)
			length = end + 1 - (bytes + at);
		if (split(bytes + at, length, &setting) &&
		    index_of_text(&seen, setting.name) == settings->n - before) {
			setting.source = fmt("%s:%zu", path, line);
			PUSH(*settings, setting);
		}
		line += end != NULL;
	}
}

static bool is_element(const char *tag, const char *name)
{
	const char *rest = text_after(tag + 1, name);

	return rest && !variable_name_length(rest);
}

/* Where NVLink joins several nodes, the upper bits of a device's number tell them apart. */
static bool is_on_first_node(const char *tag)
{
	const char *number = memmem(tag, strcspn(tag + 1, "<>"), "dev=", strlen("dev="));

	return number &&
	       strtoull(number + strnlen(number, strlen("dev=\"")), NULL, 16) <= UINT32_MAX;
}

int nccl_graph_gpus(const char *xml)
{
	int most = 0;
	int in_channel = 0;

	for (const char *tag = xml; tag && (tag = strchr(tag, '<'));) {
		if (is_element(tag, "channel"))
			in_channel = 0;
		else if (is_element(tag, "gpu"))
			in_channel += is_on_first_node(tag);
		most = MAX(most, in_channel);
		tag = text_after(tag, "<!--") ? strstr(tag, "-->") : tag + 1;
	}
	return most;
}
