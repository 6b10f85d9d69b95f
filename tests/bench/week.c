// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes so many of the watcher's samples without a pause, on a made-up sysfs with eight RoCE ports
 * and one interface. Prints the CPU seconds of a sample, and by how many KiB the process grew after
 * the first tenth. One port keeps flapping, and its news goes to a history as in srun.
 */
#include <string.h>
#include <unistd.h>

#include "agent/watcher.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "watch/history.h"

#define PORTS 8
#define FLAP_EVERY 720 /* samples: an hour */

static struct inventory made_up_node(void)
{
	struct inventory inventory = { "n1", .external_fabric = "" };
	struct address address;

	for (int i = 0; i < PORTS; i++)
		PUSH(inventory.ports,
		     (struct port){ fmt("mlx5_%d", i), 1, .interface = fmt("rdma%d", i),
				    .link_layer = LINK_ROCE, .state = PORT_ACTIVE });
	address_parse("10.0.0.1/24", &address);
	PUSH(inventory.interfaces, (struct interface){ "eth0", .carrier = true });
	PUSH(LAST(inventory.interfaces)->addresses, address);
	return inventory;
}

static void set_count(const char *path, long count)
{
	FILE *file = mem_checked(fopen(path, "we"));

	fprintf(file, "%ld\n", count);
	fclose(file);
}

static size_t tell(struct fault_history *history, struct faults news)
{
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	history_add(history, "n1", news, false);

	size_t lines = news.n ? findings_fold(history_take_news(history)).n : 0;
	mem_use(outer);
	mem_free(&scratch);
	return lines;
}

static long resident_kib(void)
{
	const char *sizes = sysfs_text("/proc/self", "statm");

	return strtol(strchr(sizes, ' '), NULL, 10) * sysconf(_SC_PAGESIZE) / 1024;
}

int main(int argc, char **argv)
{
	static const struct policy policy;
	struct inventory inventory = made_up_node();
	struct node node = { "n1", &policy, .inventory = &inventory };
	struct fault_history history = { 0 };
	long samples;
	long settled = 0;
	size_t told = 0;

	if (argc != 3 || !text_to_long(argv[2], 10, LONG_MAX, &samples)) {
		fputs("Usage: week ROOT SAMPLES\n", stderr);
		return 2;
	}

	const char *flaps = fmt("%s/sys/class/net/rdma0/carrier_down_count", argv[1]);
	struct watcher *watcher = watcher_start(argv[1], &node, NULL);
	int64_t now = clock_ms();
	for (long i = 1; i <= samples; i++) {
		if (i % FLAP_EVERY == 2)
			set_count(flaps, i);
		told += tell(&history, watcher_sample(watcher, now += WATCH_EVERY_MS));
		if (i == samples / 10)
			settled = resident_kib();
	}
	printf("%g %ld %zu\n", (double)clock() / CLOCKS_PER_SEC / (double)samples,
	       resident_kib() - settled, told);
	return 0;
}
