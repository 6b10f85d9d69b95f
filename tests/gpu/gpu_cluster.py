# SPDX-License-Identifier: GPL-2.0-or-later
"""The private cluster, with the machine's NVIDIA GPUs and driver in place of the made-up ones.

All nodes share them. NCCL allows that, since it takes nodes with different names for different
machines, and so sends their data over the network.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from rig import STATE, Cluster, Node

DRIVER = Path("/proc/driver/nvidia")


def gpu_folders() -> list[Path]:
    return [Path("/sys/bus/pci/devices", gpu.name).resolve() for gpu in DRIVER.glob("gpus/*")]


class GpuCluster(Cluster):
    def start_daemons(self) -> None:
        for device in filter(Path.is_char_device, Path("/dev").glob("nvidia*")):
            inside = self.path(str(device))
            inside.unlink(missing_ok=True)
            os.mknod(inside, device.stat().st_mode, device.stat().st_rdev)
            inside.chmod(0o666)
        for node in self.nodes:
            self.swap_gpus(node)
        super().start_daemons()

    def swap_gpus(self, node: Node) -> None:
        own = f"{STATE}/{node.name}"
        made_up = self.path(f"{own}/sys/bus/pci/drivers/nvidia")
        for gpu in made_up.iterdir():
            self.path(f"{own}/sys/bus/pci/devices/{gpu.name}").unlink()
        shutil.rmtree(made_up)
        for gpu in gpu_folders():
            self.sysfs[node].symlink(f"bus/pci/devices/{gpu.name}", str(gpu.relative_to("/sys")))
        real = {"/sys/module", "/sys/class/pci_bus",
                *(str(Path(*gpu.parts[:4])) for gpu in gpu_folders())}
        self.sh("\n".join([f"mount --bind {DRIVER.parent} {own}/driver",
                           *(f"mkdir -p {own}{each}; mount --bind {each} {own}{each}"
                             for each in real)]))
