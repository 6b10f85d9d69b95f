// SPDX-License-Identifier: GPL-2.0-or-later
/* Data centre bridging: which priority an Ethernet card gives a packet, and which are lossless. */
#include <linux/dcbnl.h>

#include "probe/netlink.h"
#include "probe/probe.h"
#include "probe/sysfs.h"
#include "util/clock.h"
#include "util/timed_call.h"

struct inquiry {
	const char *device;
	const char *driver;
	struct dcb dcb;
};

static void decode_table(const struct nlattr *table, struct dcb *dcb)
{
	struct nlattr *entry;
	int left;

	nla_for_each_nested(entry, table, left)
	{
		struct dcb_app app = { 0 };

		nla_memcpy(&app, entry, sizeof(app));
		if (nla_type(entry) != DCB_ATTR_IEEE_APP ||
		    app.selector != IEEE_8021QAZ_APP_SEL_DSCP || app.protocol >= DSCP_COUNT ||
		    app.priority >= PRIORITY_COUNT)
			continue;
		dcb->trust = TRUST_DSCP;
		dcb->priorities[app.protocol] = MAX(dcb->priorities[app.protocol], app.priority);
	}
}

struct dcb dcb_decode(struct nlmsghdr *answer, const char *driver)
{
	struct nlattr *ieee = nlmsg_find_attr(answer, sizeof(struct dcbmsg), DCB_ATTR_IEEE);
	struct nlattr *parts[DCB_ATTR_IEEE_MAX + 1];
	struct ieee_pfc pfc = { 0 };
	struct dcb dcb = { 0 };

	if (!ieee || nla_parse_nested(parts, DCB_ATTR_IEEE_MAX, ieee, NULL) < 0)
		return dcb;
	dcb.pfc_known = nla_memcpy(&pfc, parts[DCB_ATTR_IEEE_PFC], sizeof(pfc)) > 0;
	dcb.pfc = pfc.pfc_en;
	for (int dscp = 0; dscp < DSCP_COUNT; dscp++)
		dcb.priorities[dscp] = NO_PRIORITY;
	if (parts[DCB_ATTR_IEEE_APP_TABLE])
		decode_table(parts[DCB_ATTR_IEEE_APP_TABLE], &dcb);
	if (!text_after(driver, "mlx5_core"))
		return dcb;
	/* mlx5 trusts DSCP while its table has an entry, and maps the rest by their top bits. */
	if (dcb.trust != TRUST_DSCP)
		dcb.trust = TRUST_PCP;
	for (int dscp = 0; dscp < DSCP_COUNT; dscp++)
		if (dcb.priorities[dscp] == NO_PRIORITY)
			dcb.priorities[dscp] = dscp >> 3;
	return dcb;
}

static void read_answer(struct nlmsghdr *answer, void *data)
{
	struct inquiry *inquiry = data;

	inquiry->dcb = dcb_decode(answer, inquiry->driver);
}

static void inquire(void *data)
{
	struct dcbmsg header = { .cmd = DCB_CMD_IEEE_GET };
	struct nl_msg *question = netlink_question(RTM_GETDCB, 0, &header, sizeof(header));
	struct nl_sock *socket = netlink_open();
	struct inquiry *inquiry = data;

	nla_put_string(question, DCB_ATTR_IFNAME, inquiry->device);
	netlink_ask(socket, question, read_answer, inquiry);
	nl_socket_free(socket);
}

struct dcb dcb_read(const char *interface)
{
	struct netdevs netdevs = { .root = "" };
	struct strings devices = netdev_devices(&netdevs, interface);
	struct inquiry *inquiry = NEW(struct inquiry);
	struct dcb dcb = { 0 };

	strings_sort(&devices);
	inquiry->device = devices.n ? devices.at[0] : interface;
	inquiry->driver = sysfs_link("/sys/class/net", fmt("%s/device/driver", inquiry->device));
	if (timed_call_wait(timed_call_start(inquire, inquiry), clock_ms() + PROBE_PATIENCE_MS))
		dcb = inquiry->dcb;
	dcb.device = inquiry->device;
	return dcb;
}
