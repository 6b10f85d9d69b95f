// SPDX-License-Identifier: GPL-2.0-or-later
/* What the reader keeps of each host, and the table that tells it what to keep. */
#pragma once

#include "tools/logs/logs.h"

/* Clues are kept as the log words them. used.c turns them into facts. */
enum clue {
	CLUE_NONE,
	CLUE_VERSION,
	CLUE_NETWORK,
	CLUE_CHANNEL, /* the network that a connection really took */
	CLUE_NODES,
	CLUE_PORTS,
	CLUE_SOCKETS,
	CLUE_GID,
	CLUE_BOOTSTRAP,
	CLUE_GPUDIRECT,
	CLUE_GPUDIRECT_SUPPORT,
	CLUE_NO_LIBRARY,
	CLUE_NO_DEVICE,
	CLUE_INIT_STARTED,
	CLUE_INIT_DONE,
	CLUE_COUNT,
};

/* In the order of the report. */
enum cause {
	CAUSE_NONE,
	CAUSE_TRANSPORT_MISMATCH,
	CAUSE_LINK_LAYER_MISMATCH,
	CAUSE_VERSION_MISMATCH,
	CAUSE_SETTING_MISMATCH,
	CAUSE_PORT_COUNT_MISMATCH,
	CAUSE_NO_INTERFACE,
	CAUSE_NO_TRANSPORT,
	CAUSE_REJECTED_SETTING,
	CAUSE_UNREACHABLE,
	CAUSE_BOOTSTRAP_MISMATCH,
	CAUSE_LOCAL_BOOTSTRAP,
	CAUSE_MEMLOCK,
	CAUSE_REGISTRATION,
	CAUSE_VERBS_REFUSED,
	CAUSE_BAD_GID,
	CAUSE_RAIL_ROUTING,
	CAUSE_PORT_EVENT,
	CAUSE_RETRY_EXCEEDED,
	CAUSE_PROTECTION,
	CAUSE_COMPLETION,
	CAUSE_SHARED_MEMORY,
	CAUSE_DUPLICATE_GPU,
	CAUSE_GPU,
	CAUSE_CALL_MISMATCH,
	CAUSE_GLOO,
	CAUSE_TCP,
	CAUSE_BAD_SETTING,
	CAUSE_NO_GPUDIRECT,
	CAUSE_GID_ZERO,
	CAUSE_HOST_SETUP,
	/* From here on, each is as often the consequence of another. */
	CAUSE_REFUSED,
	CAUSE_STRANGER,
	CAUSE_PEER_GONE,
	CAUSE_TIMEOUT,
	CAUSE_OTHER_WARNING,
	CAUSE_LINES_MISSING,
	CAUSE_INIT_UNFINISHED,
	CAUSE_COUNT,
	CAUSE_HARMLESS, /* a warning that is not reported */
};

#define FIRST_CONSEQUENCE CAUSE_REFUSED

struct explanation {
	enum finding_code code;
	enum severity severity;
	const char *problem;
	const char *remedy; /* NULL for that of the code */
};

extern const struct explanation explanations[CAUSE_COUNT];

/* The kinds of line that a signature is looked for in. */
enum source {
	FROM_INFO = 1 << 0,
	FROM_WARN = 1 << 1,
	FROM_OTHER = 1 << 2, /* no prefix of NCCL's: PyTorch repeats NCCL's last warning so */
};

struct signature {
	unsigned int sources;
	const char *text; /* 6 bytes or more; or after a ^, the start of the message */
	const char *also; /* must follow it, unless NULL */
	enum cause cause;
	enum clue clue;
	const char *value; /* of the clue. If NULL, it is what follows the signature... */
	const char *until; /* ...up to one of these characters */
};

/* The first that matches counts. It ends in one without a text. */
extern const struct signature signatures[];

const struct matcher *matcher_new(void);

/* NULL if the message has no signature. Otherwise "rest" is what follows it there. */
const struct signature *matcher_find(const struct matcher *matcher, enum source source,
				     const char *message, const char **rest);

/* Ranks of one host may differ. These limits keep a host's memory bounded. */
#define MAX_SIGHTINGS 8
#define MAX_SETTINGS 128
#define MAX_KEPT_TEXT 1024

struct sighting {
	const char *name; /* of a setting */
	const char *value;
	struct file_line line;
};

struct sightings {
	VEC(struct sighting);
};

struct host {
	const char *name; /* NULL for the lines that name none */
	struct sightings clues[CLUE_COUNT];
	struct sightings settings;
	VEC(struct symptom {
		enum cause cause;
		struct file_line line;
	}) symptoms;
};

struct hosts {
	VEC(struct host *);
};

struct logs {
	const struct matcher *matcher;
	struct hosts hosts;
	struct host unnamed;
	void *by_name; /* a tree, for tsearch() */
	struct host *latest;
	bool any;
	bool too_many_hosts;
};

/* Learns from one line, which has no control codes left in it, and may change it. */
void logs_take_line(struct logs *logs, char *line, const char *file, size_t number);

/* Both give a sighting without a value if there is none. */
struct sighting host_clue(const struct host *host, enum clue clue);
struct sighting host_setting(const struct host *host, const char *name);

/* What one host used. The value is NULL if the log does not show it. */
typedef struct sighting topic_reader(const struct host *host);
topic_reader host_version, host_transport, host_ports, host_gid, host_class, host_bootstrap,
	host_gpudirect;

/* "RoCE", "IB" or "IB and RoCE", and the number of ports, for a host that uses them. */
topic_reader host_link_layer, host_port_count;

bool host_uses_tcp(const struct host *host);

struct log_endpoints {
	VEC(struct endpoint {
		const char *interface;
		const char *address;
		bool bootstrap;
	});
};

/* Where it listens for TCP, bootstrap first. */
struct log_endpoints host_endpoints(const struct host *host);

/* The address of its bootstrap interface, or NULL. */
const char *host_address(const struct host *host);

struct group {
	struct sighting sighting; /* of its first host */
	struct strings hosts;
};

struct groups {
	VEC(struct group);
};

/* Call groups_add() for each host, then groups_merge(), which puts the largest group first. */
void groups_add(struct groups *groups, const struct host *host, struct sighting sighting);
void groups_merge(struct groups *groups);

/* Hosts without a value are left out. */
struct groups groups_by(struct hosts hosts, topic_reader *read);

void logs_diagnose(const struct logs *logs, struct log_report *report);
