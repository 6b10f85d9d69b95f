# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes what the kernel would show of a node: /sys, /proc/driver and /dev/infiniband."""

from __future__ import annotations

import os
import stat
import zlib
from collections import Counter
from ctypes import sizeof
from dataclasses import replace
from pathlib import Path
from typing import Mapping

from .facts import MOST_PKEYS, GidEntry, NodeFacts, PortFacts, store
from .hardware import AMD, EFA, GPU_SLOTS, SLINGSHOT, Link, Model, Node, Place, Port

INFINIBAND_GID_TABLE = 8
FILLER_RATE = 40  # what a port without a link reports
RATES = {  # Gb/s: the text in sysfs, and verbs' codes for width and speed
    25: ("1X EDR", 1, 32), 40: ("4X QDR", 2, 4), 100: ("4X EDR", 2, 32),
    200: ("4X HDR", 2, 64), 400: ("4X NDR", 2, 128), 800: ("4X XDR", 2, 128),
}
STATES = {"down": ("1: DOWN", "3: Disabled"), "init": ("2: INIT", "5: LinkUp"),
          "active": ("4: ACTIVE", "5: LinkUp")}
LINK_COUNTERS = ("link_downed", "symbol_error", "link_error_recovery", "port_rcv_errors",
                 "local_link_integrity_errors", "excessive_buffer_overrun_errors")
BRIDGE = Model("pcieport", 0x1000, 0xC030, 0x060400)
BMC_DISPLAY = Model("ast", 0x1A03, 0x2000, 0x030000)  # of the display class, yet no GPU


def grouped(value: int, digits: int) -> str:
    text = f"{value:0{digits}x}"
    return ":".join(text[i:i + 4] for i in range(0, digits, 4))


def table_lengths(port: Port) -> tuple[int, int]:
    """How many GIDs and pkeys the port has room for."""
    if port.link:
        return port.gid_table, len(port.pkeys)
    return (1, 1) if port.model == EFA else (INFINIBAND_GID_TABLE, MOST_PKEYS)


