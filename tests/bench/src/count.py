# SPDX-License-Identifier: GPL-2.0
"""count.py ftrace|perfetto|bpf FILE: prints "RECORDED LOST" for formats with no packaged reader."""
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def ftrace(data: bytes, path: str) -> tuple[int, int]:
    """Raw sub-buffers, whose size in KiB is the file's suffix. LOST counts gaps."""
    n = lost = 0
    for page in range(0, len(data), int(path.rsplit(".", 1)[1]) * 1024):
        commit, = struct.unpack_from("<Q", data, page + 8)
        lost += commit >> 31 & 1
        at = page + 16
        end = at + (commit & 0xFFFFF)
        while at < end:
            head, word = struct.unpack_from("<II", data, at)
            kind = head & 31  # 0: long event, 1-28: length in words, 29: padding, 30-31: time
            if head == 29:
                break
            n += kind <= 28
            at += 8 if kind > 29 else 4 + word if kind in (0, 29) else 4 + kind * 4
    return n, lost


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def fields(data: bytes, wanted: int) -> Iterator[Any]:
    """The values of one field of a protobuf message."""
    at = 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at) if key & 7 in (0, 2) else (0, at + (8 if key & 7 == 1 else 4))
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        if key >> 3 == wanted:
            yield value


def perfetto(data: bytes, path: str) -> tuple[int, int]:
    """LOST counts bundles flagged lost_events and packets flagged previous_packet_dropped."""
    n = lost = 0
    for packet in fields(data, 1):
        for bundle in fields(packet, 1):
            lost += sum(fields(bundle, 3)) + (n > 0 and any(fields(packet, 42)))
            n += sum(1 for _ in fields(bundle, 2))
            for compact in fields(bundle, 4):  # packed switch and waking timestamps
                n += sum(b < 128 for f in (1, 7) for times in fields(compact, f) for b in times)
    return n, lost


def bpf(data: bytes, path: str) -> tuple[int, int]:
    n = at = 0
    while at < len(data) - 8:
        n, at = n + 1, at + struct.unpack_from("<H", data, at)[0]
    return n, struct.unpack_from("<Q", data, at)[0]


if __name__ == "__main__":
    reader = {"ftrace": ftrace, "perfetto": perfetto, "bpf": bpf}[sys.argv[1]]
    print(*reader(Path(sys.argv[2]).read_bytes(), sys.argv[2]))
