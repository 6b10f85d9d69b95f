// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/link_reading.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#define LONGEST_VALUE 32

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

static enum link_state port_state_in(const char *value)
{
	long state = strtol(value, NULL, 10);

	if (state == IBV_PORT_NOP)
		return LINK_STATE_UNKNOWN;
	return state >= IBV_PORT_ACTIVE ? LINK_STATE_UP : LINK_STATE_DOWN;
}

/* A driver that keeps no operational state says "unknown" while it works. */
static enum link_state interface_state_in(const char *value)
{
	if (!*value)
		return LINK_STATE_UNKNOWN;
	return text_after(value, "up") || text_after(value, "unknown") ? LINK_STATE_UP :
									 LINK_STATE_DOWN;
}

/* An interface's "carrier" would wait for the kernel's network lock, and "operstate" does not. */
static enum link_state read_state(const struct link_files *files)
{
	const char *folder = files->port_folder ? files->port_folder : files->interface_folder;
	char value[LONGEST_VALUE];

	if (read_value(folder, files->port_folder ? "state" : "operstate", value) == ENOENT)
		return access(folder, F_OK) && errno == ENOENT ? LINK_STATE_GONE :
								 LINK_STATE_UNKNOWN;
	return files->port_folder ? port_state_in(value) : interface_state_in(value);
}

/* A virtual function's counters may read "N/A (no PMA)". */
static uint64_t read_count(const struct link_files *files, enum link_counter counter)
{
	const char *folder =
		counter == COUNTER_CARRIER_DOWN ? files->interface_folder : files->port_folder;
	char value[LONGEST_VALUE];

	if (!folder || read_value(folder, counter_rules[counter].file, value) ||
	    !isdigit((unsigned char)*value))
		return UNKNOWN_COUNT;
	return strtoull(value, NULL, 10);
}

struct link_reading link_read(const struct link_files *files, bool errors_too)
{
	struct link_reading reading;

	for (int i = 0; i < COUNTER_COUNT; i++)
		reading.counts[i] = i < FIRST_ERROR_COUNTER || errors_too ? read_count(files, i) :
									    UNKNOWN_COUNT;
	/* Last, so that a link which goes down meanwhile is not taken for one that came back. */
	reading.state = read_state(files);
	return reading;
}
