// SPDX-License-Identifier: GPL-2.0-or-later
/* What only the kernel would know of a device or a port. The rig writes it as lines NAME=NUMBER. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct facts {
	char text[512];
};

/* Port 0 is the device itself. */
static inline struct facts facts_of(const char *owner, int port)
{
	struct facts facts = { "\n" };
	char path[256];

	snprintf(path, sizeof(path), "/sys/fake/%s-%d", owner, port);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && read(fd, facts.text + 1, sizeof(facts.text) - 2) < 0)
		abort();
	if (fd >= 0)
		close(fd);
	return facts;
}

/* 0 if it is not there. */
static inline long fact(const struct facts *facts, const char *name)
{
	char key[64];
	int length = snprintf(key, sizeof(key), "\n%s=", name);
	const char *line = strstr(facts->text, key);

	return line ? strtol(line + length, NULL, 10) : 0;
}
