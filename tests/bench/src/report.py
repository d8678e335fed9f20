# SPDX-License-Identifier: GPL-2.0
"""report.py DIR SCALE UNIT: Markdown tables from DIR/TRACER.rows.

A row is: run, events recorded, losses, bytes, then (time, idle time) at four points:
before start, before the work, before stop, after stop.
"""
import sys
from collections.abc import Callable
from pathlib import Path

Row = list[int]

scale, unit = int(sys.argv[2]), sys.argv[3]
rows = {p.stem: {r[0]: list(map(int, r[1:])) for r in map(str.split, p.read_text().splitlines())}
        for p in sorted(Path(sys.argv[1]).glob("*.rows"), key=lambda p: p.stem)}
if not {"none", "fired"} <= rows.keys():
    sys.exit("no baseline yet: run make bench")
loads = [w for w in ("sched", "syscall", "kmem", "mixed", "tcp", "ext4")
         if f"probe-{w}-3" in rows["fired"]]
tracers = [t for t in rows if t not in ("none", "fired", "pbtrace-worst")]


def wall(r: Row, a: int, b: int) -> int:
    return r[3 + 2 * b] - r[3 + 2 * a]


def idle(r: Row, a: int, b: int) -> int:
    return r[4 + 2 * b] - r[4 + 2 * a]


def busy(r: Row, a: int, b: int) -> int:
    return wall(r, a, b) - idle(r, a, b)


def grow(t: str, mode: str, w: str, f: Callable[[Row], int]) -> int:
    return f(rows[t][f"{mode}-{w}-3"]) - f(rows[t][f"{mode}-{w}-1"])


def fired(w: str) -> int:
    return grow("fired", "probe", w, lambda r: r[0])


def events(t: str, mode: str, w: str) -> int:
    return fired(w) if rows[t][f"{mode}-{w}-3"][0] < 0 else grow(t, mode, w, lambda r: r[0])


def cost(t: str, mode: str, w: str) -> float:
    def span(r: Row) -> int:
        return busy(r, 1, 2) if mode == "probe" else busy(r, 0, 3)

    n = events(t, mode, w)
    if mode == "probe":  # the reader's own events, during stop, fall outside the timed span
        n = min(n, fired(w))
    return (grow(t, mode, w, span) - grow("none", mode, w, span)) / n


def cells(t: str, mode: str, f: Callable[[str], str]) -> str:
    def cell(w: str) -> str:
        if f"{mode}-{w}-3" not in rows[t]:
            return "-"
        return f(w) if events(t, mode, w) > 0 else "no events"
    out = list(map(cell, loads))
    return "-" if set(out) == {"-"} else " / ".join(out)


def table(head: list[str], body: list[list[str]]) -> None:
    for line in [head, ["---"] * len(head), *body]:
        print("|", " | ".join(line), "|")
    print()


def latency(t: str) -> str:
    r = rows[t]["drain-sched-0"]
    cpu = busy(r, 0, 1) + busy(r, 2, 3)
    return f"{wall(r, 0, 1) / 1e6:.0f} + {wall(r, 2, 3) / 1e6:.0f} ({cpu / 1e6:.0f})"


print(f"Each cell is {' / '.join(loads)}. Costs are {unit} per recorded event.\n")
table(["tracer", "probe", "end to end", "bytes per event", "start + stop (CPU), ms"], [[
    t, *(cells(t, m, lambda w: f"{cost(t, m, w):.0f}") for m in ("probe", "drain")),
    cells(t, "drain", lambda w: f"{grow(t, 'drain', w, lambda r: r[2]) / events(t, 'drain', w):.1f}"),
    latency(t)] for t in tracers])
table(["tracer", "recorded / fired, probe, %", "recorded / fired, drain, %", "losses reported",
       "one-time setup, ms"], [[
    t, *(cells(t, m, lambda w: f"{100 * events(t, m, w) / fired(w):.1f}") for m in ("probe", "drain")),
    str(sum(r[1] for r in rows[t].values())), f"{wall(rows[t]['setup-0'], 0, 1) / 1e6:.0f}"]
    for t in tracers if not t.startswith("floor") and t != "pbtrace-rejected"])


def untraced(w: str) -> int:
    return grow("none", "probe", w, lambda r: busy(r, 1, 2))


print(f"- Events fired, large run minus small: {' / '.join(str(fired(w)) for w in loads)}.")
print(f"- Untraced work per event: {' / '.join(f'{untraced(w) / fired(w):.0f}' for w in loads)}.")
print(f"- A loop of known length takes {untraced('spin') / (2e8 * scale):.4f} ns per instruction.")
print(f"- write() to tmpfs costs {untraced('copy') / (128 * 65536 * scale):.2f} {unit} per byte.")
print("- Longest idle time inside any workload:",
      max(idle(r, 1, 2) for t in rows for r in rows[t].values()), "ns.")
if "pbtrace-worst" in rows:
    log = (Path(sys.argv[1]) / "pbtrace-worst.log").read_text()
    worst = dict(line.split()[1:] for line in log.splitlines() if line.startswith("WORST "))
    print(f"- pbtrace's dearest single event, in {unit}:",
          " / ".join(worst.get(f"probe-{w}-3", "-") for w in loads) + ".")
