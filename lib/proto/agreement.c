// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of the messages by which nodes agree. */
#include "proto/codec.h"

#define MAX_NET_PLUGINS 32
#define MAX_TCP_PORT 65535
#define MAX_24_BITS 0xffffff
#define MAX_RDMA_MTU 4096

static void code_gid(struct codec *codec, struct offered_gid *gid)
{
	code_int(codec, &gid->index, 0, INT_MAX);
	code_address(codec, &gid->address);
	codec->failed |= !gid->address.family;
}

static void code_pkey(struct codec *codec, int *pkey)
{
	code_int(codec, pkey, 0, 0xffff);
}

static void code_distance(struct codec *codec, uint8_t *distance)
{
	CODE_ENUM(codec, distance, DISTANCE_BEYOND);
}

static void code_port(struct codec *codec, struct offered_port *port)
{
	code_name(codec, &port->device);
	code_int(codec, &port->number, 0, INT_MAX);
	code_text(codec, &port->pci);
	code_text(codec, &port->driver);
	CODE_ENUM(codec, &port->link_layer, LINK_ROCE);
	CODE_ENUM(codec, &port->fault, FAULT_NO_PKEY);
	code_int(codec, &port->rate, 0, MOST_RATE);
	code_int(codec, &port->mtu, 0, INT_MAX);
	code_int(codec, &port->forced_class, NO_CLASS, 255);
	CODE_ENUM(codec, &port->exclusion, EXCLUDED_AS_NVSWITCH);
	code_bool(codec, &port->named);
	code_bool(codec, &port->listed);
	code_bool(codec, &port->was_cabled);
	CODE_ENUM(codec, &port->front_end, FRONT_END_SLURM);
	CODE_ENUM(codec, &port->front_end_card, FRONT_END_SLURM);
	CODE_VEC(codec, port->to_gpus, OFFER_MAX_GPUS, code_distance);
	CODE_VEC(codec, port->pkeys, OFFER_MAX_PKEYS, code_pkey);
	code_bool(codec, &port->gid_overridden);
	CODE_VEC(codec, port->gids, OFFER_MAX_GIDS, code_gid);
}

static void code_interface(struct codec *codec, struct offered_interface *interface)
{
	code_name(codec, &interface->name);
	code_address(codec, &interface->address);
	codec->failed |= !address_routable(interface->address);
	code_int(codec, &interface->speed, 0, INT_MAX);
	code_int(codec, &interface->mtu, 0, INT_MAX);
	code_int(codec, &interface->preference, 0, INT_MAX);
	code_bool(codec, &interface->carrier);
	code_bool(codec, &interface->hardware);
	code_bool(codec, &interface->default_route);
	code_bool(codec, &interface->slurm);
	code_bool(codec, &interface->further);
	code_bool(codec, &interface->has_ipv4);
}

void code_offer(struct codec *codec, struct offer *offer)
{
	code_int(codec, &offer->gpus, 0, INT_MAX);
	code_bits(codec, &offer->step_gpus);
	code_bool(codec, &offer->amd);
	code_text(codec, &offer->gpu_driver);
	CODE_ENUM(codec, &offer->fabric, FABRIC_EXTERNAL);
	code_optional_text(codec, &offer->adapter);
	code_bool(codec, &offer->adapter_needed);
	CODE_ENUM(codec, &offer->wiring, RAILS_CONNECTED);
	code_int(codec, &offer->min_rails, 0, INT_MAX);
	code_int(codec, &offer->expect_rails, 0, INT_MAX);
	CODE_VEC(codec, offer->lacking, OFFER_MAX_PORTS, code_text);
	code_bool(codec, &offer->ports_overridden);
	code_bool(codec, &offer->ports_named);
	code_bool(codec, &offer->pkey_named);
	code_bool(codec, &offer->handshake);
	CODE_VEC(codec, offer->ports, OFFER_MAX_PORTS, code_port);
	code_bool(codec, &offer->interface_overridden);
	CODE_VEC(codec, offer->interfaces, OFFER_MAX_INTERFACES, code_interface);
	code_int(codec, &offer->trial_port, 0, MAX_TCP_PORT);
	code_bool(codec, &offer->rank_zero);
	code_int(codec, &offer->master_port, 0, MAX_TCP_PORT);
	CODE_VEC(codec, offer->wanted_net_plugins, MAX_NET_PLUGINS, code_text);
	CODE_VEC(codec, offer->net_plugins, MAX_NET_PLUGINS, code_text);
	code_optional_text(codec, &offer->loaded_net_plugin);
}

static void code_trial(struct codec *codec, struct trial *trial)
{
	code_int(codec, &trial->network, 0, MAX_NETWORKS - 1);
	code_name(codec, &trial->interface);
	code_bool(codec, &trial->full_size);
	for (int peer = 0; peer < TRIAL_PEERS; peer++) {
		code_address(codec, &trial->address[peer]);
		code_int(codec, &trial->port[peer], 0, MAX_TCP_PORT);
	}
}

