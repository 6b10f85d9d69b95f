# SPDX-License-Identifier: GPL-2.0-or-later
"""Two QEMU guests with Debian's kernel, Soft-RoCE and real Slurm. switch.py joins them."""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from switch import JUMBO, Cable, RocePacket, Switch

PATIENCE = 600  # seconds for one script: emulation on a busy host is slow
NETWORKS = {"eth0": "management", "eth1": "rail0", "eth2": "rail1"}
MODULES = ["virtio_pci", "virtio_console", "virtio_net", "9pnet_virtio", "9p", "overlay",
           "crc32_generic", "rdma_rxe", "8021q", "bonding", "veth", "bridge", "crc32c_generic",
           "nf_tables", "tcp_diag"]
KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check"
SLURM_CONF = """
ClusterName=guests
SlurmctldHost=vm1
SlurmUser=root
AuthInfo=socket=/run/munge.socket
StateSaveLocation=/run/slurmctld
SlurmctldLogFile=/share/slurmctld.log
SlurmdSpoolDir=/run/slurmd
SlurmdLogFile=/share/slurmd-%n.log
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
SlurmdParameters=config_overrides
SelectType=select/cons_tres
GresTypes=gpu
NodeName=vm[1-2] CPUs=1 RealMemory=500 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES
"""
CGROUP_CONF = """
IgnoreSystemd=yes
ConstrainCores=yes
ConstrainDevices=yes
ConstrainRAMSpace=yes
"""
MOUNT_CGROUPS_V1 = """
mount -t tmpfs cgroup /sys/fs/cgroup
for it in freezer cpuset cpuacct memory devices; do
    mkdir /sys/fs/cgroup/$it
    mount -t cgroup -o $it cgroup /sys/fs/cgroup/$it
done
"""
MOUNT_CGROUPS_V2 = """
mount -t cgroup2 cgroup /sys/fs/cgroup
mkdir /sys/fs/cgroup/system.slice
for it in . system.slice; do  # Slurm 22.05.8 overlooks the last controller
    echo +cpuset +cpu +memory +pids > /sys/fs/cgroup/$it/cgroup.subtree_control
done
"""


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    def __str__(self) -> str:
        return f"exit status {self.status}\n{self.out}{self.err}"


def slow_clock(times: int) -> str:
    """Told that its CPU ticks faster than it does, a guest stretches every timeout in it."""
    match = re.search(r"cpu MHz\s*: (\d+)", Path("/proc/cpuinfo").read_text())
    assert match
    return f"tsc_early_khz={int(match[1]) * 1000 * times} tsc=reliable clocksource=tsc"


def make_initramfs(kernel: Path, folder: Path) -> Path:
    root = folder / "initramfs"
    (root / "bin").mkdir(parents=True)
    (root / "modules").mkdir()
    shutil.copy("/bin/busybox", root / "bin")
    shutil.copy(Path(__file__).with_name("init"), root)
    version = next((kernel / "lib/modules").iterdir()).name
    lines = subprocess.check_output(
        ["modprobe", "-C", os.devnull, "-d", kernel, "-S", version, "--show-depends", "-a",
         *MODULES], text=True)
    # The emulated CPU lacks what crc32c-intel needs.
    in_order = dict.fromkeys(Path(line.removeprefix("insmod").strip())
                             for line in lines.splitlines()
                             if line.startswith("insmod") and "crc32c-intel" not in line)
    for number, module in enumerate(in_order):
        shutil.copy(module, root / f"modules/{number:02}-{module.name}")
    subprocess.run("find . | cpio --quiet -o -H newc -R 0:0 > ../initramfs.cpio", shell=True,
                   cwd=root, check=True)
    return folder / "initramfs.cpio"


