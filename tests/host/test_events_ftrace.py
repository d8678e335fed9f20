# SPDX-License-Identifier: GPL-2.0
"""One workload, recorded at once by ftrace and by both of pbtrace's encoders."""

import re
from collections import Counter, defaultdict
from typing import Any

from events_support import DISK_MB, FIRE, MODULES, TRACEFS, Event, events_of, format_disk
from events_support.ftrace import Formats, as_int64
from harness import GuestTest, Machine

GROUPS = """sched task raw_syscalls irq timer workqueue signal kmem block net skb sock tcp udp napi
    filemap writeback power test_events jbd2 filelock pagemap mmap fib""".split()
# Each event of the general route takes the kernel a while to let go of.
EVENTS = [f"{group}:*" for group in GROUPS] + [
    "ext4:ext4_[a-e]*", "ext4:ext4_mb*", "ext4:ext4_sync*", "ext4:ext4_unlink*",
    "syscalls:sys_*_openat", "syscalls:sys_*_write", "syscalls:sys_*_mmap",
    "syscalls:sys_*_connect", "syscalls:sys_*_fallocate", "syscalls:sys_*_wait4"]

WORKLOAD = f"""
    echo 1 >{TRACEFS}/instances/test/tracing_on
    echo 1 >{FIRE}/ticks
    mount -t ext4 /dev/vda /mnt
    stir /mnt
    umount /mnt
    echo 1 >{FIRE}/kinds
    echo 1 >{FIRE}/ticks
    echo 0 >{TRACEFS}/instances/test/tracing_on
"""

UNCOMPARED = {
    "timer_start.now", "timer_expire_entry.now",  # the time moves on between two probes
    "sk_data_ready.ip",  # each probe's own return address
    "sched_switch.prev_comm",  # CompactSched has none, so Perfetto gives the name it knows
    "fib_table_lookup.gw4", "fib_table_lookup.gw6",  # the kernel leaves them unassigned
}
# An interrupt between two tracers' probes can change what the second one reads.
RACES_MAX = 5


def between_ticks(events: list[Event]) -> dict[str, list[Event]]:
    """By name, with each NAME_extra joined to its event."""
    first, last = (i for i, event in enumerate(events) if event.name == "test_tick")
    found = defaultdict(list)
    for event in events[first:last]:
        fields = event.fields
        fields.update(pair.split("=") for pair in fields.pop("more", "").split())
        if event.name.endswith("_extra"):
            found[event.name.removesuffix("_extra")][-1].fields.update(fields)
        elif event.name not in ("sys_path", "task_context"):
            found[event.name].append(event)
    return found


class SameAsFtrace(GuestTest):
    # With one CPU, the two ticks cut every recording at the same events.
    machine = Machine(cpus=1, disks_mb=(DISK_MB,))
    modules = MODULES
    maxDiff = None

    def record(self) -> None:
        format_disk(self.guest)
        self.addCleanup(self.guest.run, f"rmdir {TRACEFS}/instances/test")
        (self.guest.out / "workload").write_text(WORKLOAD)
        folders = " ".join(event.replace(":", "/") + "/" for event in EVENTS)
        # A filter that passes everything takes compiled events through the tables.
        record = f"pbtrace record -b 32M --own-syscalls -e '{','.join(EVENTS)}'"
        self.guest.check(f"""
            mkdir {TRACEFS}/instances/test
            cd {TRACEFS}/instances/test/events
            echo 0 >../tracing_on
            echo 32768 >../buffer_size_kb
            for event in {folders}; do echo 1 >$event/enable; done
            cat $(printf '%sformat ' {folders}) >/tmp/formats
            cp /out/workload /tmp
            {record} -o /tmp/inline -- {record} -f 'common_pid >= 0' -o /tmp/table -- \
                sh -e /tmp/workload
            read_now ../per_cpu/cpu0/trace_pipe_raw >/tmp/pages
            cp {TRACEFS}/printk_formats /tmp/* /out
        """, timeout=600)

    def read_ftrace(self) -> dict[str, list[Event]]:
        out = self.guest.out
        self.formats = Formats((out / "formats").read_text())
        self.strings = {as_int64(int(address, 16)): text for address, text in
                        re.findall(r'(\w+) : "(.*)"', (out / "printk_formats").read_text())}
        return between_ticks(list(self.formats.events((out / "pages").read_bytes())))

    def read_symbols(self, names: set[str]) -> None:
        (self.guest.out / "names").write_text("".join(f"{name}\n" for name in names))
        self.symbols = {(as_int64(int(line[:16], 16)), line.split()[2]) for line in self.guest.check(
            "awk 'NR == FNR { wanted[$1]; next } $3 in wanted' /out/names /proc/kallsyms").splitlines()}

    def agrees(self, name: str, field: str, expected: Any, fields: dict[str, Any]) -> bool:
        if (name, field) == ("sys_enter", "args"):
            registers = [as_int64(int(each)) for each in expected[1:-1].split(",")]
            return all(fields.get(f"args[{i}]", each) == each for i, each in enumerate(registers))
        if field not in fields:
            return False
        value = fields[field]
        if isinstance(value, str) and isinstance(expected, int):
            if "char *" in self.formats.types[name, field]:
                return value == self.strings.get(expected, value)
            return value == str(expected) or (expected, value.split()[0]) in self.symbols
        return expected is None or value == expected or f"{name}.{field}" in UNCOMPARED

    def differences(self, name: str, expected: list[Event], found: list[Event]) -> list[str]:
        """Events that nest can come in either order, so a record may match a near one."""
        def wrong(one: Event, other: Event) -> list[str]:
            return [f"{name}.{field}: {value!r} became {other.fields.get(field)!r}"
                    for field, value in one.fields.items()
                    if not self.agrees(name, field, value, other.fields)
                    ] + [f"{name}: pid {one.pid} became {other.pid}"] * (one.pid != other.pid)

        return [faults[0] for i, one in enumerate(expected) if (faults := wrong(one, found[i]))
                and all(wrong(one, other) for other in found[max(i - 50, 0):i + 50])]

    def test_counts_and_values_agree(self) -> None:
        self.record()
        ftrace = self.read_ftrace()
        routes = dict(re.findall(r":(\w+) +(compiled|general)",
                                 self.guest.check(f"pbtrace list '{','.join(EVENTS)}'")))
        for encoder in "inline", "table":
            with self.subTest(encoder):
                trace = self.trace(encoder)
                trace.assert_clean()
                ours = between_ticks(events_of(trace))
                self.assertEqual({name: (len(ftrace[name]), len(ours[name])) for name in {*ftrace, *ours}
                                  if len(ftrace[name]) != len(ours[name])}, {})
                if encoder == "inline":
                    self.read_symbols({value.split()[0] for events in ours.values() for e in events
                                       if isinstance(value := e.fields.get("function"), str)})
                wrong = {name: self.differences(name, events, ours[name])
                         for name, events in ftrace.items()}
                self.assertLessEqual(sum(map(len, wrong.values())), RACES_MAX,
                                     "\n".join(f"{len(w)} like {w[0]}" for w in wrong.values() if w))
                exact = Counter(routes[name] for name in ftrace if not wrong[name])
                print(f"# {encoder}: {sum(map(len, ours.values()))} records of {len(ours)} events;",
                      f"exactly equal: {dict(exact)}")
                self.assertGreaterEqual(min(exact["compiled"], exact["general"]), 50)