static void code_result(struct codec *codec, struct trial_result *result)
{
	code_int(codec, &result->network, 0, MAX_NETWORKS - 1);
	for (int peer = 0; peer < TRIAL_PEERS; peer++)
		CODE_ENUM(codec, &result->attempt[peer], ATTEMPT_FAILED);
	code_optional_text(codec, &result->wrong_exit);
	code_bool(codec, &result->full_size);
}

static void code_chosen_port(struct codec *codec, struct chosen_port *port)
{
	code_name(codec, &port->device);
	code_int(codec, &port->number, 0, INT_MAX);
	code_int(codec, &port->gid_index, NO_GID, INT_MAX);
}

void code_choice(struct codec *codec, struct choice *choice)
{
	CODE_ENUM(codec, &choice->transport, TRANSPORT_EXTERNAL);
	code_optional_text(codec, &choice->rails_reason);
	CODE_VEC(codec, choice->ports, OFFER_MAX_PORTS, code_chosen_port);
	code_int(codec, &choice->rails_present, 0, INT_MAX);
	code_bool(codec, &choice->isolated);
	code_bool(codec, &choice->needs_pxn);
	code_int(codec, &choice->subnet_routing, 0, 128);
	code_address(codec, &choice->gid_range);
	code_bool(codec, &choice->class_forced);
	code_int(codec, &choice->forced_class, 0, 255);
	code_pkey(codec, &choice->pkey);
	code_optional_text(codec, &choice->net_plugin);
	code_optional_text(codec, &choice->network_reason);
	CODE_VEC(codec, choice->interfaces, CHOICE_MAX_INTERFACES, code_name);
	code_int(codec, &choice->family, 0, 6);
	code_bool(codec, &choice->needs_family);
	code_address(codec, &choice->subnet);
	code_address(codec, &choice->master);
	CODE_VEC(codec, choice->unreachable, MAX_NETWORKS, code_address);
	code_int(codec, &choice->master_node, 0, INT_MAX);
	code_int(codec, &choice->master_port, 0, MAX_TCP_PORT);

	if ((choice->transport || choice->ports.n) && !choice->rails_reason)
		codec->failed = true;
	if (choice->interfaces.n &&
	    (!choice->network_reason || !choice->family || choice->master.family != choice->family))
		codec->failed = true;
}

void code_qp_address(struct codec *codec, struct qp_address *address)
{
	code_int(codec, &address->number, 0, MAX_24_BITS);
	code_int(codec, &address->psn, 0, MAX_24_BITS);
	code_int(codec, &address->lid, 0, UINT16_MAX);
	code_int(codec, &address->mtu, 0, MAX_RDMA_MTU);
	code_bits(codec, &address->gid[0]);
	code_bits(codec, &address->gid[1]);
	code_bits(codec, &address->buffer);
	code_bits(codec, &address->rkey);
}

static void code_wanted(struct codec *codec, struct wanted_qp *wanted)
{
	code_int(codec, &wanted->offered, 0, OFFER_MAX_PORTS - 1);
	code_int(codec, &wanted->gid_index, NO_GID, INT_MAX);
}

static void code_qp_result(struct codec *codec, struct qp_result *result)
{
	CODE_ENUM(codec, &result->worked, EVIDENCE_NO);
	code_optional_text(codec, &result->cause);
	code_bool(codec, &result->refused);
}

void code_handshake_question(struct codec *codec, struct handshake_question *question)
{
	CODE_ENUM(codec, &question->step, HANDSHAKE_WRITE);
	code_int(codec, &question->pkey, 0, UINT16_MAX);
	CODE_VEC(codec, question->wanted, HANDSHAKE_MAX_QPS, code_wanted);
	code_bool(codec, &question->late);
	code_bool(codec, &question->patient);
	CODE_VEC(codec, question->peers, HANDSHAKE_MAX_QPS, code_qp_address);
}

void code_handshake_answer(struct codec *codec, struct handshake_answer *answer)
{
	CODE_ENUM(codec, &answer->step, HANDSHAKE_WRITE);
	CODE_VEC(codec, answer->results, HANDSHAKE_MAX_QPS, code_qp_result);
	CODE_VEC(codec, answer->addresses, HANDSHAKE_MAX_QPS, code_qp_address);
}

void code_question(struct codec *codec, struct question *question)
{
	code_int(codec, &question->time_left_ms, 0, INT_MAX);
	CODE_VEC(codec, question->route_targets, MAX_ROUTE_TARGETS, code_address);
	CODE_VEC(codec, question->trials, MAX_NETWORKS, code_trial);
	code_handshake_question(codec, &question->handshake);
}

void code_answer(struct codec *codec, struct answer *answer)
{
	CODE_VEC(codec, answer->routes, (size_t)OFFER_MAX_PORTS * OFFER_MAX_GIDS, code_bits);
	CODE_VEC(codec, answer->trials, MAX_TRIALS, code_result);
	code_handshake_answer(codec, &answer->handshake);
}
