# SPDX-License-Identifier: GPL-2.0-or-later
"""Two releases of snccl, with different protocols, in one step."""

import re
import shutil

from rig import STATE, roce_nodes

TIMEOUT = 100  # a step that waited for its deadline would stand out on any machine


def build_next_release(sh, sources, prefix):
    header = sources / "lib/proto/hello.h"
    text, count = re.subn(r"(?<=#define PROTOCOL_VERSION )\d+", lambda old: str(int(old[0]) + 1),
                          header.read_text())
    assert count == 1
    header.write_text(text)
    sh(f"autoreconf -fi; ./configure --prefix={prefix} CFLAGS=-O0; make paths.h; make snccl",
       sources)
    return sources / "snccl"


def test_a_rolling_upgrade_gives_policy_values_and_a_warning_until_it_is_complete(
        start, sh, sources, prefix):
    program = build_next_release(sh, sources, prefix)
    cluster = start(roce_nodes(3, rails=2), plugstack=f"timeout={TIMEOUT}")
    shutil.copy(program, cluster.path(f"{STATE}/next"))

    def step_with_next_release_on(*hosts):
        for host in hosts:
            cluster.sh(f"mount --bind {STATE}/next {prefix}/bin/snccl", on=host)
        step = cluster.srun("--nccl-profile=roce-dscp26")
        cluster.check_clean()
        for host in hosts:
            cluster.sh(f"umount {prefix}/bin/snccl", on=host)
        assert step.seconds < TIMEOUT / 2
        return step

    for upgraded, named in [(["n2"], "n2"), (["n1"], "n1"), (["n1", "n2", "n3"], "n[1-3]"),
                            (["head"], "n[1-3]"), (["head", "n1", "n2"], "n3")]:
        step = step_with_next_release_on(*upgraded)
        assert step.nodes == ["n1", "n2", "n3"]
        assert step.value("NCCL_IB_TC") == "104"
        assert step.value("NCCL_IB_HCA") is None and step.value("NCCL_SOCKET_IFNAME") is None
        assert step.findings == ["version-mismatch"], upgraded
        assert f"warning: {named}: " in step.finding("version-mismatch")

    step = step_with_next_release_on("head", "n1", "n2", "n3")
    assert step.value("NCCL_IB_HCA") == "=mlx5_0:1,mlx5_1:1" and not step.findings

    cluster.set_plugstack(f"timeout={TIMEOUT} strict")
    step = step_with_next_release_on("n2")
    assert step.status != 0 and not step.tasks
    assert "error: n2: " in step.finding("version-mismatch")
