# SPDX-License-Identifier: GPL-2.0
"""The data source API, through tests/kmod/pbtrace_api.c."""

import re
import textwrap
from collections import namedtuple

import sources
from harness import KERNEL, Trace
from sources import AWAIT_READER, DEFAULT, LOSS, RECORD, SAVE, SESSIONS

PARAMETERS = "/sys/module/pbtrace_api/parameters"
RUN = f">{PARAMETERS}/run"
ON = f"echo api >{DEFAULT}/set_event"
SMALL = f"echo 256 >{DEFAULT}/buffer_kb"
# Keeps a script on one CPU, and so on one ring.
PIN = "taskset -p 1 $$ >/dev/null"

Counts = namedtuple("Counts", "create_state delete_state create_incremental delete_incremental "
                              "flushed defined turns deepest evaluated")


def pattern(size: int) -> str:
    return ("ghijklmnopqrstuvwxy" * (size // 19 + 1))[:size]


def values(trace: Trace, name: str) -> list[int]:
    return trace.column(f"""select extract_arg(arg_set_id, 'debug.value') from slice
                            where name = '{name}' order by ts""")


class ApiTest(sources.SourceTest):
    modules = ("pbtrace", "pbtrace_api")

    def calls(self) -> list[str]:
        return self.guest.check(f"cat {PARAMETERS}/calls").split()

    def counts(self) -> Counts:
        return Counts(*map(int, self.guest.check(f"cat {PARAMETERS}/counts").split()))


class Life(ApiTest):
    def test_callbacks_come_in_order(self) -> None:
        self.guest.check(f"""
            echo x >{DEFAULT}/events/api/config
            echo 1 >{DEFAULT}/events/api/enable
            echo tracks {RUN}
            pbtrace snapshot -o /tmp/snapshot
            echo 0 >{DEFAULT}/enable
            echo 1 >{DEFAULT}/enable
            echo visit {RUN}
            echo 0 >{DEFAULT}/events/api/enable
            echo visit {RUN}""")
        self.assertEqual(self.calls(), [f"{call}(x)" for call in (
            "setup", "start", "flush", "stop", "start", "visit", "stop", "destroy")])
        counts = self.counts()
        self.assertEqual((counts.create_state, counts.delete_state), (2 * 4, 2 * 4))
        self.assertGreater(counts.create_incremental, 0)
        self.assertEqual(counts.create_incremental, counts.delete_incremental)

    def test_refusals_change_nothing(self) -> None:
        self.assert_refused(f"{RECORD} -e api=refuse -- true", "api: refused 42")
        self.assertEqual(self.calls(), ["setup(refuse)"])
        self.guest.check(f"echo 1 >{PARAMETERS}/fail_state; echo misregister {RUN}")
        self.assert_refused(f"{RECORD} -e api -- true", "memory")
        self.assertEqual(self.calls()[1:], ["setup()", "destroy()"])
        self.assertEqual(self.counts().create_state, self.counts().delete_state)

    def test_the_description_can_change(self) -> None:
        self.assertIn("as registered", self.guest.check("pbtrace list api"))
        self.assertIn("as updated", self.guest.check(f"echo describe {RUN}; pbtrace list api"))

    def test_a_postponed_flush_and_stop_are_awaited(self) -> None:
        self.guest.check(f"""
            echo api=postpone >{DEFAULT}/set_event
            pbtrace snapshot -o /out/snapshot.pftrace
            {SAVE}""")
        late = "select name from slice where name != 'part' order by ts"
        self.assertEqual(self.clean_trace("snapshot.pftrace").column(late), ["flush"])
        self.assertEqual(self.clean_trace().column(late), ["flush", "stop"])

    def test_a_postponement_times_out(self) -> None:
        log = self.guest.check(f"echo api=never >{DEFAULT}/set_event; echo 0 >{DEFAULT}/enable; dmesg")
        self.assertIn("source api did not finish within 1000 ms", log)

    def test_a_new_cpu_gets_state(self) -> None:
        online = "/sys/devices/system/cpu/cpu1/online"
        self.guest.check(f"""
            echo 0 >{online}; {ON}; echo 1 >{online}
            taskset 2 sh -c 'echo flush 7 {RUN}'; {SAVE}""")
        self.assertEqual(self.counts().create_state, 2 * 4)
        self.assertEqual(values(self.clean_trace(), "flushed"), [7])

    def test_eight_sessions_in_every_context(self) -> None:
        self.guest.check(f"""
            for i in $(seq 8); do
                echo s$i >{SESSIONS}/../new_session
                echo 1024 >{SESSIONS}/s$i/buffer_kb
                echo api=$i >{SESSIONS}/s$i/set_event
            done
            echo contexts 10 {RUN}
            echo break 3 {RUN}
            echo visit {RUN}
            for i in $(seq 8); do
                echo 0 >{SESSIONS}/s$i/enable
                pbtrace drain -s s$i -o /tmp/$i
            done
            cp /tmp/? /out""")
        self.assertEqual([call for call in self.calls() if "visit" in call],
                         [f"visit({i})" for i in range(1, 9)])
        contexts = ["task", "interrupt"] + ([] if "arm64" in KERNEL else ["nmi"])
        for session in range(1, 9):
            self.assertEqual(self.stats(f"{SESSIONS}/s{session}"),
                             (10 * len(contexts) + (session <= 3), 0))
        # Only the first session's packet is open when the next context comes.
        for session, nested in ((1, True), (8, False)):
            trace = self.clean_trace(str(session))
            for level, context in enumerate(contexts):
                self.assertEqual(values(trace, context), [level * nested] * 10)
            self.assertEqual(len(values(trace, "turn")), session <= 3)


class Writing(ApiTest):
    def test_track_events(self) -> None:
        self.guest.check(f"echo tracks {RUN}; {RECORD} -e api -- sh -c 'echo tracks {RUN}'")
        self.assertEqual(self.counts().evaluated, 1)
        trace = self.clean_trace()
        self.assertEqual(dict(trace.query("""
            select key, coalesce(int_value, real_value, string_value) from slice
            join args using (arg_set_id) where name = 'typed' and key glob 'debug.*'""")), {
                "debug.bool": 1, "debug.uint": 1 << 62, "debug.int": -5, "debug.double": 1.5,
                "debug.pointer": 0x1234, "debug.string": "text", "debug.null": "(null)"})
        self.assertEqual(trace.query("""
            select thread.name, category from slice join thread_track on thread_track.id = track_id
            join thread using (utid) where slice.name = 'typed'"""), [("sh", "category")])
        first, second = trace.query("""select ts, ts + dur as stop, depth from slice
                                       where name in ('first', 'second') order by ts""")
        self.assertTrue(first.ts < second.ts < first.stop < second.stop)
        self.assertEqual(trace.column("select value from counter"), [-1])

    def test_a_short_size_is_compacted(self) -> None:
        self.guest.check(f"{ON}; echo compact 124 {RUN}; echo compact 125 {RUN}; {SAVE}")
        self.assertEqual(values(self.clean_trace(), "written"), [2 + 127, 5 + 128])

    def test_large_packets_arrive_whole_or_not_at_all(self) -> None:
        mib = 1 << 20
        self.guest.check(f"""
            {PIN}; echo 2048 >{DEFAULT}/buffer_kb; {ON}
            for size in {mib + 4097} {mib + 4090} {mib} {mib - 1} 100000; do echo big $size {RUN}; done
            echo overreserve {RUN}
            {SAVE}""")
        # Too large twice, kept, out of room, kept, and dropped.
        self.assertEqual(self.stats(), (2, 4))
        trace = self.clean_trace("trace.pftrace", *LOSS)
        self.assertEqual(values(trace, "big"), [mib, 100000])
        self.assertTrue(re.findall(r'^  997: "(.*)"$', trace.decode_raw(), re.MULTILINE) ==
                        [pattern(mib), pattern(100000)])

    def test_a_full_buffer_drops_and_counts(self) -> None:
        # With no reader, there is nothing to stall for.
        self.guest.check(f"{PIN}; {SMALL}; {ON}; echo drop 100 {RUN}; echo stall 1000 {RUN}; {SAVE}")
        kept, lost = self.stats()
        self.assertEqual(kept + lost, 1100)
        self.assertLess(kept, 100)
        self.assertEqual(values(self.clean_trace("trace.pftrace", *LOSS), "numbered"),
                         list(range(kept)))

    def test_a_stall_is_bounded(self) -> None:
        # Were each to wait its 200 ms, this would take longer than the script may.
        self.guest.check(f"""
            {PIN}; {SMALL}; {ON}
            pbtrace drain -o /tmp/trace &
            {AWAIT_READER}
            kill -STOP $!
            echo stall 5000 {RUN}
            kill -CONT $!""")
        kept, lost = self.stats()
        self.assertEqual(kept + lost, 5000)
        self.assertGreater(lost, 4900)

    def test_a_flush_reaches_the_reader(self) -> None:
        self.guest.check(f"{PIN}; {SMALL}; {ON}; echo flush 1 {RUN}; echo flush 2 {RUN}")
        self.assertEqual(self.counts().flushed, 2)
        self.assertEqual(self.counts().delete_incremental, 2)
        self.guest.check(f"echo drop 100 {RUN}; echo flush 3 {RUN}; echo flush 4 {RUN}; {SAVE}")
        self.assertEqual(len(values(self.clean_trace("trace.pftrace", *LOSS), "flushed")),
                         self.counts().flushed)
        self.assertLess(self.counts().flushed, 4)

    def test_interning(self) -> None:
        self.guest.check(f"{PIN}; {ON}; echo intern 2 {RUN}")
        self.assertEqual(self.counts().defined, 2)
        # More names than the table holds.
        self.guest.check(f"echo intern 20 {RUN}; {SAVE}")
        expected = [name for names in (2, 20) for i in range(100 * names)
                    for name in (f"value {i % names}", f"text {i % names}", "literal")]
        self.assertTrue(expected == self.clean_trace().column(
            "select name from slice where name is not 'part' order by ts, id"))

    def test_a_wrapped_ring_has_its_definitions(self) -> None:
        self.guest.check(f"""
            {PIN}; {SMALL}; echo ring >{DEFAULT}/mode; {ON}
            for i in $(seq 30); do echo intern 2 {RUN}; done
            pbtrace snapshot -o /out/trace.pftrace""")
        trace = self.clean_trace()
        self.assertEqual(trace.column("""select distinct name from slice
                                         where category is null order by 1"""),
                         ["literal", "part", "text 0", "text 1", "value 0", "value 1"])
        parts = values(trace, "part")
        self.assertEqual(parts, list(range(parts[0], parts[-1] + 1)))
        self.assertGreater(parts[0], 1)


class Unloading(sources.UnloadTest):
    def test_a_few_times(self) -> None:
        self.unload_while_tracing(3)


class Stalling(ApiTest):
    machine = sources.COUNTED

    def test_a_stall_waits_for_the_reader(self) -> None:
        # On one CPU the writer fills the ring long before its time slice ends.
        self.guest.check(f"""
            pbtrace record -b 256K -e api -o /tmp/trace.pftrace -- sh -c 'echo stall 300 {RUN}'
            cp /tmp/trace.pftrace /out""")
        self.assertEqual(values(self.clean_trace(), "numbered"), list(range(300)))

    def test_a_packet_splits_at_every_offset(self) -> None:
        self.guest.check(f"""
            pbtrace record -b 512K -e api -o /tmp/trace.pftrace -- sh -c 'echo split 230 {RUN}'
            cp /tmp/trace.pftrace /out""")
        shapes = textwrap.indent(textwrap.dedent(f"""\
            999 {{
              1: {2**64 - 1}
              2: 5
              3: 0x01020304
              4: 0x0102030405060708
              5 {{
                1: 0x{11 + 2 + 5 + 9:08x}
              }}
              6 {{
                7 {{
                  8: 300
                }}
              }}
              9: "{pattern(130)}"
            }}"""), "  ")
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual(trace.decode_raw().count(shapes), 230)
