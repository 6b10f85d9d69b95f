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

int main(int argc, char **argv)
{
	struct rlimit files;
	long nodes = 0;

	require(argc == 4 && text_to_long(argv[2], 2, MOST_NODES, &nodes),
		"usage: crowd isolated|routed|dial NODES SNCCL");
	require(getrlimit(RLIMIT_NOFILE, &files) == 0, "read the limit on files");
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (text_equal(argv[1], "dial"))
		crowd_dial((int)nodes);
	else
		crowd_agree(argv[3], (int)nodes, text_equal(argv[1], "routed"));
	return 0;
}
