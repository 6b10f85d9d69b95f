# SPDX-License-Identifier: GPL-2.0-or-later
"""The files and commands that make the sandbox a Slurm cluster."""

from __future__ import annotations

import re
import subprocess
from functools import cache
from pathlib import Path

from .hardware import AMD, HEAD_ADDRESS, Node
from .layout import DUMPS, HEAD, HOME, LOGS, STATE, UID, USER

# With a tree this wide no message passes from node to node, so one node's fault stays its own.
# There is no SrunPortRange: with one, Slurm 22.05's srun can fail when two bind at the same moment.
SLURM_CONF = f"""
ClusterName=rig
SlurmctldHost={HEAD}({HEAD_ADDRESS})
SlurmUser=root
AuthInfo=socket={STATE}/munge/socket
StateSaveLocation={STATE}/slurmctld
SlurmctldPidFile={STATE}/slurmctld.pid
SlurmctldLogFile={LOGS}/slurmctld.log
SlurmdSpoolDir={STATE}/%n/spool
TmpFS={STATE}/%n/spool
SlurmdPidFile={STATE}/%n/slurmd.pid
SlurmdLogFile={LOGS}/%n.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
TreeWidth=65533
GresTypes=gpu
PropagateResourceLimits=NONE
"""

CGROUP_PLUGINS = "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup"

# Slurm names its cgroups after the node, so nodes can share them, and two clusters at once cannot.
MOUNT_CGROUPS = {"v1": """
mount -t tmpfs rig /sys/fs/cgroup
for it in freezer memory; do
    mkdir /sys/fs/cgroup/$it
    mount -t cgroup -o $it cgroup /sys/fs/cgroup/$it
done
""", "v2": """
mount -t cgroup2 cgroup /sys/fs/cgroup
mkdir -p /sys/fs/cgroup/system.slice
for it in . system.slice; do  # Slurm 22.05.8 overlooks the last controller
    echo +cpuset +cpu +memory +pids > /sys/fs/cgroup/$it/cgroup.subtree_control
done
"""}

DUMP_SCRIPT = f'#!/bin/sh\nexec /usr/bin/env -0 > "{DUMPS}/$$.$1"\n'

MAKE_FOLDERS = f"""
hostname {HEAD}
cd {STATE}
mkdir -p slurmctld munge dev/infiniband dev/pts dev/dri dev/mqueue dev/hugepages
# A configless slurmd asks for its files before it knows where munged listens.
mkdir /run/munge; ln -s {STATE}/munge/socket /run/munge/munge.socket.2
mkdir -m 1777 {LOGS} {DUMPS} dev/shm
install -d -o {UID} -g {UID} {HOME}
(umask 077; head -c 128 /dev/urandom > munge.key)
cd dev
for d in null:3 zero:5 full:7 random:8 urandom:9; do mknod -m 666 ${{d%:*}} c 1 ${{d#*:}}; done
mknod -m 666 tty c 5 0
for g in 0 1 2 3 4 5 6 7; do
    mknod -m 666 nvidia$g c 1 3
    mknod -m 666 dri/renderD$((128 + g)) c 1 3
done
ln -s /proc/self/fd fd; ln -s fd/0 stdin; ln -s fd/1 stdout; ln -s fd/2 stderr; ln -s pts/ptmx ptmx
mount -t devpts -o ptmxmode=666 rig pts
mount --rbind {STATE}/dev /dev
"""

DETACHED = f"</dev/null >>{LOGS}/daemons.log 2>&1 &"
START_MUNGE = (f"munged --force --socket={STATE}/munge/socket --key-file={STATE}/munge.key"
               f" --pid-file={STATE}/munge/pid --seed-file={STATE}/munge/seed"
               f" --log-file={STATE}/munge/log")
START_SLURMCTLD = f"setsid slurmctld -D -c {DETACHED}"


def node_cgroups(node: Node, version: str | None) -> str:
    """Shows them in the node's /sys. Under v2 slurmd gets its own, as it does from systemd."""
    place = f"{STATE}/{node.name}/sys/fs/cgroup"
    service = f"{place}/system.slice/{node.name}.service"
    show = f"mkdir {place}; mount --rbind /sys/fs/cgroup {place}"
    return {None: "", "v1": show,
            "v2": f"{show}; mkdir -p {service}; echo $$ > {service}/cgroup.procs"}[version]


