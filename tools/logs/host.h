// SPDX-License-Identifier: GPL-2.0-or-later
/* What a log shows of one job and its hosts. */
#pragma once

#include "tools/logs/process.h"

struct host {
	const char *name; /* NULL for the lines that name none */
	struct sightings clues[CLUE_COUNT];
};

struct hosts {
	VEC(struct host *);
};

struct job {
	struct hosts hosts; /* if no line names a host, only "unnamed" */
	struct host *unnamed;
	struct sightings
		symptoms;   /* the faults that lines tell of; the most telling and earliest first */
	struct hosts ranks; /* up to the highest that is shown; NULL where its host is not */
	bool sized;	    /* NCCL said how many there are */
	bool torn;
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
	struct strings silent; /* the hosts without a value */
	struct index values;
};

/* The largest group comes first. */
struct groups groups_by(const struct job *job, topic_reader *read);

/* The same in steps: add each host, and then sort. */
void groups_add(struct groups *groups, const struct host *host, struct sighting sighting);
int groups_by_size(const void *left, const void *right);
