// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A node's part of "snccl why --ras". A query can crash an NCCL before 2.29.2, and any job of the
 * user's may answer on the port, so both are settled on each connection before anything is asked.
 */
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include "probe/process.h"
#include "probe/sysfs.h"
#include "tools/why/why.h"
#include "util/clock.h"
#include "util/environment.h"
#include "util/file.h"

#define USUAL_ADDRESS "localhost:28028"

#define NO_LISTENER \
	"no rank of this job listens for RAS, which needs NCCL 2.29.2 and NCCL_RAS_ENABLE=1"
#define TOO_OLD "not asked: the job's NCCL is older than 2.29.2, and a query can crash it"
#define ADVANCING "the ranks are launching collectives, so the job does not hang"

/* A stopped rank accepts and never answers, and the kernel picks a listener for each connection. */
#define GREETING_MS 300
#define ANSWER_MS 1000
#define CONNECT_MS 4000
#define MOST_CONNECTIONS 64

#define REPORT_MS 10000
#define LARGEST_REPORT ((size_t)128 << 20)
#define SECOND_LOOK_MS 2000

static bool shares_variable(const char *const *environment, const char *name)
{
	return getenv(name) && text_equal(environment_get(environment, name), getenv(name));
}

static struct holders ranks_of_job(void)
{
	struct strings names = sysfs_list("/proc", "");
	struct holders ranks = { 0 };
	struct holder rank = { 0 };

	EACH(name, names) {
		int pid = (int)strtol(*name, NULL, 10);
		const char *const *environment =
			pid && holder_read(pid, &rank) ? process_environment(pid).at : NULL;

		if (!shares_variable(environment, "SLURM_JOB_ID") ||
		    !shares_variable(environment, "SLURMD_NODENAME"))
			continue;
		if (rank.number < 0 &&
		    !text_equal(environment_get(environment, "SLURM_STEP_NUM_TASKS") ?: "1", "1"))
			rank.number = (int)strtol(
				environment_get(environment, "SLURM_PROCID") ?: "-1", NULL, 10);
		PUSH(ranks, rank);
	}
	return ranks;
}

/* Up to the end of a line, or with a limit to the connection's. After a query it must only read. */
static char *talk(int fd, const char *command, size_t limit, int patience_ms)
{
	struct pollfd polled = { .fd = fd, .events = POLLIN };
	int64_t deadline = clock_ms() + patience_ms;
	size_t room = limit ?: 256;
	char *answer = NEW_N(char, room + 1);
	size_t size = 0;

	send(fd, command, strlen(command), MSG_NOSIGNAL);
	while ((limit || !strchr(answer, '\n')) && poll(&polled, 1, clock_left(deadline)) > 0) {
		ssize_t got = recv(fd, answer + size, room - size, 0);

		if (got <= 0)
			break;
		size += got;
	}
	return answer;
}

/* Whether one of the ranks holds the other end. */
static bool leads_to(int fd, int server_port, struct holders ranks)
{
	const char *error;
	int port;

	address_of_socket(fd, &port);

	struct strings lines = text_split(
		fmt("%s%s", file_read("/proc/net/tcp", LARGEST_REPORT, NULL, &error) ?: "",
		    file_read("/proc/net/tcp6", LARGEST_REPORT, NULL, &error) ?: ""),
		"\n");
	const char *own = fmt(":%04X", port);
	EACH(line, lines) {
		struct strings fields = text_split(strstr(*line, own) ? *line : "", " ");

		if (fields.n < 10 || !strstr(fields.at[1], fmt(":%04X", server_port)) ||
		    !strstr(fields.at[2], own))
			continue;
		EACH(rank, ranks)
			if (strings_have(process_files(rank->pid),
					 fmt("socket:[%s]", fields.at[9])))
				return true;
	}
	return false;
}

