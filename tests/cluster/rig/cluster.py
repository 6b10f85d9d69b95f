# SPDX-License-Identifier: GPL-2.0-or-later
"""Starts a cluster, runs commands on it, and changes it while it runs."""

from __future__ import annotations

import json
import os
import re
import resource
import shlex
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Iterable, Sequence

from . import containers, slurm
from .facts import make_wire
from .hardware import Link, Node, Port, State
from .layout import DUMP, DUMPS, HEAD, HOME, LOGS, STATE, UID, USER, WIRE
from .network import Network
from .sandbox import SYSTEM_PATH, Process, Sandbox, wait_for
from .step import Running, Step, take_tasks
from .sysfs import Sysfs
from .syslog import Syslog

POLICY = "slurm/snccl.conf"
STAND_INS = [Path(__file__).with_name(name) for name in ("fake_kernel.c", "fake_wire.c", "facts.c")]
Hosts = Iterable[str] | None  # names of nodes or "head"; None is all of them


@cache
def compiled(*sources: Path) -> bytes:
    with tempfile.NamedTemporaryFile() as library:
        subprocess.run(["cc", "-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra", "-Werror", "-shared",
                        "-fPIC", "-o", library.name, *sources], check=True)
        return Path(library.name).read_bytes()


def find_plugin(prefix: Path) -> Path:
    for pattern in ("lib*/slurm*/spank_snccl.so", "lib/*/slurm*/spank_snccl.so"):
        for plugin in prefix.glob(pattern):
            return plugin
    raise FileNotFoundError(f"{prefix} has no spank_snccl.so")


