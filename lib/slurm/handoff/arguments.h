// SPDX-License-Identifier: GPL-2.0-or-later
/* The words after the plugin's name in plugstack.conf. */
#pragma once

#include <stdbool.h>

struct arguments {
	const char *default_profiles;
	const char *config;
	enum {
		PLUGIN_ON,
		PLUGIN_OBSERVE,
		PLUGIN_OFF
	} mode;
	bool all_steps;
	bool strict;
	int timeout_ms;
	const char *invalid; /* the first that made no sense, which switches the plugin off */
};

struct arguments arguments_parse(int count, char **words);