/* A connection to a rank of this job that has answered the greeting, or -1. */
static int connect_to_job(struct holders ranks)
{
	const char *address =
		environment_get(process_environment(ranks.at->pid).at, "NCCL_RAS_ADDR");
	const char *colon =
		strrchr(address = address && strchr(address, ':') ? address : USUAL_ADDRESS, ':');
	const char *host = *address == '[' ? text_slice(address + 1, strcspn(address + 1, "]")) :
					     text_slice(address, colon - address);
	int64_t deadline = clock_ms() + CONNECT_MS;
	struct addrinfo *found;
	int fd = -1;

	if (getaddrinfo(host, colon + 1, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found))
		return -1;

	const struct addrinfo *each = found;
	for (int i = 0; fd < 0 && i < MOST_CONNECTIONS && clock_left(deadline); i++) {
		fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (connect(fd, each->ai_addr, each->ai_addrlen) < 0 ||
		    !text_after(talk(fd, "CLIENT PROTOCOL 2\n", 0, GREETING_MS),
				"SERVER PROTOCOL") ||
		    !leads_to(fd, (int)strtol(colon + 1, NULL, 10), ranks)) {
			close(fd);
			fd = -1;
		}
		each = each->ai_next ?: found;
	}
	freeaddrinfo(found);
	return fd;
}

static bool agrees(int fd, const char *command)
{
	return text_after(talk(fd, command, 0, ANSWER_MS), "OK");
}

/* The text form has crashed jobs while a communicator started, so only JSON will do. */
static struct ras_answer query(struct holders ranks)
{
	int fd = connect_to_job(ranks);
	bool ready = fd >= 0 && agrees(fd, "SET FORMAT json\n") && agrees(fd, "TIMEOUT 5\n");
	char *report = ready ? talk(fd, "STATUS\n", LARGEST_REPORT, REPORT_MS) : text_copy("");

	close(fd);
	return ras_judge(report);
}

static struct ras_answer ask(struct holders ranks)
{
	int fd = ranks.n ? connect_to_job(ranks) : -1;
	/* This gathers nothing, and came with the release that mended the crash. */
	const char *safe = fd < 0 ? "" : talk(fd, "MONITOR\n", 0, ANSWER_MS);

	close(fd);
	if (!text_after(safe, "OK"))
		return (struct ras_answer){ .words = *safe ? TOO_OLD : NO_LISTENER };

	/* In a job that is well, some rank is behind at any moment. */
	struct ras_answer first = query(ranks);
	if (!first.by_counts)
		return first;
	poll(NULL, 0, SECOND_LOOK_MS);

	struct ras_answer second = query(ranks);
	if (second.launched && second.launched != first.launched)
		return (struct ras_answer){ .words = ADVANCING };
	return second;
}

/* RAS knows a process by its PID and an address of its node. */
static void print_places(const char *node, struct holders ranks)
{
	struct ifaddrs *all = NULL;
	char host[NI_MAXHOST];

	getifaddrs(&all);
	for (const struct ifaddrs *each = all; each; each = each->ifa_next)
		if (each->ifa_addr && !getnameinfo(each->ifa_addr, sizeof(union socket_address),
						   host, sizeof(host), NULL, 0, NI_NUMERICHOST))
			printf(RAS_MARK "%s=%s\n", host, node);
	freeifaddrs(all);
	EACH(rank, ranks)
		if (rank->number >= 0)
			printf(RAS_MARK "%s/%d=%d\n", node, rank->pid, rank->number);
}

void ras_serve(const char *asker)
{
	const char *node = getenv("SLURMD_NODENAME") ?: "";

	alarm(2 * RAS_PATIENCE_MS / 1000);

	struct holders ranks = ranks_of_job();
	print_places(node, ranks);
	fflush(stdout);
	if (*asker ? text_equal(asker, node) : text_equal(getenv("SLURM_PROCID"), "0")) {
		struct ras_answer answer = ask(ranks);

		printf(RAS_MARK "culprits=%s\n", strings_join(answer.culprits, " "));
		printf(RAS_MARK "answer=%s\n", answer.words);
	}
}
