# SPDX-License-Identifier: GPL-2.0
"""What the tests of kernel events share."""

import subprocess
from collections import defaultdict
from typing import Any, NamedTuple

from harness import Guest, Trace

SESSION = "/sys/kernel/pbtrace/sessions/default"
TRACEFS = "/sys/kernel/tracing"
FIRE = "/sys/module/test_events/parameters"
OUT = "-o /out/trace.pftrace"
DISK_MB = 8
# In this order pbtrace goes first, and lets go of the other.
MODULES = ("test_events", "pbtrace")


class Event(NamedTuple):
    ts: int
    name: str
    pid: int
    fields: dict[str, Any]


def events_of(trace: Trace, where: str = "1") -> list[Event]:
    """The rows of ftrace_event in order, each with its arguments."""
    fields: dict[int, dict[str, Any]] = defaultdict(dict)
    for arg_set, key, value in trace.query(f"""
            select arg_set_id, key, coalesce(int_value, string_value) from args
            where arg_set_id in (select arg_set_id from ftrace_event e where {where})"""):
        fields[arg_set][key] = value
    return [Event(ts, name, pid, dict(fields[arg_set])) for ts, name, pid, arg_set in trace.query(f"""
        select ts, e.name, tid, e.arg_set_id from ftrace_event e join thread using (utid)
        where {where} order by ts, e.id""")]


def fields_of(trace: Trace, name: str) -> list[dict[str, Any]]:
    return [event.fields for event in events_of(trace, f"e.name = '{name}'")]


def format_disk(guest: Guest) -> None:
    """Busybox's mke2fs knows neither journals nor extents."""
    subprocess.run(["/sbin/mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0",
                    guest.out / "ext4", f"{DISK_MB}M"], check=True, capture_output=True)
    guest.check("modprobe ext4; dd if=/out/ext4 of=/dev/vda bs=1M conv=fsync; rm /out/ext4")
