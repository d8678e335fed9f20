# SPDX-License-Identifier: GPL-2.0
"""What the tests of the recording commands share."""

import re
from typing import NamedTuple

from harness import GuestTest, Trace

# Shell for every script. The recorder under test is $R, and what it says goes to /tmp/said.
PRELUDE = """
P=/sys/kernel/pbtrace S=/sys/kernel/pbtrace/sessions D=/sys/kernel/pbtrace/sessions/default
cd /out
await() { until eval "$1" 2>/dev/null; do usleep 20000; done; }
owned() { grep -lx $R $S/*/owner; }
start() {
    "$@" 2>/tmp/said &
    R=$!
    await '! kill -0 $R || { OWN=$(owned) && OWN=${OWN%/*} && grep -q 1 $OWN/enable; }'
    kill -0 $R || { cat /tmp/said >&2; false; }
}
stall() { kill -STOP $R; await "grep -q 'State:.T' /proc/$R/status"; }
start_into_full_pipe() {
    mkfifo /tmp/pipe
    exec 3<>/tmp/pipe
    head -c 65536 /dev/zero >&3
    start pbtrace record -o /tmp/pipe "$@" 3>&-
    exec 4</tmp/pipe 3>&-
}
empty_pipe() { tail -c +65537 <&4 > trace.pftrace; wait $R; }
finish() { kill $R; wait $R; }
saved() { await "grep -q 'in $1' /tmp/said"; }
"""
LOSS_STATS = ("ftrace_cpu_has_data_loss", "ftrace_cpu_dropped_events_delta")


class Closing(NamedTuple):
    events: int
    lost: int


def closing(said: str) -> Closing:
    """The figures of the last line."""
    found = re.match(r"pbtrace: (\d+) events, (\d+) lost", said.splitlines()[-1])
    assert found, said
    return Closing(*map(int, found.groups()))


def slices(trace: Trace, name: str) -> int:
    return trace.value(f"select count(*) from slice where name = '{name}'")


def marks(trace: Trace) -> list[int]:
    """The numbers of the marks that `repeat mark` made, in time order."""
    return trace.column("""select cast(rtrim(substr(name, 2), '.') as int) from slice
                           where name glob 'n[0-9]*' order by ts""")


def causes(trace: Trace) -> list[str]:
    return trace.column("""select extract_arg(arg_set_id, 'debug.cause') from slice
                           where name = 'trigger' and category = 'pbtrace'""")


def stat(trace: Trace, name: str) -> int:
    return trace.value(f"select sum(value) from stats where name = '{name}'")


