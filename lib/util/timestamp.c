// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/timestamp.h"

#include <time.h>

#include "util/text.h"

const char *timestamp_text(int64_t seconds_since_1970)
{
	char text[64];
	struct tm local;

	if (!localtime_r(&(time_t){ (time_t)seconds_since_1970 }, &local) ||
	    !strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &local))
		return "an unknown time";
	return text_copy(text);
}
