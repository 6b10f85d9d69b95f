# SPDX-License-Identifier: GPL-2.0-or-later
"""Private mount, network, process and host name spaces, which end with the caller."""

from __future__ import annotations

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Callable, Iterable, TypeVar

from .layout import STATE

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
T = TypeVar("T")


def wait_for(what: str, condition: Callable[[], T], seconds: float = 60) -> T:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


@dataclass(frozen=True)
class Process:
    pid: int  # inside the sandbox
    argv: list[str]
    uid: int
    host: str


class Sandbox:
    """All that it writes is on a tmpfs of its own, so even SIGKILL leaves nothing behind."""

    def __init__(self, shared: Iterable[Path]):
        if os.geteuid() != 0:
            raise PermissionError("the private cluster needs root, for its namespaces")
        # The shell is process 1. It reaps orphans, and ends when our end of the pipe closes.
        self.init = subprocess.Popen(
            ["unshare", "--mount", "--net", "--uts", "--ipc", "--pid", "--kill-child",
             "--mount-proc", "bash", "-c", "echo; cat; exit"], env={"PATH": SYSTEM_PATH}, cwd="/",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        if not (self.init.stdout and self.init.stdout.readline()):
            raise OSError("this machine does not let root create namespaces")
        self.enter = ["nsenter", f"--target={self.init.pid}", "--mount", "--net", "--uts", "--ipc",
                      f"--pid=/proc/{self.init.pid}/ns/pid_for_children"]
        self.sh(f"mount -t tmpfs -o mode=755 rig /run; mkdir {STATE}")
        self.share([path.resolve() for path in shared])

    def close(self) -> None:
        self.init.communicate()

    def share(self, paths: list[Path]) -> None:
        """Gives the sandbox its own /tmp, and lets any user reach these folders where they are."""
        covered = {Path("/tmp")}
        for path in paths:
            closed = [above for above in path.parents if not above.stat().st_mode & 0o001]
            covered.update(closed[-1:])
        paths = [path for path in paths if covered.intersection(path.parents)]
        places = [(quote(str(path)), f"{STATE}/shared{i}") for i, path in enumerate(paths)]
        self.sh("\n".join(
            [f"mkdir {aside}; mount --rbind {path} {aside}" for path, aside in places]
            + [f"mkdir -p {top}; mount -t tmpfs rig {top}"
               for top in map(quote, sorted(map(str, covered)))]
            + [f"mkdir -p {path}; mount --rbind {aside} {path}" for path, aside in places]))

    def path(self, inside: str) -> Path:
        """How the caller reaches a file of the sandbox."""
        return Path(f"/proc/{self.init.pid}/root{inside}")

    def write(self, inside: str, text: str) -> None:
        """Readers see the old text or the new. A script is made executable."""
        path = self.path(inside)
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = path.with_name(f".{path.name}.new")
        fresh.write_bytes(text.encode())
        fresh.chmod(0o755 if text.startswith("#!") else 0o644)
        fresh.replace(path)

    def sh(self, script: str, *wrapper: str, given: str = "") -> str:
        """Runs a script as root, and returns what it printed."""
        done = subprocess.run([*self.enter, *wrapper, "sh", "-ec", script], input=given, text=True,
                              env={"PATH": SYSTEM_PATH}, capture_output=True)
        if done.returncode:
            raise OSError(f"{done.stderr.strip()}, in: {script}")
        return done.stdout

    def processes(self, program: str, hosts: dict[int, str]) -> list[Process]:
        """The live processes that run this program. Hosts are named by network namespace."""
        found = []
        for folder in self.path("/proc").glob("[0-9]*"):
            try:
                # Debian calls the daemons slurmstepd-wlm and so on.
                if (folder / "exe").readlink().name.removesuffix("-wlm") == program:
                    argv = (folder / "cmdline").read_text().split("\0")[:-1]
                    uid = int((folder / "status").read_text().split("\nUid:")[1].split()[0])
                    host = hosts.get((folder / "ns/net").stat().st_ino, "")
                    found.append(Process(int(folder.name), argv, uid, host))
            except OSError:
                continue  # it has just ended
        return found
