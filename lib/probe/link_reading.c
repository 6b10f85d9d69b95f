// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the state and the counters of one link from sysfs. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <unistd.h>

#include "probe/probe.h"

#define LONGEST_VALUE 48

struct link_files link_files_of_interface(const char *root, const char *name)
{
	return (struct link_files){ name,
				    .interface_folder = fmt("%s/sys/class/net/%s", root, name) };
}

struct link_files link_files_of_port(const char *root, const struct port *port)
{
	struct link_files files = { 0 };

	if (port->interface && *port->interface)
		files = link_files_of_interface(root, port->interface);
	files.name = port_short_name(port->device, port->number);
	files.port_folder =
		fmt("%s/sys/class/infiniband/%s/ports/%d", root, port->device, port->number);
	files.infiniband = port->link_layer == LINK_INFINIBAND;
	return files;
}

/* Unlike sysfs_text(), this takes no memory and returns the error. The value is "" on failure. */
static int read_value(const char *folder, const char *file, char value[LONGEST_VALUE])
{
	char path[PATH_MAX];

	*value = '\0';
	snprintf(path, sizeof(path), "%s/%s", folder, file);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;

	ssize_t length = read(fd, value, LONGEST_VALUE - 1);
	int error = length < 0 ? errno : 0;
	close(fd);
	value[MAX(length, 0)] = '\0';
	return error;
}

/*
 * A RoCE port is up while its interface is. On some cards the port's own state would wait for the
 * kernel's network lock, as an interface's "carrier" does, and "operstate" does not.
 */
static enum link_state read_state(const struct link_files *files)
{
	const char *folder = files->port_folder ? files->port_folder : files->interface_folder;
	enum link_state state = LINK_STATE_UNKNOWN;
	char value[LONGEST_VALUE];

	if (!files->infiniband && files->interface_folder) {
		read_value(files->interface_folder, "operstate", value);
		/* A driver that keeps no operational state says "unknown" while it works. */
		if (text_after(value, "up") || text_after(value, "unknown"))
			state = LINK_STATE_UP;
		else if (*value)
			state = LINK_STATE_DOWN;
	}
	if (files->port_folder && state != LINK_STATE_UP) {
		read_value(folder, "state", value);

		long number = strtol(value, NULL, 10);
		state = number == IBV_PORT_NOP	  ? LINK_STATE_UNKNOWN :
			number >= IBV_PORT_ACTIVE ? LINK_STATE_UP :
						    LINK_STATE_DOWN;
	}
	if (!folder || state == LINK_STATE_DOWN || (files->infiniband && state == LINK_STATE_UP))
		return state;
	return access(folder, F_OK) && errno == ENOENT ? LINK_STATE_GONE : state;
}

/* One firmware command serves all the narrow counters, and mlx5 logs each refusal of it. */
static void give_up_narrow_counters(struct link_files *files)
{
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (counter_rules[i].top)
			files->failed[i] = COUNTER_FILES;
}

/* Under older kernels, a counter that the card refuses reads "N/A (no PMA)". */
static uint64_t read_count(struct link_files *files, enum link_counter counter)
{
	const struct counter_rule *rule = &counter_rules[counter];
	const char *folder = rule->of_interface ? files->interface_folder : files->port_folder;
	char value[LONGEST_VALUE];

	if (counter == COUNTER_CRC_ERRORS && (files->infiniband || !files->port_folder))
		return UNKNOWN_COUNT;
	while (folder && files->failed[counter] < COUNTER_FILES) {
		const char *file = rule->files[files->failed[counter]];
		int error = file ? read_value(folder, file, value) : ENOENT;

		if (!error && isdigit((unsigned char)*value))
			return strtoull(value, NULL, 10) *
			       (text_equal(file, SENT_WORDS_FILE) ? 4 : 1);
		if (error != ENOENT && error != EINVAL && !text_after(value, "N/A"))
			break;
		files->failed[counter]++;
		if (error != ENOENT && rule->top)
			give_up_narrow_counters(files);
	}
	return UNKNOWN_COUNT;
}

/* The kernel frees no entry that a queue pair uses, so an address that returns gets another. */
static bool gid_is_lost(const struct link_files *files)
{
	char value[LONGEST_VALUE];
	struct in6_addr raw;

	if (!files->gid_file || read_value(files->port_folder, files->gid_file, value))
		return false;
	value[strcspn(value, "\n")] = '\0';
	return inet_pton(AF_INET6, value, &raw) > 0 &&
	       !address_same_host(address_from_bytes(6, &raw), files->gid);
}

struct link_reading link_read_counts(struct link_files *files, bool errors_too)
{
	struct link_reading reading = { .state = LINK_STATE_UNKNOWN };

	for (int i = 0; i < COUNTER_COUNT; i++)
		reading.counts[i] = i < FIRST_ERROR_COUNTER || errors_too ? read_count(files, i) :
									    UNKNOWN_COUNT;
	return reading;
}

struct link_reading link_read(struct link_files *files, bool errors_too)
{
	struct link_reading reading = link_read_counts(files, errors_too);

	reading.gid_lost = gid_is_lost(files);
	/* Last, so that a link which goes down meanwhile is not taken for one that came back. */
	reading.state = read_state(files);
	return reading;
}
