# SPDX-License-Identifier: GPL-2.0
"""pbtrace report, and through it the reader that all the commands share."""

import gzip
import json
import os
import pty
import random
import re
import signal
import subprocess
import time
import zlib

from harness import TOOL
from read_support import traces
from read_support.case import Event, ReadTest, perfetto_events
from read_support.traces import START, bundle, event, field, message, packet


def as_in_sql(events: list[Event]) -> list[Event]:
    """Kernel events without our labels, and with the one argument that Perfetto shows."""
    def fields(event: Event) -> dict:
        kept = {key: value for key, value in event.fields.items() if not key.endswith("_text")}
        arguments = [kept.pop(key) for key in list(kept) if re.fullmatch(r"arg\d", key)]
        return kept | ({"args": arguments[-1]} if arguments else {})

    return [e._replace(fields=fields(e)) for e in events if e.cpu is not None]


class Events(ReadTest):
    def test_every_field_kind_equals_perfettos(self) -> None:
        path = self.write(traces.every_field_kind())
        trace = self.perfetto(path)
        trace.assert_clean()
        self.assert_same(as_in_sql(self.report(path)), perfetto_events(trace))

    def test_shuffled_compact_chunks_equal_perfettos(self) -> None:
        path = self.write(traces.busy_machine(seed=2, steps=5000))
        self.assert_same(as_in_sql(self.report(path)), perfetto_events(self.perfetto(path)))

    def test_a_bundle_out_of_order_is_sorted(self) -> None:
        times = random.Random(3).sample(range(START, START + 10**6), 500)
        path = self.write([bundle(0, *(event(time, 1, 24, message(1)) for time in times))])
        self.assertEqual([e.ts for e in self.report(path)], sorted(times))

    def test_compact_events_ahead_of_any_switch_are_skipped_as_in_perfetto(self) -> None:
        columns = {1: [START, 10], 2: [1, 1], 3: [7, 8], 4: [120, 120], 6: [0, 0],
                   7: [START - 5], 8: [7], 9: [0], 10: [120], 11: [0]}
        compact = b"".join(field(n, b"".join(map(traces.varint, c))) for n, c in columns.items())
        path = self.write([*traces.header(), bundle(0, field(4, field(5, "a") + compact))])
        self.assert_same(as_in_sql(self.report(path)), perfetto_events(self.perfetto(path)))

    def test_track_events_take_the_names_of_their_own_chunk(self) -> None:
        events = [e for e in self.report(self.write(traces.every_field_kind())) if e.cpu is None]
        self.assertEqual([(e.ts - START, e.pid, e.name, e.fields) for e in events], [
            (100, 100, "slice_begin", {"track_id": 11, "category": "app", "name": "interned",
                                       "n": -3, "ratio": 0.5, "who": "me"}),
            (105, 100, "instant", {"track_id": 11, "name": "after the clear"}),
            (110, 100, "counter", {"track_id": 12, "track": "depth", "value": 42}),
            (120, 100, "slice_end", {"track_id": 11})])

    def test_pipes_and_compression_change_nothing(self) -> None:
        packets = traces.every_field_kind() + traces.busy_machine(seed=4, steps=2000)
        expected = self.output("report", self.write(packets))
        self.assertEqual(self.output("report", "-", input=b"".join(packets)), expected)
        self.assertEqual(self.output("report", self.write(traces.compress(packets))), expected)