class RecordTest(GuestTest):
    def sh(self, script: str, timeout: float = 120) -> str:
        """Runs a script in /out, after PRELUDE."""
        return self.guest.check(PRELUDE + script, timeout)

    def numbers(self, script: str, timeout: float = 120) -> list[int]:
        return [int(word) for word in self.sh(script, timeout).split()]

    def said(self) -> str:
        return self.guest.check("cat /tmp/said")

    def files(self) -> list[str]:
        return sorted(path.name for path in self.guest.out.iterdir())

    def joined(self, *names: str) -> Trace:
        """Several files as one, which Perfetto loads in the time of one."""
        whole = b"".join((self.guest.out / name).read_bytes() for name in names)
        (self.guest.out / "joined").write_bytes(whole)
        return self.trace("joined")

    def assert_consecutive(self, found: list[int]) -> None:
        self.assertTrue(found)
        self.assertEqual([pair for pair in zip(found, found[1:]) if pair[1] != pair[0] + 1], [])

    def assert_stands_alone(self, trace: Trace) -> None:
        """Every thread that ran has a name and a process, and every slice a name."""
        trace.assert_clean()
        self.assertEqual(trace.query("""
            select tid, thread.name, pid, process.name from thread left join process using (upid)
            where tid != 0 and (thread.name is null or process.name is null)
              and (utid in (select utid from sched) or utid in (select utid from ftrace_event))
            """), [])
        self.assertEqual(trace.value("select count(*) from slice where name is null"), 0)

    def assert_nobody_runs(self, trace: Trace, cpu: int, begin: int, end: int) -> None:
        self.assertEqual(trace.query(f"""
            select ts, dur, tid, name from sched join thread using (utid)
            where cpu = {cpu} and tid != 0 and ts < {begin} and (dur < 0 or ts + dur > {end})
            """), [])

    def assert_loss_shown(self, trace: Trace, lost: int) -> None:
        """In Perfetto's statistics and on the timeline, and no thread runs through a gap."""
        self.assertGreater(lost, 0)
        trace.assert_clean(*LOSS_STATS)
        self.assertEqual(stat(trace, "ftrace_cpu_dropped_events_delta"), lost)
        self.assertGreater(stat(trace, "ftrace_cpu_has_data_loss"), 0)
        gaps = trace.query("""
            select ts, dur, track.name as track, extract_arg(arg_set_id, 'debug.cpu') as cpu,
                   extract_arg(arg_set_id, 'debug.count') as lost
            from slice join track on track.id = track_id where slice.name = 'lost events'""")
        self.assertEqual(sum(gap.lost for gap in gaps), lost)
        for gap in gaps:
            self.assertEqual(gap.track, f"Lost events, CPU {gap.cpu}")
        longest = max(gaps, key=lambda gap: gap.lost)
        self.assert_nobody_runs(trace, longest.cpu, longest.ts + longest.dur // 4,
                                longest.ts + longest.dur * 3 // 4)

    def check_silent_loss(self, writes: int, timeout: float = 120) -> None:
        events, lost = self.numbers(f"""
            start pbtrace record -b 256K -e syscall:write -f 'comm == "repeat"'
            stall
            repeat write {writes}
            cat $OWN/stats/events $OWN/stats/lost
            kill -CONT $R
            finish""", timeout)
        self.assertEqual(events + lost, 2 * writes)
        self.assertEqual(closing(self.said()), (events, lost))
        trace = self.trace()
        self.assertEqual(trace.value("select count(*) from ftrace_event where name glob 'sys_e*'"),
                         events)
        self.assert_loss_shown(trace, lost)

    def check_short_lived_tasks(self, count: int, timeout: float = 120) -> None:
        self.sh(f"pbtrace record -e sched_switch -- repeat spawn {count}", timeout)
        trace = self.trace()
        self.assert_stands_alone(trace)
        self.assertEqual(trace.query("""
            select count(*), sum(tid = p.pid), sum(p.name = 'true'), sum(parent.name = 'repeat')
            from thread join process p using (upid) join process parent on parent.upid = p.parent_upid
            where thread.name = 'true'"""), [(count,) * 4])

    def check_delay_is_caught(self, seconds: int, timeout: float = 120) -> None:
        """Needs an icount guest, where the host causes no delays of its own."""
        self.sh(f"""
            load() {{ while :; do repeat switch 100; repeat spawn 2; usleep 100000; done; }}
            start pbtrace record --ring -b 1M --trigger 'wakeup > 15ms' --after 200ms
            load & load &
            sleep {seconds * 2 / 3}
            hold_cpu 20
            sleep {seconds / 3}
            finish""", timeout)
        self.assertEqual(self.files(), ["trace.0001.pftrace", "trace.pftrace"])
        trace = self.trace("trace.0001.pftrace")
        self.assert_stands_alone(trace)
        (wait,) = trace.query("""
            select ts, dur, (select name from thread where utid = waker_utid) as waker
            from thread_state join thread using (utid)
            where name = 'victim' and state = 'R' and dur > 15e6""")
        self.assertAlmostEqual(wait.dur, 20e6, delta=1e6)
        self.assertEqual(wait.waker, "hog")
        self.assertEqual(trace.column(f"""
            select name from sched join thread using (utid)
            where ts < {wait.ts + wait.dur // 2} and ts + dur > {wait.ts + wait.dur // 2}"""), ["hog"])
        self.assertRegex("".join(causes(trace)), r"^wakeup > 15ms: pid \d+ waited 20\d{3} us .* hog ")
        fired = trace.value("select ts from slice where name = 'trigger'")
        self.assertAlmostEqual(fired, wait.ts + wait.dur, delta=1e6)
        self.assertGreaterEqual(trace.value("select max(ts) from sched"), fired + 200e6)
        self.assertLess(trace.value("select min(ts) from sched"), wait.ts - 500e6)
