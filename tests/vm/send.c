// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: srun -N2 send BYTES
 *
 * Stands in for an NCCL job. Each of the two tasks sends BYTES to the other on every RDMA port that
 * NCCL would use (or, if there is none, on every interface), with NCCL's choice of GID and class.
 * They meet through files in their working folder, which they must share.
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "probe/probe.h"
#include "tools/check/path.h"
#include "util/clock.h"
#include "util/file.h"

#define PATIENCE_MS 120000

static const char *note_of(int rank, int number)
{
	return fmt("send.%s.%s.%d.%d", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"), rank,
		   number);
}

/* Waits for the other task to get here, and returns what it brought. */
static const char *swap(const char *text)
{
	static int number;
	int rank = text_equal(getenv("SLURM_PROCID"), "1");
	const char *own = note_of(rank, ++number);
	const char *draft = fmt("%s.draft", own);
	int64_t deadline = clock_ms() + PATIENCE_MS;
	FILE *file = fopen(draft, "we");
	const char *error;

	if (!file || fputs(text, file) < 0 || fclose(file) || rename(draft, own))
		err(1, "%s", own);
	while (!(text = file_read(note_of(!rank, number), 4096, NULL, &error))) {
		if (!clock_left(deadline))
			errx(1, "%s", error);
		usleep(10000);
	}
	return text;
}

static bool join(struct path *path, const char **error)
{
	uint64_t ticket = 0;

	if (path->renew && !path->renew(path, &ticket, error))
		return false;
	ticket = strtoull(swap(fmt("%" PRIu64, ticket)), NULL, 10);
	return path->join(path, swap(path->contact), ticket, error);
}

static void send_on(const struct endpoint *endpoint, long bytes)
{
	const char *error = endpoint->error;
	struct path *path = NULL;

	if (!error)
		path = endpoint->rdma ? rdma_open(endpoint, &error) : tcp_open(endpoint, &error);
	if (!path || !join(path, &error))
		errx(1, "%s: %s", endpoint->name, error);
	swap("joined");
	if (!path->send(path, (uint64_t)bytes, &error))
		errx(1, "%s: %s", endpoint->name, error);
	swap("sent");
	printf("%s sent %ld bytes on %s\n", getenv("SLURMD_NODENAME"), bytes, endpoint->name);
}

int main(int argc, char **argv)
{
	long bytes;

	if (argc != 2 || !text_to_long(argv[1], 1, LONG_MAX, &bytes) || !getenv("SLURM_STEP_ID"))
		errx(2, "usage: srun -N2 send BYTES");

	struct inventory inventory = probe_node("here");
	struct usage usage = usage_here(&inventory);
	EACH(endpoint, usage.endpoints)
		if (endpoint->data)
			send_on(endpoint, bytes);
	return 0;
}
