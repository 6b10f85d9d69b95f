# SPDX-License-Identifier: GPL-2.0-or-later
"""Where things are, as the cluster's own processes see them."""

STATE = "/run/rig"  # each node and the head have a folder here, named after them
HOME = f"{STATE}/home"  # shared by all nodes
LOGS = f"{STATE}/log"
DUMPS = f"{STATE}/dumps"
DUMP = f"{STATE}/dump"  # a task that saves its environment, under a label if given one
WIRE = f"{STATE}/wire"  # the memory that fake_wire.c shares among all nodes
HEAD = "head"  # runs slurmctld, the user's commands and the network's routers
USER = "user"
UID = 1500
