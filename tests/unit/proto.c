// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "proto/packet.h"
#include "tests/unit/test.h"

static const char *text_across(const char *text)
{
	char *line = ENCODE(code_optional_text, &text);
	struct codec codec;

	ck_assert_ptr_null(strpbrk(line, " \n"));
	codec = (struct codec){ .reading = true, .rest = line };
	code_optional_text(&codec, &text);
	ck_assert(codec_read_all(&codec));
	return text;
}

static const char *const texts[][2] = {
	{ NULL, NULL },
	{ "", "" },
	{ "-", "-" },
	{ "'", "'" },
	{ " two  words ", " two  words " },
	{ "gr\xc3\xbc\xc3\x9f", "gr\xc3\xbc\xc3\x9f" },
	{ "a\nb\tc", "a\\x0ab\\x09c" },
	{ "\033[2J\xff", "\\x1b[2J\\xff" },
};

TEST_LOOP(any_text_travels_as_one_word_and_arrives_printable, COUNT(texts))
{
	ck_assert_pstr_eq(text_across(texts[_i][0]), texts[_i][1]);
}

TEST(text_that_its_sender_did_not_escape_arrives_printable_too)
{
	struct codec codec;
	const char *text;

	codec = (struct codec){ .reading = true, .rest = text_copy("'\033[2J\r") };
	code_text(&codec, &text);
	ck_assert_str_eq(text, "\\x1b[2J\\x0d");
}

TEST(text_is_cut_at_its_limit)
{
	char *text = memset(NEW_N(char, CODEC_MAX_TEXT + 10), 'a', CODEC_MAX_TEXT + 9);

	ck_assert_uint_eq(strlen(text_across(text)), CODEC_MAX_TEXT);
}

static const char *const bad_numbers[] = {
	"", "0", "10", "x", "5x", "5 5", "99999999999999999999"
};

TEST_LOOP(a_number_out_of_bounds_fails_the_line, COUNT(bad_numbers))
{
	struct codec codec;
	int number;

	codec = (struct codec){ .reading = true, .rest = text_copy(bad_numbers[_i]) };
	code_int(&codec, &number, 1, 9);
	ck_assert(!codec_read_all(&codec));
	ck_assert(number >= 1 && number <= 9);
}

TEST(a_short_line_cannot_claim_a_long_list)
{
	struct codec codec;

	codec = (struct codec){ .reading = true, .rest = text_copy("1000000 a b") };
	ck_assert_uint_eq(code_count(&codec, 0, 1000000), 0);
	ck_assert(!codec_read_all(&codec));
}

static struct packet an_offer(void)
{
	struct packet packet = {
		PACKET_OFFER,
		.options = { "7", "0", "roce,torch", .fail.has[FINDING_ARP_FLUX] = true },
		.offer = { .gpus = 8, .gpu_driver = "550.1", .trial_port = 65535 }
	};
	struct offered_port port = { "mlx5_3",	  1,	     "0000:1a:00.0",
				     "mlx5_core", LINK_ROCE, .forced_class = NO_CLASS };

	PUSH(port.gids, (struct offered_gid){ 3, test_address("fd00::1/64") });
	PUSH(packet.offer.ports, port);
	PUSH(packet.offer.interfaces,
	     (struct offered_interface){ "eth0", test_address("10.0.0.1/24"), .carrier = true });
	FIND(&packet.review.findings, FINDING_MEMLOCK_LOW, "forged", "it is low");
	return packet;
}

static struct choice a_choice(const char *interface)
{
	struct choice choice = { TRANSPORT_RDMA, "both rails work", .network_reason = "the fastest",
				 .family = 4, .master = test_address("10.0.0.1") };

	PUSH(choice.ports, (struct chosen_port){ "mlx5_0", 1, NO_GID });
	PUSH(choice.interfaces, interface);
	return choice;
}

static bool crosses(struct packet sent, struct packet *received)
{
	return packet_decode(packet_encode(sent), "n1", received);
}

