#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Stands in for a training program: ranks that hold a GPU open, and wait for each other in rounds.

They meet in FOLDER, and exit with 0 once FOLDER/done exists. A rank obeys a word in FOLDER/order.N:
"pause" until the file is removed, "block" in the kernel until FOLDER/pipe is opened, or a number to
exit with. Its RAS service is written from NCCL's protocol, and notes each command in FOLDER/asked.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--launch", type=int, default=0, help="start so many ranks, as torchrun does")
parser.add_argument("--timeout", type=float, default=600, help="abort after waiting so long")
parser.add_argument("--saves", type=float, help="on SIGTERM, exit after the rank times so long")
parser.add_argument("--ras", choices=["old", "new"], help="answer as NCCL before or after 2.29.2")
given = parser.parse_args()
folder: Path = given.folder
rank = int(os.environ.get("RANK") or os.environ["SLURM_PROCID"])
world = int(os.environ.get("WORLD_SIZE") or os.environ["SLURM_NTASKS"])


def launch(count: int) -> int:
    """It opens a GPU too, as a launcher does that counts them."""
    os.open("/dev/nvidia0", os.O_RDONLY)
    children = [subprocess.Popen(
        [sys.executable, *sys.argv, "--launch=0"],
        env=os.environ | {"RANK": str(rank * count + i), "WORLD_SIZE": str(world * count)})
        for i in range(count)]
    while None in (ends := [child.poll() for child in children]) and not any(ends):
        time.sleep(0.1)
    for child in children:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(2)
        child.kill()
    return int(any(ends))


def rounds_of(peer: int) -> int:
    with suppress(FileNotFoundError):
        return (folder / f"rounds.{peer}").stat().st_size
    return 0


def report() -> str:
    ranks = [json.loads((folder / f"rank.{peer}").read_text())
             | {"rank": peer, "collective_counts": {"AllReduce": rounds_of(peer)}}
             for peer in range(world)]
    return json.dumps({"communicators": [{"size": world, "ranks": ranks}]}, indent=2)


def serve(listener: socket.socket) -> None:
    while True:
        with listener.accept()[0] as client, client.makefile("rw") as lines, suppress(OSError):
            for line in lines:
                with open(folder / "asked", "a") as log:
                    log.write(line)
                if line == "STATUS\n":
                    client.sendall(report().encode())
                    break
                unknown = line == "MONITOR\n" and given.ras == "old"
                client.sendall(b"SERVER PROTOCOL 2\n" if line.startswith("CLIENT")
                               else b"ERROR: Unknown command\n" if unknown else b"OK\n")


def obey(order: Path) -> None:
    while order.exists() and not (folder / "done").exists():
        with suppress(FileNotFoundError):
            word = order.read_text()
            if word.isdigit():
                os._exit(int(word))
            if word == "block":  # The parent of a vfork waits in state D.
                os.mkfifo(folder / "pipe")
                os.posix_spawn("/bin/true", ["true"], os.environ, file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, folder / "pipe", os.O_RDONLY, 0)])
                return
        time.sleep(0.05)


def save_and_exit(*_: object) -> None:
    time.sleep(given.saves * (world - 1 - rank))
    os._exit(1)


def train() -> None:
    os.open(f"/dev/nvidia{rank % 2}", os.O_RDONLY)
    if given.saves is not None:
        signal.signal(signal.SIGTERM, save_and_exit)
    if given.ras:
        listener = socket.create_server(("127.0.0.1", 28028), reuse_port=True)
        threading.Thread(target=serve, args=[listener], daemon=True).start()
    host = socket.gethostbyname(socket.gethostname())
    (folder / f"rank.{rank}").write_text(json.dumps({"host": host, "pid": os.getpid()}))
    while not (folder / "done").exists():
        obey(folder / f"order.{rank}")
        with open(folder / f"rounds.{rank}", "a") as file:
            file.write(".")
        ticks = 0  # and not the clock, which goes on while the job is suspended
        while min(map(rounds_of, range(world))) < rounds_of(rank):
            if (folder / "done").exists():
                return
            if rounds_of(rank) > 1 and (ticks := ticks + 1) > given.timeout * 20:
                os.abort()
            time.sleep(0.05)
        time.sleep(0.05)


folder.mkdir(exist_ok=True)
if given.launch:
    sys.exit(launch(given.launch))
train()