class Cluster:
    """Runs from its construction until close(), or the end of a with block.

    prefix      where snccl is installed; None gives plain Slurm
    plugstack   the plugin's arguments; None leaves it out of plugstack.conf
    policy      the text of snccl.conf
    slurm_conf  further lines of slurm.conf
    share       folders under /tmp or a closed home that the cluster's user must see
    configless  only the head has /etc/slurm, and each slurmd fetches its files from slurmctld
    pyxis       where pyxis and enroot are installed; each srun of the user then has a container
    cgroups     "v1" or "v2" has Slurm use them. They are the machine's, so this is for a guest
    """

    def __init__(self, nodes: Sequence[Node], prefix: Path | None, plugstack: str | None = "",
                 policy: str = "", slurm_conf: str = "", share: Iterable[Path] = (),
                 configless: bool = False, pyxis: Path | None = None, cgroups: str | None = None):
        self.configless, self.pyxis, self.cgroups = configless, pyxis, cgroups
        self.nodes = list(nodes)
        self.prefix = prefix.resolve() if prefix else None
        self.history: list[str] = []
        # Everything in the cluster inherits these two from the caller.
        os.umask(0o022)
        _, most = resource.getrlimit(resource.RLIMIT_MEMLOCK)
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (most, most))
        with ExitStack() as cleanup:
            self.sandbox = Sandbox([*share, *filter(None, [self.prefix, pyxis])])
            cleanup.callback(self.sandbox.close)
            self.sandbox.sh(slurm.MAKE_FOLDERS + (slurm.MOUNT_CGROUPS[cgroups] if cgroups else ""))
            self.syslog = Syslog(self.path("/dev/log"))
            cleanup.callback(self.syslog.close)
            self.network = Network(self.sandbox, self.nodes)
            self.sysfs = {node: Sysfs(node, self.path(f"{STATE}/{node.name}"))
                          for node in self.nodes}
            self.make_files(plugstack, policy, slurm_conf)
            self.start_daemons()
            self.cleanup = cleanup.pop_all()

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.cleanup.close()

    def make_files(self, plugstack: str | None, policy: str, slurm_conf: str) -> None:
        self.sandbox.sh("\n".join(map(slurm.mount_etc, self.hosts())))
        self.sandbox.write(DUMP, slurm.DUMP_SCRIPT)
        configured = [HEAD] if self.configless else None
        if self.configless:
            slurm_conf += "\nSlurmctldParameters=enable_configless"
        for name, text in slurm.etc_files(self.nodes, slurm_conf, self.cgroups).items():
            self.write_etc(name, text, configured if name.startswith("slurm/") else None)
        self.set_plugstack(plugstack, on=configured)
        self.set_policy(policy, configured)
        make_wire(self.path(WIRE))
        self.write_etc("ld.so.preload", self.compile(*STAND_INS))
        for node in self.nodes:
            for name, text in node.etc.items():
                self.write_etc(name, text, on=[node.name])
        self.sandbox.sh(f"mount --bind {STATE}/{HEAD}/etc /etc")
        if self.pyxis and self.prefix:
            containers.install(self.sandbox, self.pyxis, self.prefix, self.configless)

    def start_daemons(self) -> None:
        self.sandbox.sh(f"{slurm.START_MUNGE}\n{slurm.START_SLURMCTLD}")
        try:
            # A client that comes too early sleeps for a second.
            wait_for("slurmctld", lambda: self.sandbox.sh("ss -Hltn sport 6817"))
            path = f"{self.pyxis}/bin:{SYSTEM_PATH}" if self.pyxis else SYSTEM_PATH
            self.sandbox.sh("\n".join(slurm.start_slurmd(node, self.configless, self.cgroups)
                                      for node in self.nodes), "env", f"PATH={path}")
            self.wait_idle(60 + len(self.nodes))
        except TimeoutError as problem:
            raise TimeoutError(f"{problem}\n{self.log('daemons')}") from None

    # Files

    def hosts(self, on: Hosts = None) -> list[str]:
        return [HEAD, *(node.name for node in self.nodes)] if on is None else list(on)

    def path(self, inside: str) -> Path:
        """How the caller reaches a file of the cluster. A relative name is in the user's home."""
        return self.sandbox.path(os.path.join(HOME, inside))

    def write(self, inside: str, text: str) -> str:
        """Writes a file that all hosts see, and returns its full name there."""
        inside = os.path.join(HOME, inside)
        self.sandbox.write(inside, text)
        return inside

    def write_etc(self, name: str, text: str, on: Hosts = None) -> None:
        for host in self.hosts(on):
            self.sandbox.write(f"{STATE}/{host}/etc/{name}", text)

    def compile(self, *sources: Path) -> str:
        """Builds a shared library from C files, and returns its name in the cluster."""
        inside = f"{STATE}/{sources[0].stem}.so"
        self.path(inside).write_bytes(compiled(*sources))
        self.path(inside).chmod(0o755)
        return inside

    def set_policy(self, text: str, on: Hosts = None) -> None:
        self.write_etc(POLICY, text, on)

    def set_plugstack(self, arguments: str | None = "", before: str = "", on: Hosts = None) -> None:
        """Holds from the next step on. "before" is the lines of plugins that load first."""
        lines = [containers.plugstack_line(self.pyxis), before] if self.pyxis else [before]
        if self.prefix and arguments is not None:
            lines.append(f"required {find_plugin(self.prefix)} config=/etc/{POLICY} {arguments}")
        self.write_etc("slurm/plugstack.conf", "\n".join(lines) + "\n", on)

    # Hardware

    def set_port(self, node: Node, port: Port, state: State) -> None:
        port.set_state(state)
        self.sysfs[node].update_port(port)
        if port.link:
            self.set_carrier(node, port.link, port.link.carrier)

    def set_carrier(self, node: Node, link: Link, carrier: bool) -> None:
        link.carrier = carrier
        self.sysfs[node].update_link(link)
        self.network.update_carrier(node, link)
        # The kernel tells the far end of a veth up to a second later.
        wait_for("the link to change", lambda: carrier == (
            "state UP" in self.sh(f"ip link show {link.name}", on=node.name)))

    def count_traffic(self, node: Node, carrier: Port | Link, size: int) -> None:
        """Advances the counters in sysfs, as if so many bytes had gone each way."""
        self.sysfs[node].count_traffic(carrier, size)

    # Commands

    def enter(self, host: str) -> list[str]:
        if host == HEAD:
            return []
        pid = self.path(f"{STATE}/{host}/pid").read_text().strip()
        return ["nsenter", f"--target={pid}", "--mount", "--uts", "--net"]

    def sh(self, script: str, on: str = HEAD) -> str:
        """Runs a script as root. It must succeed."""
        return self.sandbox.sh(script, *self.enter(on))

    def spawn(self, *argv: str, on: str = HEAD, uid: int = UID, **env: str) -> Running:
        """Starts a command as an ordinary user, in the home folder, with a bare environment."""
        path = f"{self.prefix}/bin:{SYSTEM_PATH}" if self.prefix else SYSTEM_PATH
        if self.pyxis:
            path = f"{containers.WRAPPERS}:{path}"
        variables = {"PATH": path, "HOME": HOME, "USER": USER, **env}
        return Running([*self.sandbox.enter, *self.enter(on), "setpriv", f"--reuid={uid}",
                        f"--regid={uid}", "--clear-groups", "env", "-i", f"--chdir={HOME}",
                        *(f"{name}={value}" for name, value in variables.items()), *argv],
                       self.path(DUMPS), self.history, shlex.join(argv))

    def run(self, *argv: str, on: str = HEAD, **env: str) -> Step:
        """The same to its end, once the nodes are idle, so that no job has to queue."""
        self.wait_idle()
        return self.spawn(*argv, on=on, uid=UID, **env).wait()

    def whole(self) -> list[str]:
        """Slurm's options for all nodes with all their GPUs. Later options override them."""
        return [f"-N{len(self.nodes)}", f"--gres=gpu:{self.nodes[0].gpus}"]

    def spawn_srun(self, *options: str, command: Sequence[str] = (DUMP,), **env: str) -> Running:
        self.wait_idle()
        return self.spawn("srun", *self.whole(), *options, *command, on=HEAD, uid=UID, **env)

    def srun(self, *options: str, command: Sequence[str] = (DUMP,), **env: str) -> Step:
        return self.spawn_srun(*options, command=command, **env).wait()

    def salloc(self, script: str, *options: str, **env: str) -> Step:
        return self.run("salloc", "--quiet", *self.whole(), *options, "bash", "-ec", script, **env)

    def sbatch(self, script: str, *options: str, **env: str) -> Step:
        """Runs a bash script to its end. The status and output are the job's, if it was taken."""
        self.write("job.sh", f"#!/bin/bash\nset -e\n{script}\n")
        submitted = self.run("sbatch", *self.whole(), "--open-mode=append", *options, "job.sh",
                             **env)
        if submitted.status:
            return submitted
        said, job = submitted.output.rsplit("Submitted batch job ", 1)
        return self.wait_job(int(job), replace(submitted, output=said))

    def wait_job(self, job: int, so_far: Step = Step(0, "", 0, [])) -> Step:
        def ended() -> re.Match[str] | None:
            return re.search(r"JobState=(COMPLETED|FAILED|CANCELLED).*?ExitCode=(\d+):(\d+)",
                             self.sh(f"scontrol -o show job {job}"))

        match = wait_for(f"job {job} to end", ended, 120)
        assert match
        file = self.path(f"slurm-{job}.out")
        output = so_far.output + (file.read_text(errors="replace") if file.exists() else "")
        self.history.append(output)
        status = 0 if match[1] == "COMPLETED" else int(match[2]) or 128 + int(match[3])
        return replace(so_far, status=status, output=output,
                       tasks=so_far.tasks + take_tasks(self.path(DUMPS)))

    # Processes and logs

    def processes(self, program: str = "snccl") -> list[Process]:
        hosts = {self.path(f"/run/netns/{node.name}").stat().st_ino: node.name
                 for node in self.nodes}
        hosts[self.path("/proc/1/ns/net").stat().st_ino] = HEAD
        return self.sandbox.processes(program, hosts)

    def kill(self, *processes: Process, how: signal.Signals = signal.SIGKILL) -> None:
        """Signals the processes, passing over any that has ended meanwhile."""
        self.sh(f"kill -{how.value} {' '.join(str(process.pid) for process in processes)} || :")

    def states(self) -> list[str]:
        return self.sh("sinfo --noheader --Node --format=%t").split()

    def wait_idle(self, seconds: float = 60) -> None:
        wait_for("all nodes to be idle", lambda: self.states() == ["idle"] * len(self.nodes),
                 seconds)

    def check_clean(self) -> None:
        """What must hold after any step, whatever went wrong in it."""
        self.wait_idle()
        wait_for("every snccl process to end", lambda: not self.processes(), 10)
        reports = [file.read_text() for file in self.path(LOGS).glob("sanitizer.*")]
        assert not reports, reports[0]

    def log(self, name: str) -> str:
        """The log of a node's slurmd, of "slurmctld", or the stderr of all "daemons"."""
        return self.path(f"{LOGS}/{name}.log").read_text(errors="replace")

    def records(self) -> list[dict[str, Any]]:
        """snccl's JSON lines in syslog."""
        matches = (re.search(r"snccl[^:{]*: (\{.*)", line) for line in list(self.syslog.lines))
        return [json.loads(match[1]) for match in matches if match]

    def transcript(self) -> str:
        """The commands so far with their output, and snccl's lines in the logs."""
        logged = [f"{node.name}: {line}" for node in self.nodes
                  for line in self.log(node.name).splitlines() if "snccl" in line]
        return "\n".join([*self.history, *logged, *self.syslog.lines])
