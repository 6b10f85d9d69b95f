// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/check/check.h"

#define MOST_PORTS ((size_t)HOSTLIST_MAX_HOSTS * MOST_RAILS)

static void code_number(struct codec *codec, int *number)
{
	code_int(codec, number, -INT_MAX, INT_MAX);
}

static void code_endpoint(struct codec *codec, struct endpoint *end)
{
	code_text(codec, &end->name);
	code_bool(codec, &end->rdma);
	code_bool(codec, &end->data);
	code_bool(codec, &end->steady);
	code_int(codec, &end->mbps, 0, INT_MAX);
	code_address(codec, &end->address);
	code_optional_text(codec, &end->error);
	code_optional_text(codec, &end->contact);
	codec->failed |= !end->error == !end->contact;
}

void code_greeting(struct codec *codec, struct greeting *hello)
{
	struct usage *usage = &hello->usage;

	code_opening(codec, &hello->step_nodes);
	code_int(codec, &hello->gpus, 0, INT16_MAX);
	code_bool(codec, &hello->busy);
	code_int(codec, &usage->traffic_class, 0, UINT8_MAX);
	code_int(codec, &usage->service_level, 0, UINT8_MAX);
	code_number(codec, &usage->pkey_index);
	code_int(codec, &usage->subnet_prefix, 0, 32);
	code_bool(codec, &usage->isolated);
	code_bool(codec, &usage->external);
	code_bool(codec, &usage->roce);
	CODE_VEC(codec, usage->endpoints, MOST_RAILS, code_endpoint);
	code_findings(codec, &hello->checks);
	codec->failed |= !usage->endpoints.n;
}

void code_order(struct codec *codec, struct order *order)
{
	code_number(codec, &order->round);
	CODE_ENUM(codec, &order->kind, ORDER_KINDS - 1);
	code_number(codec, &order->rail);
	code_int(codec, &order->rails, 0, MOST_RAILS);
	CODE_VEC(codec, order->contacts, MOST_PORTS, code_text);
	CODE_VEC(codec, order->hops, MOST_PORTS, code_number);
	CODE_VEC(codec, order->tickets, MOST_PORTS, code_bits);
}

static void code_thousandths(struct codec *codec, double *value)
{
	int thousandths = (int)MIN(*value * 1000, INT_MAX);

	code_int(codec, &thousandths, 0, INT_MAX);
	*value = thousandths / 1000.0;
}

static void code_result(struct codec *codec, struct result *result)
{
	CODE_ENUM(codec, &result->outcome, OUTCOME_TOO_LARGE);
	code_optional_text(codec, &result->why);
	code_thousandths(codec, &result->micros);
	code_thousandths(codec, &result->gbps);
	code_bits(codec, &result->ticket);
	codec->failed |= result->outcome > OUTCOME_PASSED && !result->why;
}

void code_reply(struct codec *codec, struct reply *reply)
{
	code_number(codec, &reply->round);
	CODE_VEC(codec, reply->results, MOST_RAILS, code_result);
}
