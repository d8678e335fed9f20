# SPDX-License-Identifier: GPL-2.0
"""Traces written by hand, each a list of packets.

The numbers come from Perfetto's .proto files and not from our headers, and
Perfetto reads these traces too, so a mistake here cannot hide one in the tool.
"""

import platform
import random
import struct
import zlib
from collections import defaultdict

START = 5_000_000_000
WALL_CLOCK_AT_BOOT = 1_700_000_000_000_000_000
KERNEL_FUNCTION = 0xFFFFFFFF81234560
GETPID = {"x86_64": 39, "aarch64": 172}[platform.machine()]
ODD_NAMES = [b"new\nline", b'quo"te\\', b"\x1b[31mred", b"half\xe2\x82", "né €".encode(),
             b"\xc2\x9b2J"]
DOUBLE, FLOAT, INT64, UINT64, INT32, FIXED64, STRING, UINT32, SINT64 = 1, 2, 3, 4, 5, 6, 9, 13, 18
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def varint(value: int) -> bytes:
    value &= 2**64 - 1
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes([*out, value])


def field(number: int, value: int | float | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def fixed(number: int, value: int, size: int = 8) -> bytes:
    return varint(number << 3 | (1 if size == 8 else 5)) + value.to_bytes(size, "little")


def message(*values: int | float | str | bytes | None) -> bytes:
    """Fields 1, 2, 3 and so on, but for those that are None."""
    return b"".join(field(n, value) for n, value in enumerate(values, 1) if value is not None)


def packet(*fields: bytes) -> bytes:
    return field(1, b"".join(fields))


def filler(size: int) -> bytes:
    return packet(field(999, bytes(size)))


def bundle(cpu: int, *fields: bytes) -> bytes:
    return packet(field(1, field(1, cpu) + b"".join(fields)), field(10, 1))


def event(time: int, pid: int, number: int, payload: bytes) -> bytes:
    return field(2, message(time, pid) + field(number, payload))


def switch(time: int, prev: int, state: int, next: int, names: dict | None = None) -> bytes:
    name = (names or {}).get
    return event(time, prev, 4, message(name(prev), prev, 120, state, name(next), next, 120))


def descriptor(number: int, group: str, name: str | bytes, fields: list[tuple]) -> bytes:
    described = (field(2, message(name, None, n, None, *kind))
                 for n, (name, *kind) in enumerate(fields, 1))
    return field(11, message(number, field(1, name) + b"".join(described), group))


def track_event(time: int, kind: int, track: int, *fields: bytes, sequence: int = 7) -> bytes:
    return packet(field(8, time), field(10, sequence),
                  field(11, field(9, kind) + field(11, track) + b"".join(fields)))


def track(uuid: int, *fields: bytes) -> bytes:
    return packet(field(60, field(1, uuid) + b"".join(fields)))


def argument(name: str | bytes, number: int, value: int | float | str | bytes) -> bytes:
    return field(4, field(10, name) + field(number, value))


def interned(sequence: int, *entries: tuple[int, bytes]) -> bytes:
    return packet(field(10, sequence), field(12, b"".join(field(*entry) for entry in entries)))


def profile(sequence: int, source: str | bytes, *functions: str | bytes) -> list[bytes]:
    """Frames count from 1: one for each function, and then one that has only an address."""
    names = list(enumerate(functions, 1))
    return [packet(field(10, sequence), field(13, 1),
                   field(59, field(12, field(1, field(10, source))))),
            interned(sequence, *((5, message(*name)) for name in names),
                     *((6, message(n, n, 1, n)) for n, _ in names),
                     (6, message(len(names) + 1, None, 1, 0x1234)),
                     (17, message(1, "usr/bin")), (17, message(2, "app")),
                     (19, message(1) + field(7, 1) + field(7, 2)))]


def stack(sequence: int, id: int, *frames: int) -> bytes:
    return interned(sequence, (7, message(id) + b"".join(field(2, frame) for frame in frames)))


def sample(sequence: int, time: int, cpu: int, tid: int, id: int | None, mode: int = 1) -> bytes:
    return packet(field(8, time), field(10, sequence), field(13, 2),
                  field(66, message(cpu, 90, tid, id, mode)))


def stats(phase: int, *cpus: tuple[int, int, int]) -> bytes:
    """Each CPU is its number, its overwritten events and its dropped ones."""
    rows = (field(2, message(cpu, None, old) + field(8, new)) for cpu, old, new in cpus)
    return packet(field(34, field(1, phase) + b"".join(rows)))


def header(hostname: bytes = b"testhost") -> list[bytes]:
    clocks = field(1, message(6, START)) + field(1, message(1, WALL_CLOCK_AT_BOOT + START))
    return [packet(field(10, 1), field(13, 1), field(999, bytes(300))),
            packet(field(45, message(message("Linux", "#1 SMP", "6.12.0", platform.machine())))),
            packet(field(6, clocks)),
            packet(field(126, message(message("hostname", None, hostname))))]


def compress(packets: list[bytes], group: int = 5) -> list[bytes]:
    return packets[:1] + [packet(field(50, zlib.compress(b"".join(packets[at:at + group]))))
                          for at in range(1, len(packets), group)]


def every_field_kind() -> list[bytes]:
    """Definitions follow their events, and the times need both of CTF's event headers."""
    kinds = [("u64", UINT64), ("s64", SINT64), ("i64", INT64), ("u32", UINT32), ("i32", INT32),
             ("real", DOUBLE), ("text", STRING), ("dev", UINT64, "dev_t")]
    rows = [(2**63 - 1, 2**64 - 1, -2**63, 2**32 - 1, -2**31, 1.5, "plain", 0x801),
            (0, 0, 0, 0, 0, -0.25, "x" * 300, 0x10301),
            (10**8, 2**64 - 2, 2**63 - 1, 7, 2**31 - 1, 1e100, "né", 0)]
    many = [descriptor(70_000 + n, "many", f"kind_{n}", [("n", UINT64)]) for n in range(40)]
    generic = message("old_form") + b"".join(
        field(2, field(1, name) + field(number, value))
        for name, number, value in (("s", 3, "word"), ("i", 4, -5), ("u", 5, 6)))
    return [
        *header(),
        bundle(1, *(event(START + 2**27 * n * n + 9, 100, 65536, message(*row))
                    for n, row in enumerate(rows))),
        bundle(0, *(event(START + 1000 + 2**25 * n, 100, 70_000 + n, message(n))
                    for n in range(40))),
        bundle(0, switch(START, 0, 0, 100, {0: "swapper/0", 100: "worker"}),
               event(START + 10, 100, 329, message(GETPID, 1) + field(2, 2**40)),
               event(START + 20, 100, 330, message(GETPID, -2)),
               event(START + 30, 100, 58, message(0xFFFF888000001000 >> 1, 77)),
               event(START + 40, 100, 45, message(0x801, 2048, 8, 4096, "FWFS", "worker")),
               event(START + 50, 100, 327, generic),
               event(START + 60, 100, 24, message(3))),
        track(11, field(4, message(100, 100))),
        track(12, field(2, "depth"), field(5, 11), field(8, b"")),
        packet(field(10, 7), field(13, 1), field(12, field(2, message(1, "interned")))),
        track_event(START + 100, BEGIN, 11, field(10, 1), field(22, "app"), argument("n", 4, -3),
                    argument("ratio", 5, 0.5), argument("who", 6, "me")),
        track_event(START + 110, COUNTER, 12, field(30, 42)),
        track_event(START + 120, END, 11),
        packet(field(10, 7), field(13, 1), field(12, field(2, message(1, "after the clear")))),
        track_event(START + 105, INSTANT, 11, field(10, 1)),
        bundle(0, descriptor(65536, "test", "kinds", kinds), *many),
    ]


def odd_names() -> list[bytes]:
    """Each of ODD_NAMES wherever a trace can hold text."""
    packets = header(b'"; host\n\x1b')
    for n, name in enumerate(ODD_NAMES):
        time, pid = START + 1000 * n, 100 + n
        fields = [(name, STRING), (name, UINT64), ("struct", UINT64), ("Bool", UINT64)]
        packets += [
            bundle(0, descriptor(65536 + n, "odd", name, fields),
                   switch(time, pid - 1, 1, pid, {pid: name}),
                   event(time + 1, pid, 65536 + n, message(name, 1, 2, 3)),
                   event(time + 2, pid, 36, message(n, name)),
                   event(time + 3, pid, 37, message(n, 1))),
            track(20 + n, field(2, name)),
            track_event(time + 4, INSTANT, 20 + n, field(23, name), field(22, name),
                        argument(name, 6, name))]
    return packets


def with_gaps() -> list[bytes]:
    """CPU 0 drops 25 events in one gap, and CPU 1 has overwritten its first 7."""
    names = {100: "sleeper"}
    return [
        *header(), stats(1, (0, 0, 0), (1, 0, 0)),
        bundle(0, switch(START, 100, 1, 0, names),
               event(START + 900, 0, 20, message("sleeper", 100, 120))),
        bundle(0, field(3, 1), switch(START + 5000, 0, 0, 100, names)),
        track(5, field(2, "Lost events, CPU 0")),
        track_event(START + 1000, BEGIN, 5, field(22, "pbtrace"), field(23, "lost events"),
                    argument("cpu", 3, 0), argument("count", 3, 25)),
        track_event(START + 4000, END, 5),
        bundle(1, event(START + 500, 0, 24, message(1))),
        stats(2, (0, 0, 25), (1, 7, 0)),
    ]


def operations() -> list[bytes]:
    """A system call, nested interrupts, and two block requests that overlap."""
    def request(uuid: int, begin: int, end: int, sector: int) -> list[bytes]:
        return [track(uuid, field(5, 11)),
                track_event(START + begin, BEGIN, uuid, field(22, "block"), field(23, "read"),
                            argument("dev", 3, 0x810), argument("sector", 3, sector),
                            argument("bytes", 3, 4096)),
                track_event(START + end, END, uuid)]

    return [
        *header(), track(11, field(4, message(90, 100))),
        packet(field(8, START), field(2, field(2, message(100, "reader", 90)))),
        packet(field(10, 1), field(12, field(26, message(KERNEL_FUNCTION, "do_work")))),
        bundle(0, event(START, 100, 329, message(GETPID)),
               event(START + 100, 100, 24, message(3)),
               event(START + 150, 100, 36, message(9, "eth0")),
               event(START + 170, 100, 37, message(9, 1)),
               event(START + 400, 100, 25, message(3)),
               event(START + 700, 100, 330, message(GETPID, 100)),
               event(START + 710, 100, 329, message(1 << 29 | GETPID)),
               event(START + 720, 100, 330, message(1 << 29 | GETPID, 0)),
               event(START + 800, 100, 58, message(1, KERNEL_FUNCTION))),
        *request(21, 1000, 9000, 64), *request(22, 2000, 3000, 128),
    ]


def samples() -> list[bytes]:
    """Two sources give the same ids to different things, and one of them starts again."""
    return [
        *header(), *profile(2, "sample", "main", "work"), *profile(3, "blocked", "read", "wait"),
        stack(2, 2**63 + 5, 1, 2), stack(3, 2**63 + 5, 1, 2), stack(2, 6, 1, 3, 2),
        sample(2, START + 30, 1, 100, 2**63 + 5, mode=2), sample(2, START + 50, 1, 101, 6),
        bundle(0, event(START + 19, 100, 18, message(100, 0x1234, 1))),
        sample(3, START + 20, 0, 100, 2**63 + 5),
        stack(2, 6, 1, 3, 2), sample(2, START, 2, 101, 6),
        *profile(2, "sample", "anew"), stack(2, 6, 1), sample(2, START + 60, 0, 100, 6),
    ]


def sources() -> list[bytes]:
    """One event a nanosecond, from three sources whose tracks' names give nothing away."""
    def writer(sequence: int, source: str) -> bytes:
        return packet(field(10, sequence), field(13, 1), field(998, source))

    return [
        *header(), writer(7, "radio"), writer(8, "radios"), writer(9, "block_requests"),
        *(track(uuid, field(2, name)) for uuid, name in enumerate("abcde", 1)),
        track_event(START, BEGIN, 1, field(22, "tx")), track_event(START + 1, END, 1),
        track_event(START + 2, INSTANT, 2), track_event(START + 3, COUNTER, 3, field(30, 1)),
        track_event(START + 4, INSTANT, 4, sequence=8),
        track_event(START + 5, BEGIN, 5, field(22, "block"), argument("sector", 3, 8), sequence=9),
        track_event(START + 6, END, 5, sequence=9),
    ]


class _Cpu:
    """Writes as the kernel does: a chunk's first switch is ordinary, and the rest compact."""

    def __init__(self, number: int) -> None:
        self.number, self.current = number, 0
        self.events: list[bytes] = []
        self.rows: dict[str, list] = defaultdict(list)
        self.switched = False

    def chunk(self) -> bytes:
        comms = sorted({row[-1] for rows in self.rows.values() for row in rows})
        compact = b"".join(field(5, comm) for comm in comms)
        for kind, numbers in ("switch", (1, 2, 3, 4, 6)), ("waking", (7, 8, 9, 10, 11)):
            if self.rows[kind]:
                times, *middle, names = zip(*self.rows[kind])
                columns = ([b - a for a, b in zip((0, *times), times)], *middle,
                           map(comms.index, names))
                compact += b"".join(field(number, b"".join(map(varint, column)))
                                    for number, column in zip(numbers, columns))
        chunk = bundle(self.number, *self.events, field(4, compact))
        self.events, self.rows, self.switched = [], defaultdict(list), False
        return chunk


def busy_machine(seed: int, steps: int) -> list[bytes]:
    """Threads that are born, woken, preempted and reaped on 4 CPUs, in shuffled chunks."""
    rng = random.Random(seed)
    cpus = [_Cpu(number) for number in range(4)]
    names = {0: "swapper"} | {pid: f"thread{pid}" for pid in range(100, 112)}
    runnable: set[int] = set()
    chunks, time = [], START

    def switch_to(cpu: _Cpu, next: int) -> None:
        state = rng.choice((0, 1, 1, 1, 2, 0x100)) if cpu.current else 0
        if cpu.switched:
            cpu.rows["switch"].append((time, state, next, 120, names[next]))
        else:
            cpu.events.append(switch(time, cpu.current, state, next, names))
        runnable.discard(next)
        if cpu.current and state in (0, 0x100):
            runnable.add(cpu.current)
        cpu.current, cpu.switched = next, True

    for step in range(steps):
        time += 2 + int(rng.lognormvariate(8, 2))
        cpu, pid, choice = rng.choice(cpus), rng.randrange(100, 112), rng.random()
        asleep = pid not in runnable and all(pid != other.current for other in cpus)
        if not cpu.switched or choice < 0.45:
            switch_to(cpu, rng.choice(sorted(runnable)) if runnable else 0)
        elif choice < 0.9:
            cpu.rows["waking"].append((time, pid, cpu.number, 120, names[pid]))
            runnable |= {pid} if asleep else set()
        elif choice < 0.91 and asleep and cpu.current:
            cpu.events.append(event(time - 1, cpu.current, 240, message(names[pid], pid, 120)))
            names[pid] = f"born{step}"
            cpu.events.append(event(time, cpu.current, 235, message(pid, names[pid], 0)))
            runnable.add(pid)
        else:
            # From another nesting level, so in a bundle that overlaps this CPU's others.
            chunks.append(bundle(cpu.number, event(time, cpu.current, 26, message(step % 10))))
        if rng.random() < 0.02:
            chunks.append(cpu.chunk())
    chunks += [cpu.chunk() for cpu in cpus]
    rng.shuffle(chunks)
    return header() + chunks
