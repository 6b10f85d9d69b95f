// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/bench/crowd.h"

#include <sys/resource.h>

#include "util/text.h"

#define MOST_NODES 32768

void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "crowd: failed: %s (last error: %m)\n", what);
	exit(1);
}

struct address loopback_for(int node)
{
	return (struct address){ 4, 32, { 127, 1, node >> 8, node & 255 } };
}

static enum wiring wiring_named(const char *name)
{
	if (text_equal(name, "infiniband"))
		return WIRING_INFINIBAND;
	return text_equal(name, "routed") ? WIRING_ROUTED : WIRING_ISOLATED;
}

int main(int argc, char **argv)
{
	struct rlimit files;
	long nodes = 0;

	require(argc >= 4 && text_to_long(argv[2], 2, MOST_NODES, &nodes),
		"usage: crowd isolated|routed|infiniband|dial NODES SNCCL [no-handshake]");
	require(getrlimit(RLIMIT_NOFILE, &files) == 0, "read the limit on files");
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (text_equal(argv[1], "dial"))
		crowd_dial((int)nodes);
	else
		crowd_agree(argv[3], (int)nodes, wiring_named(argv[1]), argc == 4);
	return 0;
}
