# SPDX-License-Identifier: GPL-2.0-or-later
"""The faults. Each sets itself up, yields while the step runs, and then undoes itself."""

from __future__ import annotations

import os
import signal
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from random import Random
from typing import Callable, Iterator

from rig import CUT, DUMP, HEAD_ADDRESS, STATE, Cluster, Node, Port, Process
from rig.hardware import State
from rig.wire import rewire

DEADLINE = 4  # seconds; a hung device takes two of them
OTHER_USER = 1501

PROLOG = f"""#!/bin/sh
delay={STATE}/delay-$SLURMD_NODENAME
[ ! -e $delay ] || /bin/sleep "$(/bin/cat $delay)"
"""

TASK = f"""#!/bin/sh
touch running-$SLURMD_NODENAME
while [ -e hold-$SLURMD_NODENAME ]; do sleep 0.05; done
exec {DUMP} "$@"
"""

STRANGER = """#!/bin/bash
# Calls the coordinator with garbage, with a wrong key, and with nothing.
for _ in {1..10}; do
    exec {garbage}<>"$1" {forged}<>"$1" {silent}<>"$1" || exit
    head -c 5000 /bin/bash >&$garbage
    printf 'snccl 1 %032d n1 off - 1000 n[1-4]\\n' 0 >&$forged
done
sleep 0.5
"""


@dataclass
class Scene:
    """One turn of the soak, and what its faults allow the step to do."""

    cluster: Cluster
    chance: Random
    story: list[str] = field(default_factory=list)
    dead_ports: set[str] = field(default_factory=set)  # throughout the step
    cut_ports: set[str] = field(default_factory=set)  # likewise, but only a handshake shows it
    lost_links: list[tuple[str, str]] = field(default_factory=list)  # while all tasks ran
    unwell: set[str] = field(default_factory=set)  # nodes with any fault of a port
    over: threading.Event = field(default_factory=threading.Event)

    def node(self) -> Node:
        return self.chance.choice(self.cluster.nodes)

    def port(self, fate: str) -> tuple[Node, Port]:
        """On a node that has no other fault of a port, so that none undoes another."""
        node = self.chance.choice([node for node in self.cluster.nodes
                                   if node.name not in self.unwell])
        port = self.chance.choice(node.ports)
        self.story.append(f"{node.name}'s {port.device} {fate}")
        self.unwell.add(node.name)
        return node, port

    def helper_on(self, host: str) -> Process | None:
        """Waits for an agent, or for the head's coordinator. None if the step ends first."""
        while not self.over.wait(0.002):
            for process in self.cluster.processes():
                if process.host == host and process.argv[1:2] in (["agent"], ["coordinator"]):
                    return process
        return None

    @contextmanager
    def meanwhile(self, what: str, host: str, act: Callable[[Process], object]) -> Iterator[None]:
        """Acts 1 to 500 ms into a helper's life, so that slow and quick machines hit each phase."""
        delay = 0.001 * 500 ** self.chance.random()
        self.story.append(f"{what} after {delay * 1000:.0f} ms")

        def lurk() -> None:
            if (helper := self.helper_on(host)) and not self.over.wait(delay):
                act(helper)

        thread = threading.Thread(target=lurk)
        thread.start()
        yield
        thread.join()

    def signal(self, process: Process, how: signal.Signals) -> None:
        """At once, where Cluster.kill() would miss the moment."""
        with suppress(FileNotFoundError, ProcessLookupError):
            folder = os.open(self.cluster.path(f"/proc/{process.pid}"), os.O_RDONLY)
            try:
                signal.pidfd_send_signal(folder, how)
            finally:
                os.close(folder)


def port_down(scene: Scene) -> Iterator[None]:
    node, port = scene.port("is down")
    scene.dead_ports.add(port.device)
    scene.cluster.set_port(node, port, "down")
    yield
    scene.cluster.set_port(node, port, "active")


def port_fails_meanwhile(scene: Scene) -> Iterator[None]:
    node, port = scene.port("goes down")
    with scene.meanwhile("that", "head", lambda _: scene.cluster.set_port(node, port, "down")):
        yield
    scene.cluster.set_port(node, port, "active")


def port_dead(scene: Scene) -> Iterator[None]:
    node, port = scene.port("is ACTIVE, but carries nothing")
    scene.cut_ports.add(port.device)
    fabric = port.fabric
    rewire(scene.cluster, node, port, fabric=CUT)
    yield
    rewire(scene.cluster, node, port, fabric=fabric)


