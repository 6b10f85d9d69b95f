# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the cluster tests in one QEMU guest, where Slurm may have cgroups of either version."""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from guests import KERNEL_OPTIONS, Guest, make_initramfs, slow_clock
from switch import Switch

TOP = Path(__file__).resolve().parents[2]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The rest goes to pytest.",
                                     allow_abbrev=False)
    parser.add_argument("--work", type=Path, required=True, help="as tests/vm/run has filled it")
    parser.add_argument("--installed", type=Path, help="the DESTDIR of the snccl under test")
    parser.add_argument("--root", type=Path, default=Path("/"), help="another Debian's files")
    parser.add_argument("--slow", type=int, default=4, help="stretch the guest's time so much")
    options, for_pytest = parser.parse_known_args()

    share = options.work / "share"
    shutil.rmtree(share, ignore_errors=True)
    share.mkdir()
    installed = options.installed or options.work / "installed"
    # The guest reads one large file much faster than many small ones.
    subprocess.run(["tar", "-cf", share / "files.tar", "-C", installed, "."], check=True)
    subprocess.run(["tar", "-cf", share / "sources.tar", "-C", TOP, "--exclude=./build",
                    "--exclude=./.git", "--exclude=./autom4te.cache", "."], check=True)
    prefix = "/" / next(installed.rglob("bin/snccl")).parents[1].relative_to(installed)
    kernel = options.work / "kernel"
    guest = Guest(1, kernel, make_initramfs(kernel, share), share, Switch(),
                  f"{KERNEL_OPTIONS} {slow_clock(options.slow)}", "-m 4096 -smp 2", options.root)
    guest.socket.settimeout(None)
    (share / "output").touch()
    follower = subprocess.Popen(["tail", "-fn+1", f"--pid={guest.qemu.pid}", share / "output"])
    try:
        result = guest.run(f"""
            tar -xf files.tar -C / --keep-directory-symlink --no-overwrite-dir
            mkdir /sources; tar -xf sources.tar -C /sources; cd /sources; ip link set lo up
            PATH=/usr/sbin:/usr/bin PYTHONUNBUFFERED=1 python3 -m pytest --prefix={prefix} \\
                {shlex.join(for_pytest)} > /share/output 2>&1""")
        sys.stderr.write(result.err)
        return result.status
    finally:
        guest.qemu.kill()
        guest.qemu.wait()
        follower.wait()


if __name__ == "__main__":
    sys.exit(main())
