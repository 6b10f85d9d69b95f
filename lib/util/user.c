// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/user.h"

#include <pwd.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/text.h"
#include "util/timed_call.h"

static void look_up(void *data)
{
	const struct passwd *entry = getpwuid(getuid());

	if (entry)
		*(struct user *)data =
			(struct user){ text_copy(entry->pw_name), text_copy(entry->pw_dir) };
}

const struct user *user_find(int patience_ms)
{
	static struct timed_call *_Atomic call;
	static struct user user;
	int64_t deadline = clock_ms() + (call ? 0 : patience_ms);
	struct arena *outer = mem_use(NULL);

	if (!call)
		call = timed_call_start(look_up, &user);
	mem_use(outer);
	return timed_call_wait(call, deadline) && user.name ? &user : NULL;
}