TEST(an_offer_arrives_whole_under_its_senders_name)
{
	struct packet got;

	ck_assert(crosses(an_offer(), &got));
	ck_assert_str_eq(got.options.profiles, "roce,torch");
	ck_assert_str_eq(strings_join(finding_set_names(&got.options.fail), ","), "arp-flux");
	ck_assert_str_eq(got.offer.node, "n1");
	ck_assert_int_eq(got.offer.trial_port, 65535);
	ck_assert_int_eq(got.offer.ports.at[0].forced_class, NO_CLASS);
	ck_assert_str_eq(address_cidr(got.offer.ports.at[0].gids.at[0].address), "fd00::1/64");
	ck_assert_str_eq(address_cidr(got.offer.interfaces.at[0].address), "10.0.0.1/24");
	ck_assert_str_eq(got.review.findings.at[0].node, "n1");
	ck_assert_ptr_null(got.review.findings.at[0].remedy);
}

TEST(questions_and_answers_keep_their_order_and_all_their_bits)
{
	struct packet question = { .type = PACKET_QUESTION };
	struct packet answer = { .type = PACKET_ANSWER };
	struct packet got;

	PUSH(question.question.trials,
	     (struct trial){ 63, "ib0", { test_address("fd00::2") }, { 4000 }, true });
	ck_assert(crosses(question, &got));
	ck_assert_int_eq(got.question.trials.at[0].network, 63);
	ck_assert_int_eq(got.question.trials.at[0].port[PEER_NEXT], 4000);
	ck_assert_int_eq(got.question.trials.at[0].address[PEER_FIRST].family, 0);

	PUSH(answer.answer.routes, UINT64_MAX);
	PUSH(answer.answer.routes, 0);
	PUSH(answer.answer.trials,
	     (struct trial_result){ 1, { ATTEMPT_OK, ATTEMPT_FAILED }, .wrong_exit = "e1" });
	ck_assert(crosses(answer, &got));
	ck_assert(got.answer.routes.at[0] == UINT64_MAX && !got.answer.routes.at[1]);
	ck_assert_int_eq(got.answer.trials.at[0].attempt[PEER_FIRST], ATTEMPT_FAILED);
	ck_assert_str_eq(got.answer.trials.at[0].wrong_exit, "e1");
}

TEST(a_packet_with_a_word_too_few_or_too_many_is_refused)
{
	char *line = packet_encode(an_offer());
	struct packet got;

	ck_assert(!packet_decode(fmt("%s 0", line), "n1", &got));
	for (char *space; (space = strrchr(line, ' '));) {
		*space = '\0';
		ck_assert(!packet_decode(text_copy(line), "n1", &got));
	}
	ck_assert(!packet_decode(text_copy("999"), "n1", &got));
}

TEST(a_writer_leaves_out_what_is_past_a_lists_limit)
{
	struct packet sent = an_offer();
	struct offered_port port = sent.offer.ports.at[0];
	struct packet got;

	while (sent.offer.ports.n <= OFFER_MAX_PORTS)
		PUSH(sent.offer.ports, port);
	ck_assert(crosses(sent, &got));
	ck_assert_uint_eq(got.offer.ports.n, OFFER_MAX_PORTS);
}

static const char *const bad_names[] = { "", "a,b", "a b", "$(id)", "a\nb" };

TEST_LOOP(a_name_that_would_change_a_list_or_a_shell_line_is_refused, COUNT(bad_names))
{
	struct packet got;

	ck_assert(crosses((struct packet){ PACKET_CHOICE, .choice = a_choice("eth0") }, &got));
	ck_assert(!crosses((struct packet){ PACKET_CHOICE, .choice = a_choice(bad_names[_i]) },
			   &got));
}

TEST(a_choice_that_contradicts_itself_is_refused)
{
	struct packet no_reason = { PACKET_CHOICE, .choice = a_choice("eth0") };
	struct packet other_family = no_reason;
	struct packet got;

	no_reason.choice.rails_reason = NULL;
	other_family.choice.family = 6;
	ck_assert(!crosses(no_reason, &got));
	ck_assert(!crosses(other_family, &got));
}
