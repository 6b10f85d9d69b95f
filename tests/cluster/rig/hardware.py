# SPDX-License-Identifier: GPL-2.0-or-later
"""Descriptions of made-up nodes. Nothing here touches the system."""

from __future__ import annotations

from dataclasses import dataclass, field
from ipaddress import IPv6Address, ip_interface
from typing import Any, Literal

HEAD_ADDRESS = "10.0.0.254"
GPU_SLOTS = 8  # slots below this are PCI switches that can hold a GPU; the others are root ports
CUT = ""
HANGS = -1

State = Literal["down", "init", "active"]


@dataclass(frozen=True)
class Model:
    """A PCI function. libibverbs picks its provider by vendor and device."""

    driver: str
    vendor: int
    device: int
    kind: int = 0x020000


@dataclass(frozen=True)
class Place:
    """An explicit place on the PCI bus, for use instead of a slot."""

    hops: str  # from the root port down: "0008:00:00.0/0008:01:00.0"
    numa: int = 0


MLX5 = Model("mlx5_core", 0x15B3, 0x1021)
BNXT = Model("bnxt_en", 0x14E4, 0x1750)
EFA = Model("efa", 0x1D0F, 0xEFA1)
ETHERNET = Model("ice", 0x8086, 0x159B)
SLINGSHOT = Model("cxi_ss1", 0x17DB, 0x0501)
NVIDIA = Model("nvidia", 0x10DE, 0x2330, 0x030200)
AMD = Model("amdgpu", 0x1002, 0x74A1, 0x120000)


@dataclass(eq=False)
class Link:
    """An IP interface. To the kernel each is a veth: only sysfs tells what it stands for."""

    name: str
    network: str  # links that name the same network share a switch
    addresses: list[str]
    speed: int = 25000  # Mb/s
    mtu: int = 1500
    carrier: bool = True
    gateway: str | None = None  # the head takes this address, and routes
    model: Model | None = ETHERNET  # None for a software interface
    lower: list[Link] = field(default_factory=list)  # makes it a bond, VLAN or bridge above these
    bond: bool = False  # its lower links are its members

    def rests_on(self, other: Link) -> bool:
        return self is other or any(lower.rests_on(other) for lower in self.lower)


@dataclass(eq=False)
class Port:
    """An RDMA port. Ports with one device name are the ports of one PCI function."""

    device: str
    slot: int | Place
    number: int = 1
    link: Link | None = None  # only a RoCE port has one
    rate: int = 400  # Gb/s
    state: State = "active"
    model: Model = MLX5
    card: Port | None = None  # makes it a further PCI function of that port's card
    virtual: bool = False  # that further function is a VF
    opens: bool = True  # for an ordinary user
    hung: bool = False  # its firmware does not answer, through verbs or sysfs
    forced_class: int | None = None
    gid_table: int = 255  # entries of a RoCE port's table, as on mlx5
    gid_holes: int = 0  # empty entries before the GIDs of its addresses
    pkeys: tuple[int, ...] = (0xFFFF,)  # the start of its table
    firmware: str = "28.39.1002"
    vpd: str = ""  # only root may read it

    # What RDMA traffic meets. None of it shows in the port's state.
    fabric: str = "main"  # ports that name the same one reach each other, and CUT reaches none
    largest_packet: int = 4096  # that its switch passes
    carries: int = 2  # Gb/s
    create_fault: int = 0  # an errno or HANGS, for its device's ibv_create_qp()
    connect_fault: int = 0  # the same for connecting. ETIMEDOUT takes a second, as in the kernel.

    def set_state(self, state: State) -> None:
        self.state = state
        if self.link:
            self.link.carrier = state != "down"


@dataclass(frozen=True)
class Gid:
    address: IPv6Address
    version: int
    interface: str | None


