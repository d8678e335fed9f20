# SPDX-License-Identifier: GPL-2.0
"""readers.py TOOL WORK RECORDINGS ROOT LIB: the measuring half of ./readers."""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

TOOL, WORK, RECORDINGS, ROOT, LIB = map(Path, sys.argv[1:])
LOADER = [LIB / "ld-linux-x86-64.so.2", "--library-path", LIB]
TRACE_CMD = [*LOADER, ROOT / "usr/bin/trace-cmd", "report", "-i"]
BABELTRACE = [*LOADER, ROOT / "usr/bin/babeltrace2", "--omit-system-plugin-path"]
OUT = WORK / "out"


class Cost(NamedTuple):
    events: int
    cpu_ns: float
    memory_mib: float

    @property
    def per_event(self) -> float:
        return self.cpu_ns / self.events


def measure(command: list, events: int, tries: int) -> Cost:
    """The least CPU time, user and system, which other work disturbs less than the clock."""
    costs = []
    for _ in range(tries):
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        costs.append(Cost(events, (usage.ru_utime + usage.ru_stime) * 1e9, usage.ru_maxrss / 1024))
        shutil.rmtree(OUT, ignore_errors=True)
    return min(costs)


def count_lines(command: list, mark: bytes) -> int:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        return sum(mark in line for line in child.stdout)


def rival(name: str, command: list, inputs: list[Path], counts: list[int]) -> float:
    """Returns the cost of one more event, which is the least that a long trace could cost."""
    short, long = (measure([*command, path], count, 7) for path, count in zip(inputs, counts))
    marginal = (long.cpu_ns - short.cpu_ns) / (long.events - short.events)
    print(f"| {name} | {long.events:,} | {long.per_event:.0f} | {long.memory_mib:.0f} | |")
    print(f"| {name}, each further event | | {marginal:.0f} | | |", flush=True)
    return min(marginal, long.per_event)


def ours(trace: Path, tries: int, to_text: float, to_ctf: float) -> None:
    events = json.loads(subprocess.check_output([TOOL, "summary", "--json", "-n1", trace]))["events"]
    for name, arguments, rival_cost in (("report", [], to_text), ("report --json", [], None),
                                        ("summary", [], None), ("export", ["--ctf", OUT], to_ctf)):
        cost = measure([TOOL, *name.split(), *arguments, trace], events, tries)
        lead = f"{rival_cost / cost.per_event:.1f}x" if rival_cost else ""
        print(f"| pbtrace {name}, {trace.stat().st_size / 1e6:.0f} MB | {events:,} | "
              f"{cost.per_event:.0f} | {cost.memory_mib:.0f} | {lead} |", flush=True)


def main() -> None:
    dats = [RECORDINGS / "trace-cmd" / run / "trace.dat" for run in ("short", "long")]
    ctfs = [RECORDINGS / "lttng" / run for run in ("short", "long")]
    dat_counts = [count_lines([*TRACE_CMD, path], b" [000] ") for path in dats]
    ctf_counts = [count_lines([*BABELTRACE, path], b" cpu_id = ") for path in ctfs]

    print("\n| reader | events | CPU ns per event | peak MiB | lead over the best rival |")
    print("|---|---|---|---|---|")
    to_text = min(rival("trace-cmd report", TRACE_CMD, dats, dat_counts),
                  rival("babeltrace2 to text", BABELTRACE, ctfs, ctf_counts))
    to_ctf = rival("babeltrace2 to CTF", [*BABELTRACE, "-o", "ctf", "-w", OUT], ctfs, ctf_counts)
    ours(WORK / "small", 7, to_text, to_ctf)
    ours(WORK / "big", 2, to_text, to_ctf)


main()
