# SPDX-License-Identifier: GPL-2.0-or-later
"""The coordinator's port is open to the cluster's other users. Here they come before n3 does."""

import re
from pathlib import Path

from rig import HEAD_ADDRESS, wait_for
from support import (BEFORE_DEADLINE, DSCP26, PROLOG, assert_agreed, assert_policy_only,
                     coordinator_port, held, helper_on, uneven_nodes, wait_connected)

HELLO = Path(__file__).parents[2] / "lib/proto/hello.h"
VERSION = int(re.search(r"#define PROTOCOL_VERSION (\d+)", HELLO.read_text())[1])
OTHER_USER = 1501
CALLER = """#!/usr/bin/python3
# Sends each file on a connection of its own, and keeps them all open until told to stop.
import os, socket, sys, time
host, port, *files = sys.argv[1:]
peers = [socket.create_connection((host, int(port)), timeout=20) for _ in files]
for peer, file in zip(peers, files):
    try:
        peer.sendall(open(file, "rb").read())
    except ConnectionError:
        pass
print("sent", flush=True)
while not os.path.exists("stop"):
    time.sleep(0.05)
for peer in peers:
    try:
        print(peer.recv(100).decode(), end="")
    except ConnectionError:
        pass
"""


def greeting(key, node, stance="off", version=VERSION):
    """If heeded, the stance "off" ends the agreement."""
    return f"snccl {version} {key} {node} {stance} - 60000 n[1-3]\n".encode()


def key_of(cluster):
    """The agents' half of the token of this test's own step."""
    environment = cluster.path(f"/proc/{helper_on(cluster, 'head').pid}/environ").read_text()
    token = re.search("COORDINATOR=\\d+:(\\w+)", environment)[1]
    return token[:len(token) // 2]


def step_with_callers(cluster, messages):
    """Returns the step, and what the callers were told."""
    cluster.write("call", CALLER)
    with held(cluster, "n3"):
        running = cluster.spawn_srun(DSCP26)
        wait_connected(cluster, "n1", "n2")
        files = []
        for message in messages(key_of(cluster)):
            files.append(f"message{len(files)}")
            cluster.path(files[-1]).write_bytes(message)
        caller = cluster.spawn("./call", HEAD_ADDRESS, str(coordinator_port(cluster)), *files,
                               on="n1", uid=OTHER_USER)
        wait_for("the callers", lambda: "sent" in caller.output)
    step = running.wait()
    cluster.write("stop", "")
    called = caller.wait()
    assert called.status == 0 and step.seconds < BEFORE_DEADLINE
    return step, called.output.removeprefix("sent\n")


def test_callers_without_the_token_change_nothing_and_learn_nothing(start):
    step, told = step_with_callers(start(uneven_nodes(), slurm_conf=PROLOG), lambda key: [
        bytes(range(256)) * 8,
        b"GET / HTTP/1.1\r\n\r\n",
        b"\n" * 1000,
        b"x" * (8 << 20),
        b"snccl 1 ",
        greeting("", "n3"),
        greeting("0" * len(key), "n3"),
        greeting(key[:-1], "n3"),
        greeting(key[:-1] + "x", "n3", version=2)])
    assert_agreed(step)
    assert (step.findings, step.output.count("\n"), told) == (["rail-dropped"], 1, "")


def test_connections_that_never_speak_keep_no_node_out(start):
    step, _ = step_with_callers(start(uneven_nodes(), slurm_conf=PROLOG), lambda _: [b""] * 900)
    assert_agreed(step)


def test_the_token_admits_only_the_steps_nodes_and_each_once(start):
    step, _ = step_with_callers(start(uneven_nodes(), slurm_conf=PROLOG), lambda key: [
        greeting(key, "n4"),
        greeting(key, "n2"),
        greeting(key, "\x1b[2Jn3"),
        f"snccl {VERSION} {key} ".encode() + b"x" * (8 << 20)])
    assert_agreed(step)
    assert (step.findings, step.output.count("\n")) == (["rail-dropped"], 1)


def test_a_node_with_another_protocol_version_ends_in_policy_values(start):
    step, _ = step_with_callers(start(uneven_nodes(), slurm_conf=PROLOG),
                                lambda key: [greeting(key, "n3", "on", version=VERSION + 1)])
    assert_policy_only(step)
    assert "n3" in step.finding("version-mismatch")


def test_a_node_that_greets_and_then_talks_nonsense_ends_in_policy_values(start):
    step, _ = step_with_callers(
        start(uneven_nodes(), slurm_conf=PROLOG),
        lambda key: [greeting(key, "n3", "on") + b"\x1b[2J\xff NCCL_IB_HCA=$(id)\n"])
    assert_policy_only(step)
    assert "n3" in step.finding("agent-lost") and "\x1b" not in step.output
