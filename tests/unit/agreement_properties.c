// SPDX-License-Identifier: GPL-2.0-or-later
/* What must hold on any cluster, tried on generated ones. A failure names the seed. */
#include <string.h>

#include "tests/unit/cluster.h"

#define BATCHES 4
#define SEEDS 600
#define STORAGE_SLOT 16

enum wiring {
	INFINIBAND,
	ISOLATED,
	ROUTED,
	ONE_SUBNET,
	LEAVES,
	LINK_LOCAL,
	WIRINGS
};

static unsigned short state[3];

static int roll(int sides)
{
	return (int)(erand48(state) * sides);
}

static const char *rail_address(const struct host *host, enum wiring wiring, int rail)
{
	if (wiring == ONE_SUBNET)
		return fmt("10.100.%d.%d/16", rail, host->number);
	if (wiring == LEAVES)
		return fmt("10.10%d.%d.%d/24", rail, host->number / 3, host->number);
	return wiring == LINK_LOCAL ? "" : address_in(host, fmt("10.10%d", rail));
}

static void add_rails(struct host *host, enum wiring wiring, int rails, int rate)
{
	for (int rail = 0; rail < rails; rail++) {
		const char *device = fmt("mlx5_%d", rail);

		if (wiring == INFINIBAND)
			add_ib(host, device, rail, rate);
		else
			add_roce(host, device, rail, rate, rail_address(host, wiring, rail));
		if (wiring == LEAVES)
			add_route(host, fmt("rdma%d", rail), fmt("10.10%d.0.0/16", rail));
	}
}

/* The nodes that were given a fault on a rail, and so are the only ones that may be blamed. */
static struct strings faulty;

static void break_something(struct host *host, int rails)
{
	struct port *port = port_named(host, fmt("mlx5_%d", roll(rails)));
	/* A rail that only one node still has leaves no trace, but for its place beside a GPU. */
	bool shows = host->number == 2 && (cluster.hosts.n > 2 || !host->flat);
	int how = roll(8);

	if (!port || how == 0) {
		PUSH(host->walled, roll(4) ? "stor0" : "eth0");
		return;
	}
	PUSH(faulty, host->inventory.node);
	if (how == 1)
		port->state = port->rate ? PORT_INIT : PORT_DOWN;
	else if (how == 2)
		port->access = ACCESS_DENIED;
	else if (how == 3 && port->rate >= 200 && rails > 1)
		port->rate = 150;
	else if (how == 4 && shows && port->gids.n)
		readdress(host, port->device, "");
	else if (how == 5 && shows && rails > 2)
		pull_card(host, port->device);
	else
		take_down(host, port->device);
}

/* The first node stays healthy: rails that are dead everywhere leave no trace of their rate. */
static void generate(int seed)
{
	static struct arena scratch;

	mem_free(&scratch);
	mem_use(&scratch);
	state[0] = state[1] = state[2] = (unsigned short)seed;
	faulty = (struct strings){ 0 };
	cluster = (struct cluster){ .config = roll(4) ? "" : "[site]\nexclude-hcas = spare" };

	enum wiring wiring = roll(WIRINGS);
	int rails = 1 << roll(4);
	bool two_models = rails > 2 && !roll(3);
	bool flat = roll(2);
	bool small_job = !roll(4);

	for (int count = 2 + roll(6); count; count--) {
		int model = two_models && cluster.hosts.n && roll(2);
		struct host *host = add_host(rails, model, flat);

		add_rails(host, wiring, rails, model ? 200 : 400);
		if (wiring == INFINIBAND)
			add_ib(host, "storage", STORAGE_SLOT, 100);
		else if (wiring != LINK_LOCAL)
			add_roce(host, "storage", STORAGE_SLOT, 100, address_in(host, "10.5"));
		if (*cluster.config)
			add_ib(host, "spare", 0, 800);
		add_link(host, "stor0", 100, address_in(host, "10.6"));
		add_bridge(host, "docker0", "172.17.0.1/16");
		if (small_job)
			host->step_gpus = 1U << roll(rails);
	}
	if (wiring == ROUTED)
		route_all_rails();
	for (int faults = roll(4); faults; faults--)
		break_something(N(2 + roll((int)cluster.hosts.n - 1)), rails);
}

static const struct choice *choice_on(struct step step, const struct host *host)
{
	return &step.plan.decision.choices[host->number - 1];
}

/* For a failure: each node's ports as NAME/RATE/ADDRESS, and what it was given. */
static const char *story(struct step step, int seed)
{
	struct strings lines = { 0 };

	EACH(host, cluster.hosts) {
		struct strings ports = { 0 };

		EACH(port, host->inventory.ports)
			PUSH(ports,
			     fmt("%s/%d/%s", port->device,
				 port_usable(port) ? port->rate : -port->rate,
				 port->gids.n ? address_host(LAST(port->gids)->address) : "ib"));
		PUSH(lines, fmt("n%d, model %d%s: %s; gets %s", host->number, host->model,
				host->flat ? ", flat" : "", strings_join(ports, " "),
				ports_on(step, host->number)));
	}
	return fmt("seed %d\n%.1800s\n%.150s", seed, strings_join(lines, "\n"), step.said);
}

