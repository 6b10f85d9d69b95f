// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/hello.h"
#include "proto/link.h"
#include "proto/packet.h"
#include "slurm/handoff/handoff.h"
#include "tests/bench/crowd.h"
#include "util/file.h"

#define TOKEN "0123456789abcdef0123456789abcdeffedcba9876543210fedcba9876543210"
#define NODES_PER_LEAF 32
#define USUAL_SOFT_LIMIT 1024

static const struct step_options options = { .job = "1", .step = "0", .profiles = "auto" };

struct agent {
	int number;
	struct link link;
	bool welcomed;
	uint8_t rail_of_qp[HANDSHAKE_MAX_QPS];
};

struct crowd {
	int nodes;
	enum wiring wiring;
	bool handshake;
	int port;
	int poller;
	int waiting;
	int rounds;
};

/* As srun does it: the lifeline, the listener and the token, under the usual limit on files. */
__attribute__((noreturn)) static void become_coordinator(const char *snccl, int lifeline,
							 int listener, int port)
{
	char *const environment[] = { fmt(COORDINATOR_VARIABLE "=%d:" TOKEN, port), NULL };
	struct rlimit files;

	lifeline = fcntl(lifeline, F_DUPFD_CLOEXEC, FD_LISTENER + 1);
	listener = fcntl(listener, F_DUPFD_CLOEXEC, FD_LISTENER + 1);
	dup2(lifeline, FD_LIFELINE);
	dup2(listener, FD_LISTENER);
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = USUAL_SOFT_LIMIT;
	setrlimit(RLIMIT_NOFILE, &files);
	execle(snccl, "snccl", "coordinator", NULL, environment);
	_exit(1);
}

static pid_t start_coordinator(const char *snccl, int *port)
{
	int listener = listen_on(port);
	int ends[2] = { -1, -1 };

	require(listener >= 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0,
		"listen");

	pid_t child = fork();
	if (child == 0)
		become_coordinator(snccl, ends[1], listener, *port);
	close(listener);
	close(ends[1]);
	return child;
}

/* Network 0 carries Slurm, and the others are the rails. */
static struct address address_on(const struct crowd *crowd, int network, int node)
{
	bool leaves = crowd->wiring == WIRING_ROUTED && network;
	int host = leaves ? node / NODES_PER_LEAF * 64 + node % NODES_PER_LEAF + 1 : node + 1;

	return (struct address){ 4, leaves ? 26 : 16, { 10, network, host >> 8, host & 255 } };
}

static struct offer offer_of(const struct crowd *crowd, int node)
{
	struct offer offer = { .gpus = RAILS,
			       .gpu_driver = "550.90.07",
			       .trial_port = 40000,
			       .step_gpus = (1 << RAILS) - 1,
			       .handshake = crowd->handshake };

	PUSH(offer.interfaces,
	     (struct offered_interface){ "eth0", address_on(crowd, 0, node), 25000, 1500,
					 .carrier = true, .hardware = true, .default_route = true,
					 .slurm = true });
	for (int rail = 0; rail < RAILS; rail++) {
		struct address address = address_on(crowd, 1 + rail, node);

		PUSH(offer.interfaces,
		     (struct offered_interface){ fmt("rdma%d", rail), address, 400000, 4200,
						 .carrier = true, .hardware = true });
		PUSH(offer.ports,
		     (struct offered_port){ fmt("mlx5_%d", rail), 1, fmt("0000:%d4:00.0", rail + 1),
					    "mlx5_core", LINK_ROCE, .rate = 400, .mtu = 4096,
					    .forced_class = NO_CLASS });

		struct offered_port *port = LAST(offer.ports);
		for (int gpu = 0; gpu < RAILS; gpu++)
			PUSH(port->to_gpus, gpu == rail		? DISTANCE_SWITCH :
					    gpu / 4 == rail / 4 ? DISTANCE_NUMA :
								  DISTANCE_BEYOND);
		PUSH(port->pkeys, 0xffff);
		if (crowd->wiring == WIRING_INFINIBAND)
			port->link_layer = LINK_INFINIBAND;
		else
			PUSH(port->gids, (struct offered_gid){ 3, address });
	}
	return offer;
}

static void say(struct agent *agent, const char *line)
{
	link_queue(&agent->link, line);
	link_flush(&agent->link);
}

static void arrive(const struct crowd *crowd, struct agent *agent)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(crowd->port) };
	struct hello hello = { .node = fmt("gpu%05d", agent->number),
			       .patience_ms = PATIENCE_MS,
			       .nodelist = fmt("gpu[00000-%05d]", crowd->nodes - 1) };
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = agent };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	memcpy(&to.sin_addr, loopback_for(agent->number).bytes, sizeof(to.sin_addr));
	require(fd >= 0, "open a socket for each node; is \"ulimit -Hn\" high enough?");
	require(connect(fd, (struct sockaddr *)&to, sizeof(to)) == 0, "connect");
	require(epoll_ctl(crowd->poller, EPOLL_CTL_ADD, fd, &event) == 0, "watch a socket");
	agent->link.fd = fd;
	say(agent, hello_encode(&hello, TOKEN));
}

static void put_forward(const struct crowd *crowd, struct agent *agent)
{
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	say(agent, packet_encode((struct packet){ .type = PACKET_OFFER,
						  .options = options,
						  .offer = offer_of(crowd, agent->number) }));
	mem_use(outer);
	mem_free(&scratch);
}

/* Each number has as many digits as a real card's. The last byte of the PSN tells the rail. */
static struct qp_address qp_on(int node, int rail, size_t number)
{
	return (struct qp_address){ 0x100000 + (int)number,
				    0xabcd00 + rail,
				    node + 1,
				    4096,
				    { 0xfe80000000000000,
				      0x0c42a10300000000 + (uint64_t)node * RAILS + rail },
				    0x7f1234560000,
				    0x1ff0ab };
}