def start_slurmd(node: Node, configless: bool, cgroups: str | None) -> str:
    own = f"{STATE}/{node.name}"
    server = f"--conf-server {HEAD_ADDRESS}" if configless else ""
    # Slurm 26.05 takes a launch that one munged decodes twice for a replay.
    munge = f"mount -t tmpfs rig {STATE}/munge; {START_MUNGE}" if slurm_release() > (24, 11) else ""
    return f"""setsid nsenter --net=/run/netns/{node.name} unshare --mount --uts sh -ec '
        hostname {node.name}
        mount --rbind /sys/devices/system {own}/sys/devices/system
        {node_cgroups(node, cgroups)}
        mount --rbind {own}/sys /sys
        mount --bind {own}/driver /proc/driver
        mount --bind {own}/infiniband /dev/infiniband
        mount --bind {own}/etc /etc
        mkdir -p /run/slurm; mount -t tmpfs rig /run/slurm
        {munge}
        echo $$ > {own}/pid
        exec slurmd -D -N {node.name} {server}' {DETACHED}"""


def mount_etc(host: str) -> str:
    """A host's /etc is the machine's, with its own files on top."""
    own = f"{STATE}/{host}"
    return (f"mkdir -p {own}/spool {own}/upper {own}/work {own}/etc; mount -t overlay"
            f" -o lowerdir=/etc,upperdir={own}/upper,workdir={own}/work rig {own}/etc;"
            f" rm -rf {own}/etc/slurm {own}/etc/nccl.conf {own}/etc/rccl.conf")


@cache
def slurm_release() -> tuple[int, ...]:
    text = subprocess.check_output(["/usr/sbin/slurmd", "-V"], text=True)
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def gres_line(node: Node) -> str:
    files = (f"/dev/dri/renderD[128-{127 + node.gpus}]" if node.gpu_model == AMD
             else f"/dev/nvidia[0-{node.gpus - 1}]")
    return f"NodeName={node.name} Name=gpu File={files}\n"


def cgroup_conf(version: str | None) -> str:
    if version:
        return f"CgroupPlugin=cgroup/{version}\nIgnoreSystemd=yes\nConstrainRAMSpace=yes\n"
    # Unlike version 2, version 1 asks nothing of the host while no plugin uses it.
    return f"CgroupPlugin={'disabled' if slurm_release() >= (24, 11) else 'cgroup/v1'}\n"


def overridden(conf: str, more: str) -> str:
    """Every Slurm command complains of a key that is given twice."""
    keys = tuple(re.findall(r"^\s*(\w+=)", more, re.MULTILINE))
    return "\n".join([*(line for line in conf.splitlines() if not line.startswith(keys)), more])


def etc_files(nodes: list[Node], more_conf: str, cgroups: str | None) -> dict[str, str]:
    """What all hosts have in common. The first node's partition is the default."""
    conf = [overridden(overridden(SLURM_CONF, CGROUP_PLUGINS if cgroups else ""), more_conf)]
    conf += [f"NodeName={node.name} CPUs=16 RealMemory=1000"
             + (f" Gres=gpu:{node.gpus}" if node.gpus else "") for node in nodes]
    for name in dict.fromkeys(node.partition for node in nodes):
        members = ",".join(node.name for node in nodes if node.partition == name)
        default = "YES" if name == nodes[0].partition else "NO"
        conf.append(f"PartitionName={name} Nodes={members} Default={default}")
    return {
        "hosts": f"127.0.0.1 localhost\n{HEAD_ADDRESS} {HEAD}\n"
                 + "".join(f"{node.address} {node.name}\n" for node in nodes),
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        "resolv.conf": "nameserver 127.0.0.1\n",  # Slurm asks DNS where it finds no slurm.conf
        "passwd": f"{USER}:*:{UID}:{UID}::{HOME}:/bin/bash\n" + Path("/etc/passwd").read_text(),
        "group": f"{USER}:x:{UID}:\n" + Path("/etc/group").read_text(),
        "slurm/slurm.conf": "\n".join(conf) + "\n",
        "slurm/gres.conf": "".join(gres_line(node) for node in nodes if node.gpus),
        "slurm/cgroup.conf": cgroup_conf(cgroups),
    }