#define assert_holds(condition, step, seed) \
	((condition) ? (void)0 :            \
		       (void)ck_abort_msg("not %s: %s", #condition, story((step), (seed))))

static void check_ports(struct step step, const struct host *host, int seed)
{
	if (!faulty.n)
		assert_holds(choice_on(step, host)->ports.n == host->inventory.gpus.n ||
				     strstr(step.said, "[gpus-off-rail]"),
			     step, seed);
	if (!choice_on(step, host)->ports.n)
		assert_holds(strstr(step.said, "[tcp-fallback]") ||
				     strstr(step.said, "[rails-unmatched]"),
			     step, seed);
	EACH(chosen, choice_on(step, host)->ports) {
		const struct port *port = inventory_port(&host->inventory, chosen->device, 1);

		assert_holds(port_usable(port), step, seed);
		assert_holds(text_after(port->device, "mlx5_"), step, seed);
	}
}

TEST_LOOP(all_nodes_get_equally_many_ports_that_work_and_are_admitted_rails, BATCHES)
{
	for (int seed = _i; seed < SEEDS; seed += BATCHES) {
		generate(seed);

		struct step step = launch();
		EACH(host, cluster.hosts) {
			assert_holds(choice_on(step, host)->ports.n ==
					     choice_on(step, N(1))->ports.n,
				     step, seed);
			check_ports(step, host, seed);
		}
	}
}

static bool blames_rails(const struct finding *finding)
{
	return finding->code == FINDING_RAIL_DROPPED || finding->code == FINDING_TCP_FALLBACK ||
	       finding->code == FINDING_RAILS_UNMATCHED || finding->code == FINDING_RAIL_SLOW;
}

TEST_LOOP(a_step_that_loses_a_rail_names_a_faulty_node_and_no_other, BATCHES)
{
	for (int seed = _i; seed < SEEDS; seed += BATCHES) {
		generate(seed);
		EACH(host, cluster.hosts)
			host->step_gpus = UINT64_MAX;

		struct step step = launch();
		bool whole = choice_on(step, N(1))->ports.n == N(1)->inventory.gpus.n;
		bool named = false;
		EACH(finding, step.plan.findings)
			if (blames_rails(finding)) {
				assert_holds(strings_have(faulty, finding->node), step, seed);
				named = true;
			}
		assert_holds(whole || named, step, seed);
	}
}

static bool is_cut(const struct host *host, const char *device)
{
	EACH(cable, host->cables)
		if (text_equal(cable->device, device))
			return true;
	return false;
}

/* Any ports may be dead, up to all of them. A finding with a remedy of its own excludes nobody. */
TEST_LOOP(no_healthy_node_is_blamed_and_no_dead_port_exported_without_a_warning, BATCHES)
{
	for (int seed = _i; seed < SEEDS; seed += BATCHES) {
		generate(seed);
		cluster.handshake = true;
		for (int dead = 1 << roll(6); dead; dead--) {
			struct host *host = N(1 + roll((int)cluster.hosts.n));

			plug_into(host, fmt("mlx5_%d", roll((int)host->inventory.gpus.n)), NULL);
			PUSH(faulty, host->inventory.node);
		}

		struct step step = launch();
		EACH(finding, step.plan.findings)
			if (blames_rails(finding) && !finding->remedy &&
			    finding->code != FINDING_RAILS_UNMATCHED)
				assert_holds(strings_have(faulty, finding->node), step, seed);
		EACH(host, cluster.hosts)
			EACH(port, choice_on(step, host)->ports)
				assert_holds(!is_cut(host, port->device) ||
						     strstr(step.said, "[rails-unproven]"),
					     step, seed);
	}
}

TEST_LOOP(detected_values_go_to_all_nodes_or_none, BATCHES)
{
	static const char *const names[] = { "NCCL_IB_HCA",	   "NCCL_IB_DISABLE",
					     "NCCL_NET",	   "NCCL_CROSS_NIC",
					     "NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY",
					     "GLOO_SOCKET_IFNAME" };

	for (int seed = _i; seed < SEEDS; seed += BATCHES) {
		generate(seed);

		struct step step = launch();
		for (size_t i = 0; i < COUNT(names); i++) {
			const char *values = value_on(step, 0, names[i]);

			ck_assert_msg(text_equal(values, "unset") || !strstr(values, "unset"),
				      "seed %d: %s is %s", seed, names[i], values);
		}
	}
}

/* By node, PCI address and IP address, so that no name of a device is in it. */
static const char *decided(struct step step)
{
	struct strings lines = { 0 };

	EACH(host, cluster.hosts) {
		const struct choice *choice = choice_on(step, host);
		const char *node = host->inventory.node;

		PUSH(lines, fmt("%s %d %d", node, choice->transport, choice->isolated));
		EACH(port, choice->ports)
			PUSH(lines,
			     fmt("%s %s", node, port_named(host, port->device)->pci.address));
		EACH(name, choice->interfaces)
			PUSH(lines, fmt("%s %s", node,
					address_cidr(*link_named(host, *name)->addresses.at)));
	}
	strings_sort(&lines);
	return strings_join(lines, ", ");
}

static void shuffle_and_rename(void)
{
	for (int count = (int)cluster.hosts.n; count; count--) {
		int other = 1 + roll(count);
		struct host *host = N(count);
		struct host moved = *host;

		*host = *N(other);
		*N(other) = moved;
		host->number = count;
		EACH(port, host->inventory.ports)
			if (!text_equal(port->device, "spare"))
				port->device = fmt("dev%d_%td", roll(1000),
						   port - host->inventory.ports.at);
	}
}

TEST_LOOP(the_order_of_nodes_and_their_device_names_change_no_decision, BATCHES)
{
	for (int seed = _i; seed < SEEDS; seed += BATCHES) {
		generate(seed);

		const char *before = decided(launch());
		shuffle_and_rename();

		const char *after = decided(launch());
		ck_assert_msg(text_equal(before, after), "seed %d: %.900s, then %.900s", seed,
			      before, after);
	}
}