@dataclass(eq=False)
class Node:
    number: int  # 1 to 250
    gpus: int = 8
    gpu_model: Model = NVIDIA
    gpu_driver: str = "550.90.07"
    gpu_places: list[Place] = field(default_factory=list)  # else GPU N is in slot N
    flat_pci: bool = False  # no switches, as in many virtual machines
    partition: str = "main"
    memlock_kib: int | None = None  # None is unlimited
    links: list[Link] = field(default_factory=list)  # in the kernel's order
    ports: list[Port] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)  # shell, run once the links are up
    etc: dict[str, str] = field(default_factory=dict)  # its own files under /etc
    slurm_link: Link = field(init=False)

    def __post_init__(self) -> None:
        self.slurm_link = self.link("eth0", "mgmt", f"10.0.0.{self.number}/24",
                                    gateway=HEAD_ADDRESS)

    @property
    def name(self) -> str:
        return f"n{self.number}"

    @property
    def address(self) -> str:
        return str(ip_interface(self.slurm_link.addresses[0]).ip)

    def link(self, name: str, network: str | None, *addresses: str, first: bool = False,
             **more: Any) -> Link:
        """A network of None leads nowhere."""
        link = Link(name, network or f"{self.name}-{name}", list(addresses), **more)
        self.links.insert(0 if first else len(self.links), link)
        return link

    def bond(self, name: str, network: str, *addresses: str, speed: int, **more: Any) -> Link:
        """Two interfaces of this speed, and the one above them."""
        members = [self.link(f"{name}m{i}", None, speed=speed) for i in range(2)]
        return self.link(name, network, *addresses, speed=2 * speed, model=None, lower=members,
                         bond=True, **more)

    def manage_over(self, name: str, network: str = "mgmt", address: str = "",
                    gateway: str = HEAD_ADDRESS, **more: Any) -> Link:
        """Replaces the link that carries Slurm and the default route."""
        self.links.remove(self.slurm_link)
        self.slurm_link = self.link(name, network, address or self.slurm_link.addresses[0],
                                    gateway=gateway, **more)
        return self.slurm_link

    def ib(self, device: str, slot: int | Place, **more: Any) -> Port:
        self.ports.append(Port(device, slot, **more))
        return self.ports[-1]

    def roce(self, device: str, slot: int | Place, network: str, *addresses: str,
             rate: int = 400, gateway: str | None = None, **more: Any) -> Port:
        """The interface of the node's Nth port is rdmaN."""
        link = self.link(f"rdma{len(self.ports)}", network, *addresses, speed=rate * 1000,
                         mtu=4200, gateway=gateway)
        return self.ib(device, slot, rate=rate, link=link, **more)

    def efa(self, device: str, slot: int) -> Port:
        return self.ib(device, slot, rate=100, model=EFA)

    def slingshot(self, name: str, network: str, *addresses: str) -> Link:
        return self.link(name, network, *addresses, speed=200000, mtu=9000, model=SLINGSHOT)

    def firewall(self, match: str) -> None:
        """Drops the incoming packets that this nftables expression matches."""
        self.commands.append("nft 'add table inet wall;"
                             " add chain inet wall in { type filter hook input priority 0; };"
                             f" add rule inet wall in {match} drop'")

    def port(self, device: str, number: int = 1) -> Port:
        return next(p for p in self.ports if (p.device, p.number) == (device, number))

    def devices(self) -> list[Port]:
        """The first port of each device, in the order of the uverbs files."""
        return [port for port in self.ports if port.number == 1]

    def ifindex(self, link: Link) -> int:
        return 100 + self.links.index(link)

    def mac(self, link: Link) -> str:
        return "02:00:00:{:02x}:{:02x}:{:02x}".format(self.number, *divmod(self.ifindex(link), 256))

    def guid(self, port: Port) -> int:
        return 0x2088C203 << 32 | self.number << 16 | self.ports.index(port)

    def gids(self, port: Port) -> dict[int, Gid]:
        """The table that the kernel would build, by index."""
        local = IPv6Address(0xFE80 << 112 | self.guid(port))
        if not port.link:
            return {0: Gid(local, 1, None)}
        table = {version - 1: Gid(local, version, port.link.name) for version in (1, 2)}
        for link in self.links:
            for text in link.addresses if link.rests_on(port.link) else []:
                ip = ip_interface(text).ip
                address = IPv6Address(f"::ffff:{ip}" if ip.version == 4 else ip)
                for version in (1, 2):
                    table[len(table) + port.gid_holes] = Gid(address, version, link.name)
        return table


def plain_nodes(count: int, first: int = 1, **more: Any) -> list[Node]:
    """Nodes n1, n2... with 8 GPUs and one 25G interface, eth0."""
    return [Node(first + i, **more) for i in range(count)]


def ib_nodes(count: int, rails: int = 8, **more: Any) -> list[Node]:
    """The same with mlx5_0, mlx5_1...: 400G InfiniBand, one beside each GPU."""
    nodes = plain_nodes(count, **more)
    for node in nodes:
        for rail in range(rails):
            node.ib(f"mlx5_{rail}", rail)
    return nodes


def roce_nodes(count: int, rails: int = 8, routed: bool = False, **more: Any) -> list[Node]:
    """The same with RoCE. Rail R is 10.10R.0.0/24, and reaches the others only if routed."""
    nodes = plain_nodes(count, **more)
    for node in nodes:
        for rail in range(rails):
            subnet = f"10.{100 + rail}.0"
            node.roce(f"mlx5_{rail}", rail, f"rail{rail}", f"{subnet}.{node.number}/24",
                      gateway=f"{subnet}.254" if routed else None)
            if routed:
                node.commands.append(f"ip route add 10.96.0.0/12 via {subnet}.254"
                                     f" dev rdma{rail} metric {rail + 1}")
    return nodes
