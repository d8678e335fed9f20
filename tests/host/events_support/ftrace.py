# SPDX-License-Identifier: GPL-2.0
"""Reads ftrace's binary pages, which hold every field whatever an event's text leaves out."""

import ipaddress
import re
import socket
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import Event

PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
PAGE = 4096
FIELD = re.compile(r"field:(.*) (\w+)(?:\[(.*)\])?;\s+offset:(\d+);\s+size:(\d+);\s+signed:(\d)")
WIDTHS = {"u16": 2, "int": 4, "u32": 4, "u64": 8, "unsigned long": 8}


class Field(NamedTuple):
    type: str
    name: str
    length: str
    offset: int
    size: int
    signed: bool


def records(pages: bytes) -> Iterator[bytes]:
    for page in range(0, len(pages), PAGE):
        commit, = struct.unpack_from("<I", pages, page + 8)
        assert not commit >> 31, "ftrace lost events"
        at, end = page + 16, page + 16 + commit
        while at < end:
            kind = pages[at] & 31
            if kind in (TIME_EXTEND, TIME_STAMP):
                at += 8
                continue
            size = 4 * kind if 0 < kind < PADDING else struct.unpack_from("<I", pages, at + 4)[0]
            if kind != PADDING:
                yield pages[at + (4 if kind else 8):at + 4 + size]
            at += 4 + size


def as_int64(value: int) -> int:
    """SQL has no unsigned numbers."""
    return (value + 2**63) % 2**64 - 2**63


def spell_bytes(name: str, data: bytes) -> str:
    if re.match("[sd]addr|src|dst|gw|grp|primary_key", name) and len(data) in (4, 16):
        return socket.inet_ntop(socket.AF_INET if len(data) == 4 else socket.AF_INET6, data)
    if "addr" in name and len(data) in (16, 28) and data[0] in (socket.AF_INET, socket.AF_INET6):
        port = int.from_bytes(data[2:4], "big")
        if data[0] == socket.AF_INET:
            return f"{ipaddress.ip_address(data[4:8])}:{port}"
        return f"[{socket.inet_ntop(socket.AF_INET6, data[8:24])}]:{port}"
    return data.hex()


def spell_array(field: Field, element: str, data: bytes) -> str:
    if element in ("char", "const char"):
        return data.partition(b"\0")[0].decode(errors="replace")
    width = field.size // int(field.length) if field.length.isdigit() else WIDTHS.get(element, 1)
    if width == 1:
        return spell_bytes(field.name, data)
    return "{%s}" % ",".join(str(int.from_bytes(data[at:at + width], "little", signed=field.signed))
                             for at in range(0, len(data), width))


def value_of(field: Field, record: bytes) -> Any:
    """As Documentation/file-format.md says it is to appear; None for a string pointer."""
    data = record[field.offset:field.offset + field.size]
    if dynamic := re.fullmatch(r"__(data|rel)_loc (.*?)(\[\])?", field.type):
        start, size = struct.unpack("<HH", data)
        start += field.offset + 4 if dynamic[1] == "rel" else 0
        if dynamic[2] == "cpumask_t" or field.name == "cpus":
            return None
        return spell_array(field, dynamic[2], record[start:start + size])
    if field.length or field.size not in (1, 2, 4, 8):
        return spell_array(field, field.type, data)
    value = int.from_bytes(data, "little", signed=field.signed)
    if field.type == "dev_t":
        return value & 0xff | value >> 20 << 8 | (value & 0xfff00) << 12
    return as_int64(value)


class Formats:
    """The concatenated format files of the events that were on."""

    def __init__(self, text: str) -> None:
        self.by_id: dict[int, tuple[str, list[Field]]] = {}
        for name, number, body in re.findall(r"name: (\w+)\nID: (\d+)\n(.*?)\nprint fmt", text, re.S):
            self.by_id[int(number)] = name, [
                Field(type, field, length, int(offset), int(size), signed == "1")
                for type, field, length, offset, size, signed in FIELD.findall(body)
                if int(offset) >= 8]
        self.types = {(name, field.name): field.type
                      for name, fields in self.by_id.values() for field in fields}

    def events(self, pages: bytes) -> Iterator[Event]:
        for position, record in enumerate(records(pages)):
            number, pid = struct.unpack_from("<Hxxi", record)
            name, fields = self.by_id[number]
            yield Event(position, name, pid, {f.name: value_of(f, record) for f in fields})
