# SPDX-License-Identifier: GPL-2.0
"""Runs the tool, Perfetto and babeltrace2 on a trace, and gives their events one form."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, NamedTuple

from harness import TOOL, Trace


class Event(NamedTuple):
    ts: int
    cpu: int | None
    pid: int | None
    name: str
    fields: dict[str, Any]


def perfetto_events(trace: Trace) -> list[Event]:
    """The kernel events, in time order. Numbers are cut to 64 signed bits, as in SQL."""
    events: dict[int, Event] = {}
    for id, *heading, key, value in trace.query("""
            select e.id, ts, cpu, tid, e.name, key, coalesce(int_value, real_value, string_value)
            from ftrace_event e join thread using (utid) left join args using (arg_set_id)
            order by ts, e.id"""):
        events.setdefault(id, Event(*heading, {})).fields[key] = value
    return list(events.values())


def perfetto_samples(trace: Trace) -> list[tuple]:
    """The time, CPU, thread, mode and folded stack of each sample, sorted."""
    return sorted(map(tuple, trace.query("""
        with recursive sites as (
            select site.id, parent_id, coalesce(nullif(frame.name, ''),
                                                printf('%s+0x%x', mapping.name, rel_pc)) as name
            from stack_profile_callsite site join stack_profile_frame frame on frame.id = frame_id
            join stack_profile_mapping mapping on mapping.id = frame.mapping),
        paths(id, text) as (
            select id, name from sites where parent_id is null union all
            select sites.id, text || ';' || name from paths join sites on parent_id = paths.id)
        select ts, cpu, tid, cpu_mode, text from perf_sample
        join thread using (utid) left join paths on paths.id = callsite_id""")))


def samples_among(events: list[Event]) -> list[tuple]:
    return sorted((*e[:3], e.fields["mode"], e.fields["stack"])
                  for e in events if "stack" in e.fields)


def _babeltrace_value(text: str) -> Any:
    if text.startswith('"'):
        return text[1:-1]
    return int(text, 0) if re.fullmatch(r"-?\d+|0x[0-9A-F]+", text) else float(text)


def babeltrace_events(output: str) -> list[Event]:
    """From the output of babeltrace2 --clock-cycles --no-delta."""
    def pairs(text: str) -> dict[str, Any]:
        return {key: _babeltrace_value(value)
                for key, value in re.findall(r'(\w+) = ("(?:\\.|[^"\\])*"|[^,\s]+)', text)}

    events = []
    for line in output.splitlines():
        time, name, cpu, tid, rest = re.fullmatch(
            r"\[(\d+)\] (?:\S+ )?(\w+): (?:\{ cpu_id = (\d+) \}, |\{ \}, )?\{ tid = (-?\d+) \}(.*)",
            line).groups()
        events.append(Event(int(time), cpu and int(cpu), int(tid), name, pairs(rest)))
    return events


class ReadTest(unittest.TestCase):
    maxDiff = 3000

    def setUp(self) -> None:
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, packets: list[bytes], name: str = "trace.pftrace") -> Path:
        path = self.folder / name
        path.write_bytes(b"".join(packets))
        return path

    def perfetto(self, path: Path) -> Trace:
        return self.enterContext(Trace(path))

    def run_tool(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess:
        return subprocess.run([TOOL, *arguments], capture_output=True, timeout=120, **options)

    def output(self, *arguments: str | Path, **options: Any) -> str:
        """Of a run that succeeds, says nothing else, and prints valid UTF-8."""
        result = self.run_tool(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        return result.stdout.decode()

    def refusal(self, *arguments: str | Path, **options: Any) -> str:
        """The one line with which a run fails."""
        result = self.run_tool(*arguments, **options)
        self.assertIn(result.returncode, (1, 2), result.stderr)
        self.assertRegex(result.stderr.decode(), r"\Apbtrace: .*\n\Z")
        return result.stderr.decode()

    def report(self, *arguments: str | Path) -> list[Event]:
        lines = map(json.loads, self.output("report", "--json", *arguments).splitlines())
        return [Event(e["ts"], e["cpu"], e["pid"], e["event"], e["fields"]) for e in lines]

    def summary(self, path: Path) -> dict[str, Any]:
        return json.loads(self.output("summary", "--json", path))

    def export(self, path: Path, order: str = "little") -> tuple[str, str]:
        """What babeltrace2 prints for the export, and its warnings."""
        folder = self.folder / f"{path.stem}-{order}"
        self.output("export", "--ctf", folder, "--byte-order", order, path)
        result = subprocess.run(["babeltrace2", "--clock-cycles", "--no-delta", folder],
                                capture_output=True, encoding="utf-8", errors="backslashreplace")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout, result.stderr

    def assert_same(self, ours: list, theirs: list) -> None:
        """As assertEqual, which would take minutes to describe a difference in long lists."""
        self.assertTrue(theirs)
        for pair in zip(ours, theirs):
            self.assertEqual(*pair)
        self.assertEqual(len(ours), len(theirs))

    def assert_samples_equal_perfettos(self, path: Path, trace: Trace) -> None:
        expected = perfetto_samples(trace)
        self.assert_same(samples_among(self.report(path)), expected)
        self.assert_same(samples_among(babeltrace_events(self.export(path)[0])), expected)
        self.assertEqual(sum(kind["count"] for kind in self.summary(path)["event_counts"]
                             if kind["group"] == "profile"), len(expected))

    def assert_threads_equal_perfettos(self, path: Path, trace: Trace) -> None:
        threads = self.summary(path)["threads"]
        self.assert_same(
            sorted((t["tid"], t["run_ns"], t["slices"]) for t in threads if t["slices"]),
            sorted(map(tuple, trace.query("""
                select tid, sum(dur), count(*) from sched join thread using (utid)
                where tid != 0 and dur >= 0 group by utid"""))))
        keys = "count", "total_ns", "mean_ns", "p99_ns", "worst_ns", "worst_ts"
        self.assert_same(
            sorted((t["tid"], *map(t["latency"].get, keys)) for t in threads if t["latency"]),
            sorted(map(tuple, trace.query("""
                with waits as (
                    select utid, ts, dur, count(*) over (partition by utid) as n,
                           row_number() over (partition by utid order by dur, ts desc) as place
                    from thread_state where state = 'R' and waker_utid is not null and dur >= 0)
                select tid, n, sum(dur), sum(dur) / n, max(iif(place = (n * 99 + 99) / 100, dur, 0)),
                       max(dur), max(iif(place = n, ts, 0))
                from waits join thread using (utid) group by utid"""))))
