# SPDX-License-Identifier: GPL-2.0-or-later
"""From the files that a clone has, to a release and an installation."""

import shutil
from pathlib import Path
from shlex import quote

from rig import STATE, roce_nodes

TOP = Path(__file__).resolve().parents[2]


def test_make_distcheck_passes(sh, tmp_path):
    for name in sh("git ls-files -zco --exclude-standard", TOP).split("\0")[:-1]:
        if (TOP / name).exists():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(TOP / name, tmp_path / name, follow_symlinks=False)
    said = sh("export CFLAGS=-O0; autoreconf -fi; ./configure; make distcheck", tmp_path)
    assert "ready for distribution" in said


def test_the_installed_files_run_a_job_without_the_sources(start, prefix):
    cluster = start(roce_nodes(2))
    top, installed = quote(str(TOP)), quote(str(prefix))
    for host in cluster.hosts():
        cluster.sh(f"""mkdir -p {STATE}/aside {top}; mount --bind {installed} {STATE}/aside
            mount -t tmpfs empty {top}
            mkdir -p {installed}; mount --bind {STATE}/aside {installed}
            test ! -e {top}/conf""", on=host)
    step = cluster.srun("--nccl-profile=roce-dscp26")
    assert (step.value("NCCL_IB_TC"), step.value("NCCL_SOCKET_IFNAME")) == ("104", "eth0")
