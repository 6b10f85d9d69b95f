// SPDX-License-Identifier: GPL-2.0-or-later
#include "facts.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FACTS "/sys/fake/facts"

static const struct node_facts *mapped;

void *map_file(const char *path, int open_flags)
{
	int fd = open(path, open_flags | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	int protection = open_flags == O_RDWR ? PROT_READ | PROT_WRITE : PROT_READ;
	void *memory = mmap(NULL, lseek(fd, 0, SEEK_END), protection, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		abort();
	close(fd);
	return memory;
}

static void map_facts(void)
{
	mapped = map_file(FACTS, O_RDONLY);
}

const struct node_facts *node_facts(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static const struct node_facts none;

	pthread_once(&once, map_facts);
	return mapped ? mapped : &none;
}

const struct port_facts *port_facts(int64_t uverbs, int64_t number)
{
	const struct node_facts *node = node_facts();

	for (int i = 0; i < node->port_count; i++)
		if (node->ports[i].uverbs == uverbs && node->ports[i].number == number)
			return &node->ports[i];
	return NULL;
}

const struct ib_uverbs_gid_entry *gid_at(const struct port_facts *port, uint64_t index)
{
	for (int i = 0; i < port->used_gids; i++)
		if (port->gids[i].gid_index == index)
			return &port->gids[i];
	return NULL;
}
