# SPDX-License-Identifier: GPL-2.0
"""sources_report.py FOLDER: the table for tests/bench/sources. Fails if an event was lost."""
import sys
from pathlib import Path

import count

OUT = Path(sys.argv[1])
TRACK_EVENT, PERF_SAMPLE = 11, 66
# How many more operations the larger run has, and the events in one.
EXTRA = {"slice": (50000, 2), "marker": (100000, 1)}
STAMPS = {run: list(map(int, times))
          for run, *times in map(str.split, (OUT / "stamps").read_text().splitlines())}


def busy(run: str, mode: str) -> int:
    """Around the work alone for the probe, and from before the start to after the stop otherwise."""
    points = [time - idle for time, idle in zip(STAMPS[run][::2], STAMPS[run][1::2])]
    return points[2] - points[1] if mode == "probe" else points[3] - points[0]


def recorded(run: str) -> int:
    tracer, work, *_ = run.split("-")
    if tracer == "perf":
        return int((OUT / run / "samples").read_text())
    path, = (OUT / run).iterdir()
    data = path.read_bytes()
    if tracer == "ftrace":
        return count.ftrace(data, str(path))[0]
    if work == "marker":
        return count.perfetto(data, str(path))[0]
    field = TRACK_EVENT if work == "slice" else PERF_SAMPLE
    return sum(1 for packet in count.fields(data, 1) for _ in count.fields(packet, field))


def cost(tracer: str, work: str, mode: str) -> float:
    run, untraced = f"{tracer}-{work}-{mode}", f"none-{work}-drain"
    events = recorded(f"{run}-3") - recorded(f"{run}-1")
    operations, each = EXTRA.get(work, (events, 1))
    if abs(events - operations * each) > events / 1000:
        sys.exit(f"{run} recorded {events} more events, not {operations * each}")
    return (busy(f"{run}-3", mode) - busy(f"{run}-1", mode) -
            busy(f"{untraced}-3", mode) + busy(f"{untraced}-1", mode)) / operations


print("Instructions added to the untraced work\n")
print(f"{'':34}{'rival':>8}{'pbtrace':>9}{'ratio':>7}{'goal':>7}")
for title, rival, work, goal in (("slice, TRACE_EVENT", "ftrace", "slice", 1 / 3),
                                 ("mark, trace_marker", "ftrace", "marker", 1 / 2),
                                 ("sample, perf -g", "perf", "sample", 1)):
    for mode, label in (("probe", "probe"), ("drain", "end to end")):
        if f"{rival}-{work}-{mode}-1" in STAMPS:
            theirs, ours = cost(rival, work, mode), cost("pbtrace", work, mode)
            print(f"{title:22}{label:12}{theirs:8.0f}{ours:9.0f}{ours / theirs:7.2f}{goal:7.2f}")
write = (busy("none-marker-drain-3", "probe") - busy("none-marker-drain-1", "probe")) / EXTRA["marker"][0]
print(f"\nAn untraced mark is a write to /dev/null, which takes {write:.0f}.")