class Sysfs:
    """The folders sys, driver and infiniband under root are mounted in the node."""

    def __init__(self, node: Node, root: Path):
        self.node, self.root = node, root
        self.used: Counter[object] = Counter()
        self.functions: dict[str, str] = {}  # of each RDMA device: its PCI folder
        self.inodes: dict[str, int] = {}  # and that of its device file
        self.interfaces: dict[str, str] = {}
        self.shown: dict[Port | Link, str] = {}  # the state that each was last given

        for folder in ("../driver", "../infiniband", "devices/system", "fs", "class/infiniband",
                       "fake"):
            self.files(folder)
        self.files("class/infiniband_verbs", abi_version=6)
        self.facts = root / "sys/fake/facts"
        self.facts.write_bytes(bytes(NodeFacts(node.number, node.memlock_kib or 0,
                                               len(node.ports))))
        self.add_pci(40, BMC_DISPLAY)
        for index in range(node.gpus):
            self.add_gpu(index)
        for index, port in enumerate(node.devices()):
            self.add_device(index, port)
        for port in node.ports:
            self.add_port(port)
        self.files("devices/virtual/net/lo", type=772, ifindex=1, mtu=65536, operstate="unknown")
        self.symlink("class/net/lo", "devices/virtual/net/lo")
        for link in node.links:
            self.add_link(link)
        for link in node.links:
            for lower in link.lower:
                above, below = self.interfaces[link.name], self.interfaces[lower.name]
                self.symlink(f"{above}/lower_{lower.name}", below)
                self.symlink(f"{below}/upper_{link.name}", above)
                if link.bond:
                    self.files(f"{above}/bonding")
                    self.symlink(f"{below}/master", above)

    def files(self, folder: str, **values: object) -> None:
        path = os.path.normpath(f"{self.root}/sys/{folder}")
        os.makedirs(path, exist_ok=True)
        for name, value in values.items():
            # A reader must never find the file empty, so it is cut only after the write.
            with open(os.open(f"{path}/{name}", os.O_WRONLY | os.O_CREAT, 0o666), "wb", 0) as file:
                file.truncate(file.write(f"{value}\n".encode()))

    def table(self, folder: str, length: int, used: Mapping[int, str], empty: str) -> None:
        """A file for each entry. The empty ones are links to one file, which is much quicker."""
        unused = [str(index) for index in range(length) if index not in used]
        self.files(folder, **{str(index): text for index, text in used.items()},
                   **dict.fromkeys(unused[:1], empty))
        fd = os.open(self.root / "sys" / folder, os.O_PATH)
        for name in unused[1:]:
            os.link(unused[0], name, src_dir_fd=fd, dst_dir_fd=fd)
        os.close(fd)

    def symlink(self, name: str, target: str) -> None:
        folder = os.path.dirname(name)
        self.files(folder)
        os.symlink(os.path.relpath(f"/{target}", f"/{folder}"), f"{self.root}/sys/{name}")

    def add_function(self, path: str, model: Model, numa_node: int = 0) -> str:
        if os.path.exists(f"{self.root}/sys/{path}"):
            return path
        kind, vendor = model.kind, model.vendor
        self.files(path, vendor=f"0x{vendor:04x}", device=f"0x{model.device:04x}",
                   numa_node=numa_node, current_link_width=16, max_link_width=16,
                   current_link_speed="32.0 GT/s PCIe", max_link_speed="32.0 GT/s PCIe",
                   modalias=f"pci:v{vendor:08X}d{model.device:08X}sv{vendor:08X}sd00000001"
                            f"bc{kind >> 16:02X}sc{kind >> 8 & 255:02X}i00",
                   **{"class": f"0x{kind:06x}"})
        address = os.path.basename(path)
        self.symlink(f"bus/pci/devices/{address}", path)
        self.symlink(f"bus/pci/drivers/{model.driver}/{address}", path)
        self.symlink(f"{path}/driver", f"bus/pci/drivers/{model.driver}")
        self.symlink(f"{path}/subsystem", "bus/pci")
        return path

    def next_place(self, where: object) -> int:
        self.used[where] += 1
        return self.used[where] - 1

    def add_pci(self, slot: int | Place, model: Model) -> str:
        """Adds a card with the bridges above it, and returns its folder."""
        place = self.next_place(slot)
        numa = slot.numa if isinstance(slot, Place) else int(GPU_SLOTS // 2 <= slot < GPU_SLOTS)
        if isinstance(slot, Place):
            hops = slot.hops.split("/")
        elif self.node.flat_pci:
            hops = [f"{0x100 + slot * 16 + place:04x}:00:00.0"]
        elif slot < GPU_SLOTS:
            bus = 0x10 + slot * 0x10
            hops = [f"0000:{bus:02x}:01.0", f"0000:{bus + 1:02x}:00.0",
                    f"0000:{bus + 2:02x}:{place:02x}.0", f"0000:{bus + 3 + place:02x}:00.0"]
        else:
            hops = [f"{slot:04x}:00:{place + 1:02x}.0", f"{slot:04x}:{place + 1:02x}:00.0"]
        path = f"devices/pci{hops[0][:7]}"
        for hop in hops:
            path = self.add_function(f"{path}/{hop}", model if hop == hops[-1] else BRIDGE, numa)
        return path

    def add_gpu(self, index: int) -> None:
        model, version = self.node.gpu_model, self.node.gpu_driver
        pci = self.add_pci(self.node.gpu_places[index] if self.node.gpu_places else index, model)
        address = os.path.basename(pci)
        self.files(f"module/{model.driver}", version=version)
        if model == AMD:
            render = f"renderD{128 + index}"
            self.files(f"{pci}/drm/{render}", dev=f"226:{128 + index}")
            self.symlink(f"{pci}/drm/{render}/device", pci)
            self.symlink(f"class/drm/{render}", f"{pci}/drm/{render}")
        else:
            self.files("../driver/nvidia",
                       version=f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}")
            self.files(f"../driver/nvidia/gpus/{address}",
                       information=f"Model: \t\t NVIDIA H100 80GB HBM3\n"
                                   f"Bus Location: \t {address}\nDevice Minor: \t {index}")

    def add_card_function(self, port: Port) -> str:
        model = port.model
        if not port.link and model != EFA:
            model = replace(model, kind=0x020700)
        if not port.card:
            return self.add_pci(port.slot, model)
        card = self.functions[port.card.device]
        device, function = divmod(self.next_place(card) + 1, 8)
        numa = int((self.root / "sys" / card / "numa_node").read_text())
        pci = self.add_function(f"{card[:-4]}{device:02x}.{function}", model, numa)
        if port.virtual:
            self.symlink(f"{pci}/physfn", card)
            self.symlink(f"{card}/virtfn{self.next_place((card, 'VF'))}", pci)
        return pci

    def add_device(self, index: int, port: Port) -> None:
        pci = self.functions[port.device] = self.add_card_function(port)
        device, uverbs = f"{pci}/infiniband/{port.device}", f"{pci}/infiniband_verbs/uverbs{index}"
        guid = self.node.guid(port)
        self.files(device, node_type="7: unspecified" if port.model == EFA else "1: CA",
                   node_guid=grouped(guid, 16), fw_ver=port.firmware,
                   sys_image_guid=grouped(self.node.guid(port.card or port), 16))
        if port.vpd:
            self.files(pci, vpd=port.vpd)
            (self.root / "sys" / pci / "vpd").chmod(0o600)
        self.files(uverbs, ibdev=port.device, dev="1:5", abi_version=1)
        self.symlink(f"{device}/device", pci)
        self.symlink(f"{uverbs}/device", pci)
        self.symlink(f"class/infiniband/{port.device}", device)
        self.symlink(f"class/infiniband_verbs/uverbs{index}", uverbs)
        # It is /dev/zero, because providers map their doorbells from this file.
        file = self.root / f"infiniband/uverbs{index}"
        os.mknod(file, stat.S_IFCHR, os.makedev(1, 5))
        file.chmod(0o666 if port.opens else 0o600)
        self.inodes[port.device] = file.stat().st_ino

    def port_folder(self, port: Port) -> str:
        return f"{self.functions[port.device]}/infiniband/{port.device}/ports/{port.number}"

    def add_port(self, port: Port) -> None:
        folder, gids = self.port_folder(port), self.node.gids(port)
        self.files(f"{folder}/counters", port_xmit_data=0, port_rcv_data=0, port_xmit_packets=0,
                   port_rcv_packets=0, **dict.fromkeys(LINK_COUNTERS, 0))
        gid_table, pkey_table = table_lengths(port)
        self.table(f"{folder}/pkeys", pkey_table,
                   {i: f"0x{key:04x}" for i, key in enumerate(port.pkeys)}, "0x0000")
        self.table(f"{folder}/gids", gid_table,
                   {i: grouped(int(gid.address), 32) for i, gid in gids.items()}, grouped(0, 32))
        # The kernel lets nobody read the attributes of an empty entry.
        self.files(f"{folder}/gid_attrs/types", **{
            str(i): "RoCE v2" if gid.version == 2 else "IB/RoCE v1" for i, gid in gids.items()})
        self.files(f"{folder}/gid_attrs/ndevs",
                   **{str(i): gid.interface for i, gid in gids.items() if gid.interface})
        if port.forced_class is not None:
            self.files(f"{folder}/../../tc/{port.number}",
                       traffic_class=f"Global tclass={port.forced_class}")
        self.update_port(port)
        for name in ("state", "phys_state", "rate") if port.hung else ():
            file = self.root / "sys" / folder / name
            file.unlink()
            os.mkfifo(file)

    def update_port(self, port: Port) -> None:
        """Shows the port as it now is. A link that has gone down since the last time is counted."""
        if port.state == "down" and self.shown.get(port, "down") != "down":
            self.count(port, link_downed=1)
        self.shown[port] = port.state
        rate = FILLER_RATE if port.state == "down" else port.rate
        (state, physical), (lanes, width, speed) = STATES[port.state], RATES[rate]
        layer = 2 if port.link else int(port.model != EFA)
        lid = self.node.number * 64 + self.node.ports.index(port) if layer == 1 else 0
        self.files(self.port_folder(port), state=state, phys_state=physical, lid=hex(lid),
                   rate=f"{rate} Gb/sec ({lanes})", sm_lid=hex(layer == 1),
                   link_layer=("Unknown", "InfiniBand", "Ethernet")[layer])
        self.tell_stand_ins(port, state=int(state[0]), physical_state=int(physical[0]),
                            link_layer=layer, lid=lid, width=width, speed=speed)

    def gid_entries(self, port: Port) -> tuple[GidEntry, ...]:
        """To verbs, type 0 is InfiniBand, and the others are RoCE's versions."""
        ifindex = {link.name: self.node.ifindex(link) for link in self.node.links}
        return tuple(GidEntry(tuple(gid.address.packed), index, port.number,
                              *((gid.version, ifindex[gid.interface]) if gid.interface else (0, 0)))
                     for index, gid in self.node.gids(port).items())

    def tell_stand_ins(self, port: Port, **link: int) -> None:
        uverbs = self.node.devices().index(self.node.port(port.device))
        major, minor, patch = map(int, port.firmware.split("."))
        gids, (gid_table, pkey_table) = self.gid_entries(port), table_lengths(port)
        facts = PortFacts(
            uverbs=uverbs, inode=self.inodes[port.device], guid=self.node.guid(port),
            vendor=port.model.vendor, part=port.model.device,
            firmware=major << 32 | minor << 16 | patch,
            port_count=sum(other.device == port.device for other in self.node.ports),
            hung=port.hung, create_fault=port.create_fault, connect_fault=port.connect_fault,
            number=port.number, mtu=3 if port.link and port.link.mtu < 4200 else 5,
            fabric=zlib.crc32(port.fabric.encode()) if port.state == "active" else 0,
            largest_packet=port.largest_packet, gbps=port.carries, gid_table_length=gid_table,
            pkey_table_length=pkey_table, used_gids=len(gids), gids=gids, pkeys=tuple(port.pkeys),
            **link)
        store(self.facts, sizeof(NodeFacts) + self.node.ports.index(port) * sizeof(facts), facts)

    def add_link(self, link: Link) -> None:
        pci = next((self.functions[p.device] for p in self.node.ports if p.link is link), None)
        if not pci and link.model:
            pci = self.add_pci(24, link.model)
        path = self.interfaces[link.name] = f"{pci or 'devices/virtual'}/net/{link.name}"
        self.symlink(f"class/net/{link.name}", path)
        if pci:
            self.symlink(f"{path}/device", pci)
        if pci and link.model == SLINGSHOT:
            cxi = f"cxi/cxi{self.next_place(SLINGSHOT)}"
            self.symlink(f"{pci}/{cxi}/device", pci)
            self.symlink(f"class/{cxi}", f"{pci}/{cxi}")
        self.files(f"{path}/statistics", tx_bytes=0, rx_bytes=0)
        self.files(path, carrier_down_count=0)
        self.update_link(link)

    def update_link(self, link: Link) -> None:
        if not link.carrier and self.shown.get(link) == "up":
            self.add_to(self.interfaces[link.name], carrier_down_count=1)
        self.shown[link] = "up" if link.carrier else "down"
        self.files(self.interfaces[link.name], type=1, ifindex=self.node.ifindex(link),
                   mtu=link.mtu, speed=link.speed if link.carrier else -1,
                   carrier=int(link.carrier), operstate=self.shown[link])

    def add_to(self, folder: str, **amounts: int) -> None:
        self.files(folder, **{name: int((self.root / "sys" / folder / name).read_text()) + amount
                              for name, amount in amounts.items()})

    def count(self, port: Port, **amounts: int) -> None:
        """Advances some of a port's counters, such as symbol_error."""
        self.add_to(f"{self.port_folder(port)}/counters", **amounts)

    def count_traffic(self, carrier: Port | Link, size: int) -> None:
        """Counts so many bytes each way. A port counts words of four bytes."""
        if isinstance(carrier, Link):
            self.add_to(f"{self.interfaces[carrier.name]}/statistics", tx_bytes=size, rx_bytes=size)
        else:
            self.add_to(f"{self.port_folder(carrier)}/counters", port_xmit_data=size // 4,
                        port_rcv_data=size // 4, port_xmit_packets=size // 4096,
                        port_rcv_packets=size // 4096)