@contextmanager
def under_the_tasks(scene: Scene, fate: str, *states: State) -> Iterator[None]:
    """Holds the tasks, and changes a port once one of them runs on its node."""
    node, port = scene.port(fate)
    hold = scene.cluster.path(scene.cluster.write(f"hold-{node.name}", ""))
    running = scene.cluster.path(f"running-{node.name}")
    running.unlink(missing_ok=True)

    def lurk() -> None:
        while not scene.over.wait(0.01) and not running.exists():
            continue
        if not scene.over.wait(0.5):  # the watcher takes its first reading as the tasks start
            for state in states:
                scene.cluster.set_port(node, port, state)
            scene.lost_links.append((node.name, port.device))
        hold.unlink(missing_ok=True)

    thread = threading.Thread(target=lurk)
    thread.start()
    yield
    thread.join()
    scene.cluster.set_port(node, port, "active")


def link_flaps(scene: Scene) -> Iterator[None]:
    with under_the_tasks(scene, "flaps under the tasks", "down", "active"):
        yield


def link_lost(scene: Scene) -> Iterator[None]:
    with under_the_tasks(scene, "is lost under the tasks", "down"):
        yield


def device_hung(scene: Scene) -> Iterator[None]:
    node, port = scene.port("hangs")
    scene.dead_ports.add(port.device)
    rewire(scene.cluster, node, port, hung=True)
    yield
    rewire(scene.cluster, node, port, hung=False)


def device_denied(scene: Scene) -> Iterator[None]:
    node, port = scene.port("is denied")
    scene.dead_ports.add(port.device)
    file = scene.cluster.sysfs[node].root / f"infiniband/uverbs{node.devices().index(port)}"
    file.chmod(0o600)
    yield
    file.chmod(0o666)


def firewall(scene: Scene) -> Iterator[None]:
    node, link = scene.node(), scene.chance.choice(["eth0", "rdma0", "rdma*", "*"])
    scene.story.append(f"{node.name} takes only Slurm's connections on {link}")
    match = "" if link == "*" else f'iifname "{link}"'
    scene.cluster.sh("nft 'table inet wall { chain in { type filter hook input priority 0;"
                     f" {match} tcp flags == syn tcp dport != 6818 drop; }}; }}'", on=node.name)
    yield
    scene.cluster.sh("nft delete table inet wall", on=node.name)


def killed(scene: Scene, host: str) -> Iterator[None]:
    with scene.meanwhile(f"{host}'s helper is killed", host,
                         lambda helper: scene.signal(helper, signal.SIGKILL)):
        yield


def stopped(scene: Scene, host: str) -> Iterator[None]:
    """For longer than the deadline, or not; a step that ends first must end its stopped helper."""
    seconds = scene.chance.uniform(0, 1.5 * DEADLINE)

    def pause(helper: Process) -> None:
        scene.signal(helper, signal.SIGSTOP)
        if not scene.over.wait(seconds):
            scene.signal(helper, signal.SIGCONT)

    with scene.meanwhile(f"{host}'s helper is stopped for {seconds:.1f} s", host, pause):
        yield


def agent_killed(scene: Scene) -> Iterator[None]:
    return killed(scene, scene.node().name)


def agent_stopped(scene: Scene) -> Iterator[None]:
    return stopped(scene, scene.node().name)


def coordinator_killed(scene: Scene) -> Iterator[None]:
    return killed(scene, "head")


def coordinator_stopped(scene: Scene) -> Iterator[None]:
    return stopped(scene, "head")


def cancelled(scene: Scene) -> Iterator[None]:
    with scene.meanwhile("scancel", scene.node().name,
                         lambda _: scene.cluster.sh("scancel --partition=main || :")):
        yield


@contextmanager
def prolog_takes(scene: Scene, seconds: float) -> Iterator[None]:
    node = scene.node()
    scene.story.append(f"{node.name}'s Prolog takes {seconds:.1f} s")
    file = scene.cluster.path(scene.cluster.write(f"{STATE}/delay-{node.name}", f"{seconds}"))
    yield
    file.unlink(missing_ok=True)


def slow_prolog(scene: Scene) -> Iterator[None]:
    with prolog_takes(scene, scene.chance.uniform(0, 1.25 * DEADLINE)):
        yield


def strangers(scene: Scene) -> Iterator[None]:
    """A node is a little late, so that the port is still open when they call."""
    def call(coordinator: Process) -> None:
        for line in scene.cluster.sh("ss -Hltnp").splitlines():
            if f"pid={coordinator.pid}," in line:
                port = line.split()[3].rpartition(":")[2]
                scene.cluster.sh(f"setpriv --reuid={OTHER_USER} {STATE}/stranger"
                                 f" /dev/tcp/{HEAD_ADDRESS}/{port} || :", on="n1")

    with prolog_takes(scene, 1), scene.meanwhile("strangers call", "head", call):
        yield


FAULTS = [port_down, port_dead, port_fails_meanwhile, link_flaps, link_lost, device_hung,
          device_denied, firewall, agent_killed, agent_stopped, coordinator_killed,
          coordinator_stopped, cancelled, slow_prolog, strangers]
OF_THE_FABRIC = [port_dead, link_flaps, link_lost]
