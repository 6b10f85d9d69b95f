// SPDX-License-Identifier: GPL-2.0-or-later
/* What a log shows of one job and its hosts, and the rules that diagnose it. */
#pragma once

#include "tools/logs/process.h"
#include "util/address.h"
#include "util/hostlist.h"

struct host {
	const char *name;	    /* NULL for the lines that name none */
	const struct host *unnamed; /* of its job */
	struct sightings clues[CLUE_COUNT];
};

struct job {
	VEC(struct host *) hosts; /* if no line names a host, only "unnamed" */
	struct host *unnamed;
	struct sightings symptoms; /* the faults in its lines, most telling and earliest first */
	VEC(struct host *) ranks;  /* up to the highest that is shown; NULL where its host is not */
	bool sized;		   /* NCCL said how many there are */
	bool torn;
	struct findings found;
};

struct job job_of(struct processes processes, bool torn);

/* The value of the clue on any host, or NULL. */
const char *job_shows(const struct job *job, enum clue clue);

/* The most telling, or NULL. */
const struct sighting *job_symptom(const struct job *job, enum finding_code code);

/* Whether it has ranks on several hosts. Within one, faults of the network do not matter. */
bool job_crosses_hosts(const struct job *job);

/* Both give a sighting without a value if there is none. */
struct sighting host_clue(const struct host *host, enum clue clue);
struct sighting host_setting(const struct host *host, const char *name);

/* The same line, with another value. */
struct sighting reworded(struct sighting sighting, const char *value);

/* What one host used. The value is NULL if the log does not show it. */
typedef struct sighting topic_reader(const struct host *host);
topic_reader host_version, host_transport, host_ports, host_gid, host_class, host_bootstrap,
	host_gpudirect;

/* "RoCE", "IB" or "IB and RoCE", and the number of ports, for a host that uses them. */
topic_reader host_link_layer, host_port_count;

bool host_uses_tcp(const struct host *host);

struct log_endpoints {
	VEC(struct endpoint {
		const char *host;
		const char *interface;
		const char *address;
		struct address parsed;
		enum clue clue;
	});
};

/* Where it listens for TCP, by CLUE_BOOTSTRAP or CLUE_SOCKETS. */
struct log_endpoints host_endpoints(const struct host *host, enum clue clue);

struct group {
	struct sighting sighting; /* of its first host */
	struct strings hosts;
};

struct groups {
	VEC(struct group);
	struct strings silent; /* the hosts without a value */
	struct index values;
};

/* The largest group comes first. */
struct groups groups_by(const struct job *job, topic_reader *read);

/* The same in steps: add each host, and then sort. */
void groups_add(struct groups *groups, const struct host *host, struct sighting sighting);
int groups_by_size(const void *left, const void *right);

enum cause_role {
	ROLE_CAUSE,
	ROLE_OUTAGE, /* snccl's own warning, which is an error if the job failed */
	ROLE_RISK,   /* only a note if the job ran to its end */
	ROLE_EFFECT, /* only a note once an error explains the failure */
	ROLE_VAGUE,  /* left out once anything as grave was found */
};

struct explanation {
	enum finding_code code;
	enum severity severity;
	enum cause_role role;
	const char *suspects; /* variables that can cause it, or NULL */
	const char *fact;     /* these two stand in for those of a launch's code */
	const char *remedy;
};

const struct explanation *explanation_of(enum finding_code code);

/*
 * Adds a finding for the group's hosts and line, as its code words it, and with the detail after
 * that unless it is NULL. The caller may change it until the next is added.
 */
struct finding *add_finding(struct job *job, enum finding_code code, const char *detail,
			    struct group group);

/*
 * Adds to the latest finding those of the variables that the log shows to be set on its first host.
 * They are divided by spaces. NULL stands for those of the code.
 */
void add_suspects(struct job *job, const char *variables);

/* Puts causes before their consequences, and gives each the severity that its role asks for. */
struct findings in_order(const struct job *job);

/* The rules, in the order in which they run. */
void compare_hosts(struct job *job);
void explain_tcp(struct job *job);
void explain_symptoms(struct job *job);
void name_stuck_ranks(struct job *job);
void repeat_own_lines(struct job *job);
void find_unfinished_init(struct job *job);