class Guest:
    def __init__(self, number: int, kernel: Path, initramfs: Path, share: Path, switch: Switch,
                 kernel_options: str, machine: str = "-m 768", root: Path = Path("/")):
        self.number, self.name, self.share = number, f"vm{number}", share
        self.scripts = 0
        self.cables: dict[str, Cable] = {}
        shell, shell_end = socket.socketpair()
        monitor, monitor_end = socket.socketpair()
        ends = [shell_end, monitor_end]
        options = f"""
            -nodefaults -display none -no-reboot -accel tcg {machine} -nic none
            -fsdev local,id=host,path={root},security_model=none,readonly=on,multidevs=remap
            -device virtio-9p-pci,fsdev=host,mount_tag=host
            -fsdev local,id=share,path=.,security_model=none
            -device virtio-9p-pci,fsdev=share,mount_tag=share
            -chardev socket,id=shell,fd={shell_end.fileno()}
            -device virtio-serial -device virtserialport,chardev=shell
            -chardev socket,id=monitor,fd={monitor_end.fileno()} -mon monitor,mode=control
            -serial file:{self.name}.console""".split()
        for index, (nic, network) in enumerate(NETWORKS.items()):
            self.cables[nic], end = switch.add_cable(network)
            ends.append(end)
            options += ["-netdev", f"socket,id={nic},fd={end.fileno()}", "-device",
                        f"virtio-net-pci,netdev={nic},mac=52:54:00:00:0{index}:0{number},romfile=,"
                        f"duplex=full,speed={10000 if index else 1000},rx_queue_size=1024"]
        self.qemu = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", "qemu-system-x86_64", *options, "-initrd", initramfs,
             "-kernel", next(kernel.glob("boot/vmlinuz-*")), "-append", kernel_options],
            pass_fds=[end.fileno() for end in ends], stdin=subprocess.DEVNULL, cwd=share)
        for end in ends:
            end.close()
        self.socket = shell
        shell.settimeout(PATIENCE)
        monitor.settimeout(PATIENCE)
        self.shell, self.monitor = shell.makefile("rw"), monitor.makefile("rw")
        self.ask_qemu("qmp_capabilities")

    def ask_qemu(self, command: str, **arguments: object) -> None:
        request = json.dumps({"execute": command, "arguments": arguments})
        print(request, file=self.monitor, flush=True)
        while "return" not in (answer := json.loads(self.monitor.readline())):
            assert "error" not in answer, answer

    def set_link(self, nic: str, up: bool) -> None:
        """Pulls the cable or puts it back, and waits until the guest's kernel has seen that."""
        self.ask_qemu("set_link", name=nic, up=up)
        self.wait_until(f"grep -qx {'up' if up else 'down'} /sys/class/net/{nic}/operstate")

    def run(self, script: str) -> Result:
        """Runs shell lines as root, up to the first that fails. $N is the guest's number."""
        self.scripts += 1
        name = f"{self.name}-{self.scripts}"
        (self.share / f"{name}.sh").write_text(f"N={self.number}\n{script}\n")
        print(name, file=self.shell, flush=True)
        status = self.shell.readline()
        assert status, f"{self.name} has ended:\n{self.read(f'{self.name}.console')}"
        return Result(int(status), self.read(f"{name}.out"), self.read(f"{name}.err"))

    def read(self, name: str) -> str:
        return (self.share / name).read_text(errors="replace")

    def must(self, script: str) -> str:
        result = self.run(script)
        assert result.status == 0, f"on {self.name}: {script}\n{result}"
        return result.out

    def wait_until(self, condition: str) -> None:
        self.must(f"for try in $(seq 600); do ! {condition} || exit 0; sleep 0.2; done; false")

    def sent(self, nic: str) -> list[RocePacket]:
        """The RoCE v2 packets that have left this NIC since the test began."""
        return self.cables[nic].sent


