# SPDX-License-Identifier: GPL-2.0
"""What the tests of data sources share."""

from collections import Counter

from harness import GuestTest, Machine, Trace

# Its time passes only as it works, whatever else the host does.
COUNTED = Machine(cpus=1, icount=True)

SESSIONS = "/sys/kernel/pbtrace/sessions"
DEFAULT = f"{SESSIONS}/default"
RECORD = "pbtrace record -o /out/trace.pftrace"
# What Perfetto reports of a trace that tells of lost events.
LOSS = ("ftrace_cpu_has_data_loss", "ftrace_cpu_dropped_events_delta")
# Stops the default session and saves what it holds.
SAVE = f"echo 0 >{DEFAULT}/enable; pbtrace drain -o /out/trace.pftrace"
# Lets a script wait for a reader that it has started in the background.
AWAIT_READER = f'until grep -q "[1-9]" {DEFAULT}/owner; do usleep 10000; done'


def stacks(trace: Trace, where: str = "1") -> Counter[str]:
    """A flame graph in folded form: how often each "outermost;...;innermost" was seen."""
    return Counter(dict(trace.query(f"""
        with recursive path(id, text) as (
            select site.id, coalesce(frame.name, '') from stack_profile_callsite site
            join stack_profile_frame frame on frame.id = frame_id where parent_id is null
            union all
            select site.id, text || ';' || coalesce(frame.name, '') from path
            join stack_profile_callsite site on site.parent_id = path.id
            join stack_profile_frame frame on frame.id = frame_id)
        select coalesce(text, 'no stack'), count(*) from perf_sample
        join thread using (utid) left join path on path.id = callsite_id
        where {where} group by 1""")))


class SourceTest(GuestTest):
    def clean_trace(self, name: str = "trace.pftrace", *expected: str) -> Trace:
        """A trace that both Perfetto and protoc accept."""
        trace = self.trace(name)
        trace.assert_clean(*expected)
        trace.decode_raw()
        return trace

    def stats(self, session: str = DEFAULT) -> tuple[int, int]:
        """Events kept and lost."""
        kept, lost = self.guest.check(f"cat {session}/stats/events {session}/stats/lost").split()
        return int(kept), int(lost)

    def assert_refused(self, script: str, cause: str) -> None:
        status, _, stderr = self.guest.run(script)
        self.assertNotEqual(status, 0, script)
        self.assertEqual(len(stderr.splitlines()), 1, stderr)
        self.assertIn(cause, stderr)


class UnloadTest(SourceTest):
    def unload_while_tracing(self, times: int) -> None:
        """Two sources come and go, in mid-write, under a stream and a ring."""
        self.guest.check(f"""
            echo ring >{SESSIONS}/../new_session
            echo ring >{SESSIONS}/ring/mode
            echo 256 >{SESSIONS}/ring/buffer_kb
            echo sched_process_exec sample | tee {SESSIONS}/*/set_event
            pbtrace drain -o /tmp/trace.pftrace &
            {AWAIT_READER}
            for round in $(seq {times}); do
                insmod pbtrace_api.ko
                insmod pbtrace_example.ko
                echo example api=postpone >{DEFAULT}/set_event
                echo api >{SESSIONS}/ring/set_event
                echo noise >/sys/module/pbtrace_api/parameters/run
                echo tracks >/sys/module/pbtrace_api/parameters/run
                rmmod pbtrace_api pbtrace_example
            done
            echo 0 >{DEFAULT}/enable
            wait $!
            cp /tmp/trace.pftrace /out
            pbtrace snapshot -s ring -o /out/ring.pftrace""", timeout=120 + 10 * times)
        self.assertEqual(self.stats()[1], 0)
        trace = self.clean_trace()
        self.assertEqual(trace.value("select count(*) from slice where name = 'typed'"), times)
        self.assertEqual(trace.value("select count(*) from slice where name = 'stop'"), times)
        self.assertEqual(trace.value("select count(*) from slice where name is null"), 0)
        self.assertNotIn("no stack", stacks(trace))
        ring = self.clean_trace("ring.pftrace", "misplaced_end_event")
        self.assertGreater(ring.value("select count(*) from slice where name = 'task'"), 0)
