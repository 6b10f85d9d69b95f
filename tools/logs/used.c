// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a host's clues into what it used. */
#include "tools/logs/job.h"

struct sighting host_clue(const struct host *host, enum clue clue)
{
	return host->clues[clue].n ? host->clues[clue].at[0] : (struct sighting){ 0 };
}

struct sighting host_setting(const struct host *host, const char *name)
{
	EACH(setting, host->clues[CLUE_SETTING])
		if (text_equal(setting->name, name))
			return *setting;
	return (struct sighting){ 0 };
}

struct sighting reworded(struct sighting sighting, const char *value)
{
	sighting.value = value;
	return sighting;
}

/* The ranks of a host may differ. The wording may be NULL. */
static struct sighting all_of(const struct host *host, enum clue clue,
			      const char *(*wording)(const char *))
{
	struct strings values = { 0 };

	EACH(sighting, host->clues[clue])
		strings_add_once(&values, wording ? wording(sighting->value) : sighting->value);
	strings_sort(&values);
	return reworded(host_clue(host, clue), values.n ? strings_join(values, " / ") : NULL);
}

struct sighting host_version(const struct host *host)
{
	return all_of(host, CLUE_VERSION, NULL);
}

struct sighting host_transport(const struct host *host)
{
	struct sighting named = all_of(host, CLUE_NETWORK, NULL);

	/* NCCL 2.4 and 2.5 name no network until they connect. */
	if (!named.value && host->clues[CLUE_SOCKETS].n && !host->clues[CLUE_PORTS].n)
		return reworded(host_clue(host, CLUE_SOCKETS), "Socket");
	return named;
}

bool host_uses_tcp(const struct host *host)
{
	return text_equal(host_transport(host).value, "Socket");
}

/* The entries of "mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]" or "eth0:10.0.0.1<0> [1]eth1:...". */
static struct strings entries(const char *list)
{
	struct strings found = text_split(list, " ");

	KEEP(entry, found, strchr(*entry, ':'));
	EACH(entry, found)
		if (**entry == '[' && strchr(*entry, ']'))
			*entry = strchr(*entry, ']') + 1;
	return found;
}

static const char *device_of(const char *entry)
{
	return text_slice(entry, strcspn(entry, ":"));
}

static const char *interface_names(const char *list)
{
	struct strings names = entries(list);

	EACH(name, names)
		*name = device_of(*name);
	return strings_join(names, ",");
}

/* "mlx5_[0-7] (RoCE)" */
static const char *port_names(const char *list)
{
	static const char *const layers[] = { "IB", "RoCE" };
	struct strings all = entries(list), names[COUNT(layers)] = { 0 }, parts = { 0 };

	EACH(entry, all) {
		const char *port = text_slice(*entry, strcspn(*entry, "/"));
		/* Mellanox's plugin writes IB/SHARP for a port that can reduce. */
		bool roce = strstr(*entry, "/RoCE");

		PUSH(names[roce], text_equal(strchr(port, ':'), ":1") ? device_of(port) : port);
	}
	for (size_t i = 0; i < COUNT(layers); i++)
		if (names[i].n)
			PUSH(parts, fmt("%s (%s)", hostlist_fold(names[i]), layers[i]));
	return strings_join(parts, ", ");
}

/* Plugins for verbs list their ports as NCCL does. Those for libfabric do not. */
static bool uses_verbs(const struct host *host)
{
	const char *transport = host_transport(host).value;

	return !transport || !(text_equal(transport, "Socket") || strstr(transport, "Libfabric"));
}

struct sighting host_ports(const struct host *host)
{
	if (host_uses_tcp(host))
		return all_of(host, CLUE_SOCKETS, interface_names);
	return uses_verbs(host) ? all_of(host, CLUE_PORTS, port_names) :
				  reworded(host_transport(host), "the plugin's");
}

