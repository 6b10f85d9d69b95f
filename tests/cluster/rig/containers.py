# SPDX-License-Identifier: GPL-2.0-or-later
"""The real pyxis and enroot on the cluster, from a prefix where both are installed."""

from __future__ import annotations

from pathlib import Path

from .layout import STATE
from .sandbox import SYSTEM_PATH, Sandbox

IMAGE = f"{STATE}/image.sqsh"
WRAPPERS = f"{STATE}/bin"

# An image needs few files of its own, because these give it the machine's programs and the home.
MOUNTS = f"/usr:/usr:ro,{STATE}:{STATE}"

# Each node unpacks images for itself.
ENROOT_SETTINGS = "".join(f"ENROOT_{kind}_PATH /tmp/enroot-$(uname -n)-$(id -u)/{kind}\n"
                          for kind in ("RUNTIME", "CACHE", "DATA"))


def plugstack_line(pyxis: Path) -> str:
    return f"required {pyxis}/lib/slurm/spank_pyxis.so runtime_path=/run/slurm/pyxis"


def make_image(sandbox: Sandbox, file: str, **variables: str) -> None:
    lines = "".join(f"{name}={value}\n" for name, value in variables.items())
    sandbox.sh(f"""cd $(mktemp -d); chmod 755 .; mkdir etc usr run var; ln -s /run var/run
        cp -a /bin /sbin /lib* .
        (cd /etc; cp -a nsswitch.conf alternatives ld.so.* libibverbs.d $OLDPWD/etc)
        grep ^root: /etc/passwd > etc/passwd; grep ^root: /etc/group > etc/group
        cat > etc/environment
        mksquashfs . {file} -noappend -quiet -no-progress -no-xattrs -processors 1""", given=lines)


def srun_wrapper(prefix: Path, *also_mounted: Path) -> str:
    """Puts each of the user's steps into a container, in which srun and snccl still work."""
    mounts = ",".join([MOUNTS, *(f"{folder}:{folder}" for folder in (prefix, *also_mounted))])
    return f"""#!/bin/bash
[[ $* != *{prefix}/bin/snccl* ]] || exec /usr/bin/srun "$@" # snccl's own steps
contain=(--container-image={IMAGE} --container-workdir="$PWD" --container-mounts={mounts})
words=("${{contain[@]}}")
for word; do
    words+=("$word")
    [[ $word != : ]] || words+=("${{contain[@]}}")
done
exec /usr/bin/srun "${{words[@]}}"
"""


def install(sandbox: Sandbox, pyxis: Path, prefix: Path, configless: bool) -> None:
    """Before the nodes start. Its mounts are the sandbox's alone."""
    sandbox.write(f"{STATE}/enroot/rig.conf", ENROOT_SETTINGS)
    settings = [] if configless else [Path("/etc/slurm")]
    sandbox.write(f"{WRAPPERS}/srun", srun_wrapper(prefix, pyxis, *settings))
    sandbox.sh(f"""cd {pyxis}/etc/enroot; mount --bind {STATE}/enroot enroot.conf.d
        mount --bind /bin/true hooks.d/10-cgroups.sh  # a node's /sys lacks the machine's""")
    make_image(sandbox, IMAGE, PATH=f"{prefix}/bin:{SYSTEM_PATH}")