static struct handshake_answer shake_hands(const struct crowd *crowd, struct agent *agent,
					   struct handshake_question question)
{
	struct handshake_answer answer = { .step = question.step };

	for (size_t i = 0; i < question.wanted.n; i++) {
		agent->rail_of_qp[i] = question.wanted.at[i].offered;
		PUSH(answer.addresses, qp_on(agent->number, agent->rail_of_qp[i], i));
		PUSH(answer.results, (struct qp_result){ .worked = EVIDENCE_YES });
	}
	for (size_t i = 0; i < question.peers.n; i++) {
		bool passes = crowd->wiring != WIRING_ISOLATED ||
			      (question.peers.at[i].psn & 255) == agent->rail_of_qp[i];

		PUSH(answer.results,
		     (struct qp_result){ .worked = passes ? EVIDENCE_YES : EVIDENCE_NO,
					 .cause = passes ? NULL : NO_ACKNOWLEDGEMENT });
	}
	return answer;
}

static struct answer answer_to(const struct crowd *crowd, struct agent *agent,
			       struct question question)
{
	struct answer answer = { .handshake = shake_hands(crowd, agent, question.handshake) };

	for (int rail = 0; question.route_targets.n && rail < RAILS; rail++) {
		PUSH(answer.routes, 0);
		EACH(target, question.route_targets)
			if (crowd->wiring == WIRING_ROUTED ||
			    address_within(*target, address_on(crowd, 1 + rail, agent->number)))
				*LAST(answer.routes) |= 1ULL
							<< (target - question.route_targets.at);
	}
	EACH(trial, question.trials)
		PUSH(answer.trials, (struct trial_result){ trial->network,
							   { ATTEMPT_OK, ATTEMPT_OK },
							   .full_size = trial->full_size });
	return answer;
}

static void take(struct crowd *crowd, struct agent *agent, char *line)
{
	struct packet packet;

	if (!agent->welcomed) {
		agent->welcomed = welcome_decode(line, TOKEN) == PROTOCOL_VERSION;
		require(agent->welcomed, "be welcomed");
		return;
	}
	require(packet_decode(line, NULL, &packet) && packet.type != PACKET_STOP, "agree");
	if (packet.type == PACKET_QUESTION) {
		struct answer answer = answer_to(crowd, agent, packet.question);

		say(agent, packet_encode((struct packet){ PACKET_ANSWER, packet.round,
							  .answer = answer }));
	} else if (packet.type == PACKET_CHOICE) {
		require(packet.choice.ports.n == RAILS && packet.choice.interfaces.n &&
				packet.choice.isolated == (crowd->wiring == WIRING_ISOLATED),
			"get all rails and an interface");
		say(agent, packet_encode((struct packet){ PACKET_REVIEW, .round = packet.round }));
	} else {
		say(agent, packet_encode((struct packet){ PACKET_SEEN, .options = options,
							  .seen.interface = "eth0" }));
		crowd->rounds = packet.round + 1;
		crowd->waiting--;
	}
}

static void serve_next(struct crowd *crowd)
{
	struct epoll_event event = { 0 };
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	/* If it slept on the sockets, the coordinator would pay for waking each remote node. */
	for (int naps = 0; epoll_wait(crowd->poller, &event, 1, 0) != 1; naps++)
		require(naps < PATIENCE_MS && usleep(1000) == 0, "hear the coordinator");

	struct agent *agent = event.data.ptr;
	link_receive(&agent->link, LINK_MAX_LINE);
	require(!agent->link.ended, "stay connected");
	for (char *line; (line = link_take_line(&agent->link));)
		take(crowd, agent, line);
	mem_use(outer);
	mem_free(&scratch);
}

/* The coordinator's resident memory while the tasks run, once it has gone to sleep. */
static long resting_kib(pid_t coordinator)
{
	for (int naps = 0;; naps++) {
		const char *error;

		require(naps < PATIENCE_MS / 10 && usleep(10000) == 0, "see the coordinator rest");

		const char *status =
			file_read(fmt("/proc/%d/status", coordinator), 65536, NULL, &error);
		const char *resident = status ? strstr(status, "VmRSS:") : NULL;
		if (resident && strstr(status, "State:\tS"))
			return strtol(resident + strlen("VmRSS:"), NULL, 10);
	}
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void crowd_agree(const char *snccl, int nodes, enum wiring wiring, bool handshake)
{
	struct crowd crowd = { nodes, wiring, handshake, .waiting = nodes };
	pid_t coordinator = start_coordinator(snccl, &crowd.port);
	struct agent *agents = NEW_N(struct agent, nodes);
	struct rusage usage;
	int status = 0;

	crowd.poller = epoll_create1(0);
	for (int i = 0; i < nodes; i++) {
		agents[i].number = i;
		arrive(&crowd, &agents[i]);
	}
	/* A real agent probes between the two, so they never come in one read. */
	for (int i = 0; i < nodes; i++)
		put_forward(&crowd, &agents[i]);
	while (crowd.waiting)
		serve_next(&crowd);

	long resting = resting_kib(coordinator);
	for (int i = 0; i < nodes; i++)
		say(&agents[i], packet_encode((struct packet){ PACKET_SEEN, .seen.last = true }));
	require(wait4(coordinator, &status, 0, &usage) == coordinator && !status, "end cleanly");
	printf("{\"cpu_seconds\": %f, \"peak_kib\": %ld, \"resting_kib\": %ld, \"rounds\": %d}\n",
	       seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss, resting,
	       crowd.rounds);
}