struct sighting host_link_layer(const struct host *host)
{
	struct sighting ports = host_ports(host);
	bool roce = ports.value && strstr(ports.value, "(RoCE)");
	bool ib = ports.value && strstr(ports.value, "(IB)");

	return reworded(ports, roce && ib ? "IB and RoCE" : roce ? "RoCE" : ib ? "IB" : NULL);
}

/* A port of the host's other link layer is no rail. */
static const char *counted(const char *list)
{
	struct strings all = entries(list), roce = entries(list);

	KEEP(entry, roce, strstr(*entry, "/RoCE"));
	return fmt("%zu", MAX(roce.n, all.n - roce.n));
}

struct sighting host_port_count(const struct host *host)
{
	return uses_verbs(host) ? all_of(host, CLUE_PORTS, counted) : (struct sighting){ 0 };
}

/* Only RoCE has a use for a GID index or a class. */
static struct sighting roce_only(const struct host *host, struct sighting sighting)
{
	if (!uses_verbs(host))
		return reworded(host_transport(host), "unused");
	if (text_equal(host_link_layer(host).value, "IB"))
		return reworded(host_ports(host), "unused");
	return sighting;
}

struct sighting host_gid(const struct host *host)
{
	struct sighting asked = host_setting(host, "NCCL_IB_GID_INDEX");
	struct sighting used = all_of(host, CLUE_GID, NULL);

	return roce_only(host, used.value || text_equal(asked.value, "-1") ? used : asked);
}

struct sighting host_class(const struct host *host)
{
	struct sighting class = host_setting(host, "NCCL_IB_TC");
	long number;

	if (class.value && text_to_long(class.value, 0, 255, &number))
		class.value = fmt("%ld (DSCP %ld)", number, number / 4);
	return roce_only(host, class);
}

struct sighting host_bootstrap(const struct host *host)
{
	return all_of(host, CLUE_BOOTSTRAP, device_of);
}

/* Both an interface's alias and an IPv6 address have colons, so each colon is tried. */
struct log_endpoints host_endpoints(const struct host *host, enum clue clue)
{
	struct strings all = entries(host->clues[clue].n ? host_clue(host, clue).value : "");
	struct log_endpoints ends = { 0 };
	struct address address;

	EACH(entry, all) {
		const char *text = text_slice(*entry, strcspn(*entry, "<%"));
		const char *colon = strchr(text, ':');

		while (colon && !address_parse(colon + 1, &address))
			colon = strchr(colon + 1, ':');
		if (colon)
			PUSH(ends, (struct endpoint){ host->name, device_of(text), colon + 1,
						      address, clue });
	}
	return ends;
}

struct sighting host_gpudirect(const struct host *host)
{
	enum clue clue = host->clues[CLUE_GPUDIRECT].n ? CLUE_GPUDIRECT : CLUE_GPUDIRECT_SUPPORT;

	return host->clues[clue].n > 1 ? reworded(host_clue(host, clue), "partly") :
					 host_clue(host, clue);
}

void groups_add(struct groups *groups, const struct host *host, struct sighting sighting)
{
	struct strings *hosts = &groups->silent;

	if (sighting.value) {
		size_t number = index_of_text(&groups->values, sighting.value);

		hosts = &ENTRY(*groups, number, (struct group){ .sighting = sighting })->hosts;
	}
	if (host->name)
		PUSH(*hosts, host->name);
}

int groups_by_size(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return a->hosts.n != b->hosts.n ? ORDER(b->hosts.n, a->hosts.n) :
					  strverscmp(a->sighting.value, b->sighting.value);
}

struct groups groups_by(const struct job *job, topic_reader *read)
{
	struct groups groups = { 0 };

	EACH(host, job->hosts)
		groups_add(&groups, *host, read(*host));
	SORT(groups, groups_by_size);
	return groups;
}

struct strings hosts_once(struct strings hosts)
{
	strings_sort(&hosts);
	KEEP(host, hosts, host + 1 == hosts.at + hosts.n || !text_equal(host[0], host[1]));
	return hosts;
}
