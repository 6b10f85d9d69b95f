// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/check.h"

#include <math.h>

#define MINUTES "10"
#define MOST_LINES 1000000
#define LINES_SHOWN 10

/* Releases differ in their columns, so the header says where the bandwidths are. */
static bool read_row(struct strings header, struct strings words, struct bus_speed *bus)
{
	long bytes;

	if (!header.n || words.n + 1 < header.n || !text_to_long(words.at[0], 1, LONG_MAX, &bytes))
		return false;
	for (size_t i = 1; i < header.n; i++) {
		double speed = strtod(words.at[i - 1], NULL);

		if (text_equal(header.at[i], "busbw") && isfinite(speed) &&
		    speed > bus->gigabytes) {
			bus->gigabytes = speed;
			bus->bytes = bytes;
		}
	}
	return true;
}

bool nccl_tests_parse(struct strings lines, int ranks, struct bus_speed *bus, const char **error)
{
	struct strings header = { 0 };
	bool concluded = false;

	*bus = (struct bus_speed){ 0 };
	EACH(line, lines) {
		struct strings words = text_split(*line, " \t\r");
		long rank;

		if (words.n < 3 || read_row(header, words, bus) || !text_equal(words.at[0], "#"))
			continue;
		if (strings_have(words, "busbw"))
			header = words;
		if (text_equal(words.at[1], "Rank") &&
		    text_to_long(words.at[2], 0, INT_MAX - 1, &rank) && rank >= bus->ranks)
			bus->ranks = (int)rank + 1;
		if (strstr(*line, "Out of bounds values") && strings_have(words, "FAILED"))
			return failure(error, "computed wrong sums");
		concluded |= strstr(*line, "Avg bus bandwidth") != NULL;
	}
	if (!concluded || !bus->bytes)
		return failure(error, "printed no result");
	if (bus->ranks != ranks)
		return failure(error,
			       "saw %d of the %d GPUs, so it lacks MPI or srun needs another --mpi",
			       bus->ranks, ranks);
	return true;
}

/* Slurm's time limit ends a run that hangs, and does not count the time in the queue. */
static struct strings command_line(const char *path, const struct check_result *result)
{
	struct strings argv = text_split("--time=" MINUTES " --kill-on-bad-exit=1", " ");
	struct strings nodes = { 0 };

	EACH(peer, result->peers)
		PUSH(nodes, peer->name);
	PUSH(argv, fmt("--nodelist=%s", hostlist_fold(nodes)));
	PUSH(argv, path);
	strings_append(&argv, text_split("-b 32M -e 2G -f 4 -g", " "));
	PUSH(argv, fmt("%d", result->peers.at[0].hello.gpus));
	return argv;
}

static bool run(const struct srun *srun, const char *path, struct check_result *result,
		const char **error)
{
	struct child *child = srun_start(srun, command_line(path, result), NULL, error);
	int ranks = result->peers.at[0].hello.gpus * (int)result->peers.n;
	struct strings lines = { 0 };

	show_progress(fmt("running %s", path));
	if (!child)
		return false;
	child_dismiss(child);
	for (const char *line; lines.n < MOST_LINES && (line = child_line(child, NEVER));)
		if (text_after(line, "srun: "))
			show_line(line);
		else
			PUSH(lines, line);

	int status = child_reap(child);
	show_progress("");
	if (nccl_tests_parse(lines, ranks, &result->bus, error) && !status)
		return true;
	for (size_t i = lines.n > LINES_SHOWN ? lines.n - LINES_SHOWN : 0; i < lines.n; i++)
		show_line(lines.at[i]);
	result->bus = (struct bus_speed){ 0 };
	return status ? failure(error, "ended with status %d", status) : false;
}

void nccl_tests_run(const struct srun *srun, const char *path, struct check_result *result)
{
	bool alike = true;
	const char *error;

	EACH(peer, result->peers)
		alike &= peer->hello.gpus > 0 && peer->hello.gpus == result->peers.at[0].hello.gpus;
	if (result->blamed.n || findings_fatal(result->findings))
		FIND(&result->findings, FINDING_NCCL_TESTS, .severity = SEVERITY_UNKNOWN,
		     .fact = fmt("%s was not run, as it would hang on a faulty fabric", path));
	else if (!alike)
		FIND(&result->findings, FINDING_NCCL_TESTS, .severity = SEVERITY_ERROR,
		     .fact = fmt("%s needs the same number of GPUs on every node", path),
		     .remedy = "ask for them, as with --gres=gpu:8");
	else if (!run(srun, path, result, &error))
		FIND(&result->findings, FINDING_NCCL_TESTS, .severity = SEVERITY_ERROR,
		     .fact = fmt("%s %s", path, error),
		     .remedy =
			     "run it with NCCL_DEBUG=INFO, and give the output to \"snccl logs\"");
}
