# SPDX-License-Identifier: GPL-2.0-or-later
"""The memory that the rig shares with the stand-ins: the structs of facts.h and fake_wire.c."""

from __future__ import annotations

from ctypes import Structure, c_char, c_int64, c_uint8, c_uint16, c_uint32, sizeof
from pathlib import Path
from typing import Any

MOST_USED_GIDS = 32
MOST_PKEYS = 128
MOST_QUEUE_PAIRS = 1 << 16


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class GidEntry(Structure):
    _fields_ = [("gid", c_uint8 * 16), *fields(c_uint32, "index port type ifindex")]


class PortFacts(Structure):
    _fields_ = [*fields(c_int64, """
        uverbs inode guid vendor part firmware port_count hung create_fault connect_fault
        number state physical_state link_layer lid width speed mtu fabric largest_packet gbps
        gid_table_length pkey_table_length used_gids"""),
                ("gids", GidEntry * MOST_USED_GIDS), ("pkeys", c_uint16 * MOST_PKEYS)]


class NodeFacts(Structure):
    """Its ports follow it."""

    _fields_ = fields(c_int64, "number memlock_kib port_count")


class Connection(Structure):
    _fields_ = [*fields(c_int64, """
        ready untaken node qp peer first_psn fabric largest_packet partition lid peer_lid
        is_global gid_index traffic_class level"""),
                *fields(c_uint8 * 16, "gid peer_gid"), ("device", c_char * 64)]


class Wire(Structure):
    """Its connections follow it."""

    _fields_ = fields(c_int64, "objects queue_pairs")


def store(file: Path, offset: int, value: Structure) -> None:
    """Writes in place, because running processes have the file mapped."""
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(bytes(value))


def make_wire(file: Path) -> None:
    with file.open("wb") as opened:
        opened.truncate(sizeof(Wire) + MOST_QUEUE_PAIRS * sizeof(Connection))
    file.chmod(0o666)