class Text(ReadTest):
    def test_lines(self) -> None:
        lines = self.output("report", self.write(traces.operations())).splitlines()
        self.assertEqual([lines[n] for n in (0, 1, 8)], [
            "          reader-100     [000]     5.000000000: sys_enter:           id=getpid",
            "          reader-100     [000]     5.000000100: softirq_entry:       vec=NET_RX",
            "          reader-100     [000]     5.000000800: workqueue_execute_start: "
            "work=0x1 function=do_work"])

    def test_gaps_are_shown_where_they_fall_under_any_event_filter(self) -> None:
        output = self.output("report", "-e", "sched_switch", self.write(traces.with_gaps()))
        self.assertEqual(re.findall(r"\[(\d+)\] +5\.0*(\d+): (\[.*\]|\w+)", output), [
            ("000", "0", "sched_switch"), ("001", "499", "[LOST 7 EVENTS]"),
            ("000", "1000", "[LOST 25 EVENTS in 0.000003000 s]"), ("000", "5000", "sched_switch")])

    def test_a_loss_that_only_a_flag_admits_is_shown(self) -> None:
        path = self.write([bundle(0, field(3, 1), event(START, 1, 24, message(1)))])
        self.assertRegex(self.output("report", path), r"\[LOST EVENTS.*\n.*softirq_entry")

    def test_odd_names_stay_text(self) -> None:
        path = self.write(traces.odd_names())
        for command in ["report"], ["summary"], ["report", "--json"], ["summary", "--json"]:
            output = self.output(*command, path)
            self.assertNotRegex(output, r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
            self.assertIn("né €", output)
        lines = self.output("report", path).splitlines()
        self.assertEqual(len(lines), 5 * len(traces.ODD_NAMES))
        self.assertIn(r"next_comm=new\x0aline", lines[0])
        self.assertEqual([e.fields["next_comm"] for e in self.report("-e", "sched", path)],
                         ["new\nline", 'quo"te\\', "\x1b[31mred", r"half\xe2\x82", "né €",
                          r"\xc2\x9b2J"])

    def test_json_keys_are_distinct(self) -> None:
        path = self.write([traces.track_event(START, traces.INSTANT, 1, field(23, "own"),
                                              traces.argument("name", 6, "argument"))])
        self.assertEqual(self.report(path)[0].fields,
                         {"track_id": 1, "name": "own", "name_3": "argument"})

    def test_json_has_no_bare_nan(self) -> None:
        path = self.write([bundle(0, traces.descriptor(65536, "", "e", [("x", traces.DOUBLE)]),
                                  event(START, 1, 65536, message(float("inf"))))])
        self.assertEqual(self.report(path)[0].fields, {"x": "inf"})

    def test_a_closed_pipe_ends_it_quietly(self) -> None:
        path = self.write(traces.busy_machine(seed=5, steps=5000))
        for restore in True, False:  # Python itself ignores SIGPIPE
            with subprocess.Popen([TOOL, "report", path], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, restore_signals=restore) as tool:
                tool.stdout.readline()
                tool.stdout.close()
                self.assertEqual(tool.stderr.read(), b"")
                self.assertEqual(tool.wait(), -signal.SIGPIPE if restore else 0)

    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "wb") as full:
            result = subprocess.run([TOOL, "report", self.write(traces.operations())],
                                    stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"No space left", result.stderr)

    def test_slow_work_shows_progress_on_a_terminal(self) -> None:
        master, terminal = pty.openpty()
        with subprocess.Popen([TOOL, "summary", "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.DEVNULL, stderr=terminal) as tool:
            os.close(terminal)
            for _ in range(2):
                # More than a pipe holds, so the tool is reading before the pause starts.
                tool.stdin.write(traces.filler(3 << 20))
                time.sleep(0.3)
        self.assertIn(b"indexing: ", os.read(master, 4096))
        os.close(master)


class Filters(ReadTest):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.write(traces.busy_machine(seed=6, steps=1000))
        self.all = self.report(self.path)

    def check(self, options: list[str], wanted) -> None:
        with self.subTest(options):
            self.assert_same(self.report(*options, self.path), list(filter(wanted, self.all)))

    def test_events_as_people_type_them(self) -> None:
        for text in ("sched:sched_switch", "sched/sched_switch", "SCHED_Switch", "*switch",
                     " sched_switch, "):
            self.check(["-e", text], lambda e: e.name == "sched_switch")
        for text in "sched", "sched:*", "Sched/":
            self.check(["-e", text], lambda e: e.name.startswith("sched_"))
        self.check(["-e", "irq, task", "-e", "sched_waking"],
                   lambda e: e.name in ("softirq_raise", "task_newtask", "sched_waking"))

    def test_a_source_selects_what_it_recorded(self) -> None:
        path = self.write(traces.sources())
        for pattern, times in (("radio", [0, 1, 2, 3]), ("radio:counter", [3]), ("tx", [0]),
                               ("block", [5, 6]), ("block_requests", [5, 6])):
            self.assertEqual([e.ts - START for e in self.report("-e", pattern, path)], times)
        sleeps = self.report("-e", "blocked", self.write(traces.samples()))
        self.assertEqual([e.name for e in sleeps], ["sched_blocked_reason", "blocked"])

    def test_cpus_pids_and_times(self) -> None:
        self.check(["-C", "0, 2-3"], lambda e: e.cpu != 1)
        self.check(["-p", "103", "-e", "sched_switch,sched_waking"],
                   lambda e: e.name in ("sched_switch", "sched_waking") and
                   103 in (e.pid, e.fields.get("next_pid"), e.fields.get("pid")))
        first, low, high = self.all[0].ts, self.all[100].ts, self.all[200].ts
        self.check(["--from", f"{low // 10**9}.{low % 10**9:09}", "--to", f"+{high - first} NS"],
                   lambda e: low <= e.ts <= high)

    def test_a_pid_selects_its_threads(self) -> None:
        path = self.write(traces.operations())
        self.assert_same(self.report("-p", "90", path), self.report(path))

    def test_bad_filters_are_named(self) -> None:
        for options, cause in ((["-e", "nonesuch"], "matches 'nonesuch'"), (["-e", ","], "empty"),
                               (["-p", "bash"], "'bash' is not a whole number"),
                               (["-C", "3-1"], "from 3 to 1023"), (["--to", "soon"], "not a time"),
                               (["--from", "+2s", "--to", "+1s"], "before --from"),
                               (["--to", "1"], "before the first event")):
            self.assertIn(cause, self.refusal("report", *options, self.path))


class BadFiles(ReadTest):
    GOOD = [bundle(0, event(START + n, 1, 24, message(n))) for n in range(3)]

    def test_a_file_cut_anywhere_yields_its_whole_packets(self) -> None:
        whole, size = b"".join(self.GOOD), len(self.GOOD[0])
        for length in range(size + 1, 3 * size):
            result = self.run_tool("report", self.write([whole[:length]]))
            self.assertEqual(result.stdout.count(b"\n"), length // size)
            self.assertEqual(result.returncode, int(length % size != 0))
            if length % size:
                self.assertIn(b"cut short at byte %d;" % (length // size * size), result.stderr)

    def test_damage_is_located(self) -> None:
        bomb = packet(field(50, zlib.compress(bytes(33 << 20))))
        nested = packet(field(50, zlib.compress(packet(field(50, zlib.compress(b""))))))
        for bad, offset, cause in (
                (bytes(40), 0, "is damaged"),
                (b"\x0a" + b"\xff" * 40, 0, "is damaged"),
                (b"\x0a" + traces.varint(2**60), 0, "over the limit of 32 MiB"),
                (packet(b"\x08\x01\xff"), 4, "is damaged"),
                (bundle(0, b"\x12\x7f"), 6, "is damaged"),
                (bundle(0, event(2**63, 1, 24, b"")), 6, "is damaged"),
                (bundle(5000), 4, "CPU over the limit"),
                (packet(field(50, b"not zlib")), 5, "damaged compressed packet"),
                (packet(field(133, b"zstd")), 5, "Zstandard"),
                (nested, 2, "one compressed packet inside another"),
                (bomb, 9, "unpacks to over the limit")):
            path = self.write([*self.GOOD, bad, *self.GOOD])
            offset += len(b"".join(self.GOOD))
            with self.subTest(cause, bad=bad[:20]):
                self.assertRegex(self.refusal("report", path), f"{cause}.* at byte {offset};")
                self.assertEqual(self.run_tool("report", path).stdout.count(b"\n"), 3)

    def test_damage_inside_an_event_is_located(self) -> None:
        path = self.write([*self.GOOD, bundle(0, event(START + 9, 1, 24, b"\x08\x01\x77"))])
        self.assertIn(f"damaged at byte {path.read_bytes().rindex(0x77)};",
                      self.refusal("report", path))

    def test_other_files_are_named(self) -> None:
        for content, kind in ((b"", "empty"), (b"\x17\x08Dtracing6\0", "trace.dat"),
                              (b"PERFILE2\0", "perf.data"), (gzip.compress(b"x"), "gzip"),
                              (b"\nhello\n", "text"), (b'{"traceEvents":[]}', "JSON"),
                              (b"\x7fELF\2", "ELF"), (b"\1\2\3", "unknown kind")):
            path = self.write([content])
            for command in ["report"], ["summary"], ["open"], ["export", "--ctf", self.folder / "c"]:
                self.assertRegex(self.refusal(*command, path), f"not a Perfetto trace.*{kind}")
        self.assertFalse((self.folder / "c").exists())
        self.assertIn("a folder", self.refusal("report", self.folder))
        self.assertIn("No such file", self.refusal("report", self.folder / "missing"))


class BigFiles(ReadTest):
    def test_a_file_past_4_gib_streams_in_bounded_memory(self) -> None:
        padding, path = 16 << 20, self.folder / "sparse"
        filler_head = traces.filler(padding)[:-padding]
        with open(path, "wb") as file:
            for n in range(270):
                file.write(bundle(n % 2, event(START - n, 1, 24, message(n))) + filler_head)
                file.seek(padding, os.SEEK_CUR)
            file.truncate()
        with subprocess.Popen([TOOL, "report", "--json", path], stdout=subprocess.PIPE) as tool:
            values = [json.loads(line)["fields"]["vec"] for line in tool.stdout]
            _, status, usage = os.wait4(tool.pid, 0)
        self.assertEqual((status, values), (0, list(range(269, -1, -1))))
        self.assertLess(usage.ru_maxrss, 256 << 10)

    def test_an_index_of_several_batches_spills_to_a_nameless_file(self) -> None:
        count, spool = 300_000, self.folder / "spool"
        path = self.write([bundle(0, *(event(START - n, 1, 24, b"") for n in range(count)))])
        environment = dict(os.environ, TMPDIR=str(spool))
        self.assertIn("set TMPDIR", self.refusal("report", path, env=environment))
        spool.mkdir()
        times = re.findall(r"(\d)\.(\d{9}):", self.output("report", path, env=environment))
        self.assert_same([int(a + b) for a, b in times], list(range(START - count + 1, START + 1)))
        self.assertEqual(list(spool.iterdir()), [])
