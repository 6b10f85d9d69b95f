// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/link.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/hello.h"
#include "tests/unit/test.h"

#define KEY "0123456789abcdef0123456789abcdef"
#define PROOF "fedcba9876543210fedcba9876543210"
#define TOKEN KEY PROOF

static const struct hello greeting = { .node = "n2",
				       .mode = NODE_OBSERVE,
				       .strict = true,
				       .patience_ms = 59000,
				       .nodelist = "n[1-2]" };

TEST(the_greetings_have_the_form_that_every_release_knows)
{
	ck_assert_str_eq(hello_encode(&greeting, TOKEN),
			 fmt("snccl %d " KEY " n2 observe s 59000 n[1-2]", PROTOCOL_VERSION));
	ck_assert_str_eq(welcome_encode(TOKEN), fmt("snccl %d " PROOF, PROTOCOL_VERSION));
}

TEST(a_greeting_arrives_whole)
{
	struct hello got;

	ck_assert(hello_decode(hello_encode(&greeting, TOKEN), &got));
	ck_assert_str_eq(got.node, "n2");
	ck_assert_str_eq(got.nodelist, "n[1-2]");
	ck_assert(got.mode == NODE_OBSERVE && got.strict && got.patience_ms == 59000);
}

TEST(a_later_release_may_add_modes_flags_and_words)
{
	struct hello got;

	ck_assert(hello_decode(text_copy("snccl 99 " KEY " n1 new xs 5 n1 more"), &got));
	ck_assert(got.version == 99 && got.mode == NODE_OFF && got.strict);
	ck_assert_int_eq(welcome_decode("snccl 99 " PROOF " more", TOKEN), 99);
}

TEST(the_flags_of_a_greeting_are_one_word)
{
	struct hello sent = greeting;
	struct hello got;

	for (int flags = 0; flags < 4; flags++) {
		sent.strict = flags & 1;
		sent.reports = flags & 2;
		ck_assert(hello_decode(hello_encode(&sent, TOKEN), &got));
		ck_assert(got.strict == sent.strict && got.reports == sent.reports);
	}
}

TEST(a_greeting_that_lacks_a_word_or_a_number_is_refused)
{
	struct hello got;

	ck_assert(!hello_decode(text_copy("snccl 1 " KEY " n1 on - 5"), &got));
	ck_assert(!hello_decode(text_copy("snccl 1 " KEY " n1 on - -5 n1"), &got));
	ck_assert(!hello_decode(text_copy("snccl 0 " KEY " n1 on - 5 n1"), &got));
}

TEST(only_the_whole_key_authenticates)
{
	char *line = hello_encode(&greeting, TOKEN);
	size_t end = strstr(line, KEY) - line + strlen(KEY);

	ck_assert(hello_has_key(line, end, TOKEN));
	for (size_t at = 0; at < end; at++) {
		char *wrong = text_copy(line);

		wrong[at] = '#';
		ck_assert(!hello_has_key(line, at, TOKEN));
		ck_assert(!hello_has_key(wrong, strlen(wrong), TOKEN));
	}
}

TEST(an_echo_of_the_key_is_no_welcome)
{
	ck_assert_int_eq(welcome_decode(hello_encode(&greeting, TOKEN), TOKEN), 0);
	ck_assert_int_eq(welcome_decode("", TOKEN), 0);
}

static void join(struct link *a, struct link *b)
{
	int ends[2];

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
	*a = (struct link){ .fd = ends[0] };
	*b = (struct link){ .fd = ends[1] };
}

TEST(lines_come_whole_and_in_order_and_outlast_the_peer)
{
	struct link near, far;

	join(&near, &far);
	ck_assert_int_eq(write(far.fd, "on", 2), 2);
	link_receive(&near, LINK_MAX_LINE);
	link_receive(&near, LINK_MAX_LINE);
	ck_assert(!near.ended && !link_take_line(&near));
	link_queue(&far, "e");
	link_queue(&far, "two");
	link_flush(&far);
	link_close(&far);
	link_receive(&near, LINK_MAX_LINE);
	link_receive(&near, LINK_MAX_LINE);
	ck_assert(near.ended);
	ck_assert_str_eq(link_take_line(&near), "one");
	ck_assert_str_eq(link_take_line(&near), "two");
	ck_assert_ptr_null(near.in.bytes);
}

TEST_LOOP(a_line_crosses_a_full_socket_unless_it_is_past_the_limit, 2)
{
	size_t length = LINK_MAX_LINE - 1 + _i;
	struct link near, far;
	const char *got;

	join(&near, &far);
	link_queue(&far, memset(NEW_N(char, length + 1), 'a', length));
	while (!(got = link_take_line(&near)) && !near.ended) {
		link_flush(&far);
		link_receive(&near, LINK_MAX_LINE);
		ck_assert_uint_le(near.in.size, LINK_MAX_LINE);
	}
	ck_assert_uint_eq(got ? strlen(got) : 0, _i ? 0 : length);
	link_close(&near);
	link_close(&far);
}

TEST(sending_to_a_peer_that_has_gone_raises_no_signal)
{
	struct link near, far;

	join(&near, &far);
	link_close(&far);
	link_queue(&near, "anyone?");
	link_flush(&near);
	ck_assert_uint_eq(near.out.size, 0);
}