class Pair:
    """vm1 has cgroup v1, and vm2 has v2. eth0 carries Slurm; eth1 and eth2 are each test's."""

    def __init__(self, work: Path, slow: int = 1):
        self.installed, self.share = work / "installed", work / "share"
        shutil.rmtree(self.share, ignore_errors=True)
        self.share.mkdir()
        initramfs, switch = make_initramfs(work / "kernel", self.share), Switch()
        options = f"{KERNEL_OPTIONS} {slow_clock(slow)}" if slow > 1 else KERNEL_OPTIONS
        self.guests = [Guest(number, work / "kernel", initramfs, self.share, switch, options)
                       for number in (1, 2)]
        self.vm1, self.vm2 = self.guests

    def stop(self) -> None:
        for guest in self.guests:
            guest.qemu.kill()
            guest.qemu.wait()

    def on_both(self, script: str) -> list[str]:
        with ThreadPoolExecutor() as pool:
            return list(pool.map(Guest.must, self.guests, [script] * 2))

    def installed_path(self, pattern: str) -> Path:
        return "/" / next(self.installed.rglob(pattern)).relative_to(self.installed)

    def start_slurm(self) -> None:
        files = {
            "hosts": "127.0.0.1 localhost\n10.0.0.1 vm1\n10.0.0.2 vm2\n",
            "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
            "slurm/slurm.conf": SLURM_CONF,
            "slurm/cgroup.conf": CGROUP_CONF,
            "slurm/gres.conf": "Name=gpu File=/dev/nvidia0\n",
            "slurm/plugstack.conf": f"required {self.installed_path('spank_snccl.so')}\n",
            "munge.key": os.urandom(64).hex(),
        }
        for name, text in files.items():
            (self.share / "etc" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.share / "etc" / name).write_text(text)
        self.on_both(f"""
            hostname vm$N
            rm -rf /etc/slurm /etc/nccl.conf
            cp -r --remove-destination /share/etc /
            tar -C '{self.installed}' -c . | tar -C / -x --keep-directory-symlink --no-overwrite-dir
            ln -sf '{self.installed_path("bin/snccl")}' /usr/local/sbin/
            find /etc/libibverbs.d -type f ! -name rxe.driver -delete  # slow to load over 9p
            mknod /dev/nvidia0 c 1 7  # /dev/full, since Slurm denies it to steps without a GPU
            echo CgroupPlugin=cgroup/v$N >> /etc/slurm/cgroup.conf
            if [ $N = 1 ]; then {MOUNT_CGROUPS_V1} else {MOUNT_CGROUPS_V2} fi
            ip link set lo up
            ip address add 10.0.0.$N/24 dev eth0
            ip link set eth0 up
            chmod 600 /etc/munge.key
            munged -f --num-threads=1 --socket=/run/munge.socket --key-file=/etc/munge.key \
                --pid-file=/run/munge.pid --seed-file=/run/munge.seed --log-file=/run/munge.log
            [ $N != 1 ] || slurmctld -c
            slurmd""")
        self.vm1.wait_until('[ "$(sinfo -ho%t)" = idle ]')

    def reset(self) -> None:
        """Undoes all that a test may do to eth1 and eth2, on the guests and in the switch."""
        for guest in self.guests:
            for nic, cable in guest.cables.items():
                guest.ask_qemu("set_link", name=nic, up=True)
                cable.network, cable.mtu = NETWORKS[nic], JUMBO
                cable.sent.clear()
        self.on_both("""
            cd /sys/class
            for it in infiniband/*; do [ ! -e $it ] || rdma link delete ${it#*/}; done
            for it in net/bond? net/eth?.*; do [ ! -e $it ] || ip link delete ${it#*/}; done
            for nic in eth1 eth2; do
                echo 1 > /proc/sys/net/ipv4/conf/$nic/arp_ignore
                echo 0 > /proc/sys/net/ipv6/conf/$nic/accept_dad
                printf '%s\\n' "link set $nic down mtu 4200" "address flush $nic"
            done | ip -batch -
            rm -f /etc/slurm/snccl.conf""")

    def add_rail(self, device: str, interface: str, address: str) -> None:
        """A Soft-RoCE device on both guests. The address may hold $N."""
        self.on_both(f"""
            ip link set {interface} up
            ip address add {address} dev {interface}
            rdma link add {device} type rxe netdev {interface}""")

    def add_bonded_rail(self) -> None:
        """One rail on eth1 and eth2, of which one carries the traffic at a time."""
        for guest in self.guests:
            guest.cables["eth2"].network = "rail0"
        self.on_both("""
            ip link add bond0 mtu 4200 type bond mode active-backup miimon 100
            ip link set eth1 master bond0
            ip link set eth2 master bond0""")
        self.add_rail("rxe_bond0", "bond0", "10.1.0.$N/24")

    def add_two_rails(self) -> None:
        """With no route between them."""
        self.add_rail("rxe0", "eth1", "10.1.0.$N/24")
        self.add_rail("rxe1", "eth2", "10.2.0.$N/24")

    def add_routed_rails(self) -> None:
        """Two subnets on one switch, and each port has a route to both."""
        self.add_two_rails()
        for guest in self.guests:
            guest.cables["eth2"].network = "rail0"
        self.on_both("ip route add 10.2.0.0/24 dev eth1 metric 9\n"
                     "ip route add 10.1.0.0/24 dev eth2 metric 9")

    def srun(self, words: str) -> Result:
        """One task on each guest, with its GPU. "send BYTES" is the verbs program of send.c."""
        return self.vm1.run(f"srun -N2 --gres=gpu:1 --kill-on-bad-exit {words}")
