# SPDX-License-Identifier: GPL-2.0
"""pbtrace export, as babeltrace2 reads it."""

import os
import re
import resource
import struct
import subprocess

from read_support import traces
from read_support.case import Event, ReadTest, babeltrace_events, perfetto_events
from read_support.traces import START, bundle, event, message

LTTNG_NAMES = {"sys_enter": "syscall_entry_getpid", "sys_exit": "syscall_exit_getpid",
               "softirq_entry": "irq_softirq_entry", "softirq_raise": "irq_softirq_raise"}


def as_lttng_has_it(event: Event) -> Event:
    fields = {}
    for key, value in event.fields.items():
        if event.name.startswith("sched_"):
            key, value = re.sub("pid$", "tid", key), value - 100 if "prio" in key else value
        if key == "dev":
            value = os.major(value) << 20 | os.minor(value)
        if key == "rwbs":
            value = {"FWFS": 1 << 10 | 1 << 0 | 1 << 9 | 1 << 5}[value]
        fields[key] = value
    if event.name.startswith("sys_"):
        del fields["id"]
    if event.name == "sys_enter":
        fields = {"arg0": 1, "arg1": fields["args"]}  # Perfetto shows only the last
    return event._replace(name=LTTNG_NAMES.get(event.name, event.name), fields=fields)


class Export(ReadTest):
    def check_against_perfetto(self, packets: list[bytes]) -> None:
        path = self.write(packets)
        expected = list(map(as_lttng_has_it, perfetto_events(self.perfetto(path))))
        for order in "little", "big":
            output, warnings = self.export(path, order)
            self.assertEqual(warnings, "")
            self.assert_same([e for e in babeltrace_events(output) if e.cpu is not None], expected)
            magic = (self.folder / f"trace-{order}/channel0_0").read_bytes()[:4]
            self.assertEqual(int.from_bytes(magic, order), 0xC1FC1FC1)

    def test_every_field_kind_equals_perfettos_in_both_byte_orders(self) -> None:
        self.check_against_perfetto(traces.every_field_kind())

    def test_overlapping_chunks_equal_perfettos_over_many_packets(self) -> None:
        self.check_against_perfetto(traces.busy_machine(seed=9, steps=8000))

    def test_track_events_equal_perfettos(self) -> None:
        path = self.write(traces.every_field_kind())
        trace = self.perfetto(path)
        begin, instant, counter, end = (e for e in babeltrace_events(self.export(path)[0])
                                        if e.name.startswith("track_"))
        self.assertEqual(
            [(begin.ts, end.ts - begin.ts, begin.fields["name"], begin.fields["n"]),
             (instant.ts, 0, instant.fields["name"], None)],
            trace.query("""select ts, dur, name, extract_arg(arg_set_id, 'debug.n') from slice
                           where name in ('interned', 'after the clear') order by ts"""))
        self.assertEqual([(counter.ts, counter.fields["value"])],
                         trace.query("select ts, value from counter"))

    def test_floats_keep_every_bit(self) -> None:
        narrow, wide = 0x7FA00001, 0xFFF4000000000001  # signalling NaNs
        kinds = [("f", traces.FLOAT), ("d", traces.DOUBLE)]
        path = self.write([bundle(
            0, traces.descriptor(65536, "", "reals", kinds),
            event(START, 1, 65536, traces.fixed(1, narrow, 4) + traces.fixed(2, wide)),
            event(START + 1, 1, 65536, traces.fixed(1, 0x3FC00000, 4) + traces.field(2, -2.5)))])
        for order, mark in ("little", "<"), ("big", ">"):
            self.assertIn("{ f = 1.5, d = -2.5 }", self.export(path, order)[0])
            self.assertIn(struct.pack(f"{mark}IQ", narrow, wide),
                          (self.folder / f"trace-{order}/channel0_0").read_bytes())

    def test_an_event_larger_than_the_mapping(self) -> None:
        text = "y" * 100_000
        path = self.write([bundle(0, *(event(START + n, 1, 3, message(None, buf))
                                       for n, buf in enumerate(("a", text, "b"))))])
        self.assertEqual(re.findall(r'buf = "(\w+)"', self.export(path)[0]), ["a", text, "b"])

    def test_losses_become_events_discarded(self) -> None:
        output, warnings = self.export(self.write(traces.with_gaps()))
        self.assertEqual(len(output.splitlines()), 4)
        self.assertEqual(re.findall(r"discarded (\d+) events between \[\S+\.0*(\d+)\] and "
                                    r"\[\S+\.0*(\d+)\]", warnings),
                         [("7", "499", "500"), ("25", "1000", "5000")])

    def test_only_the_first_packet_is_empty_as_trace_compass_needs(self) -> None:
        def gap(time: int, count: int) -> list[bytes]:
            return [traces.track_event(START + time, traces.BEGIN, 5, traces.field(22, "pbtrace"),
                                       traces.field(23, "lost events"),
                                       traces.argument("count", 3, count)),
                    traces.track_event(START + time + 5, traces.END, 5)]

        events = bundle(0, *(event(START + time, 1, 24, message(1)) for time in (50, 51, 90)))
        path = self.write([events, *gap(10, 1), *gap(20, 2), *gap(60, 4), *gap(100, 8)])
        self.assertEqual(re.findall(r"discarded (\d+) event", self.export(path)[1]), ["3", "12"])
        details = subprocess.check_output(
            ["babeltrace2", self.folder / "trace-little", "-c", "sink.text.details"], text=True)
        self.assertEqual([packet.count("Event `") for packet in details.split("Packet beginning")[1:]],
                         [0, 1, 1, 1])

    def test_flagged_losses_share_the_count_of_the_statistics(self) -> None:
        flagged = (bundle(0, traces.field(3, 1), event(START + 1000 * n, 1, 24, message(1)))
                   for n in range(3))
        path = self.write([traces.stats(1, (0, 5, 0)), *flagged, traces.stats(2, (0, 45, 0))])
        self.assertEqual(re.findall(r"discarded (\d+) event", self.export(path)[1]), ["40"])
        self.assertEqual([self.summary(path)[key] for key in ("lost", "gaps")], [40, 3])

    def test_a_trace_without_events(self) -> None:
        self.assertEqual(self.export(self.write(traces.header())), ("", ""))

    def test_environment_clock_and_statedump_are_lttngs(self) -> None:
        output, _ = self.export(self.write(traces.operations()))
        events = {e.name: e.fields for e in babeltrace_events(output)}
        self.assertEqual(events["lttng_statedump_process_state"],
                         {"tid": 100, "pid": 90, "ppid": 0, "name": "reader", "status": 0})
        self.assertEqual(events["compat_syscall_entry_unknown"], {"id": 1 << 29 | traces.GETPID})
        details = subprocess.check_output(
            ["babeltrace2", self.folder / "trace-little", "-c", "sink.text.details"], text=True)
        for line in ("domain: kernel", "tracer_name: lttng-modules", "hostname: testhost",
                     f"{traces.WALL_CLOCK_AT_BOOT + START:,} ns from origin"):
            self.assertIn(line, details)

    def test_odd_names_stay_text_in_the_metadata(self) -> None:
        output, warnings = self.export(self.write(traces.odd_names()))
        self.assertEqual((len(output.split("\n")) - 1, warnings), (5 * len(traces.ODD_NAMES), ""))
        self.assertNotIn("\x1b", output)
        self.assertNotRegex((self.folder / "trace-little/metadata").read_text(encoding="utf-8"),
                            r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

    def test_a_cut_file_exports_what_comes_before(self) -> None:
        path = self.write([*traces.operations(), b"\x0a\x20\x01"])
        self.assertIn("cut short", self.refusal("export", "--ctf", self.folder / "out", path))
        self.assertIn("syscall_entry_getpid",
                      subprocess.check_output(["babeltrace2", self.folder / "out"], text=True))


class Folder(ReadTest):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.write(traces.busy_machine(seed=10, steps=4000))
        self.out = self.folder / "out"

    def test_only_a_new_or_empty_folder_will_do(self) -> None:
        self.out.mkdir()
        self.output("export", "--ctf", f"{self.out}/", self.path)
        before = sorted(self.out.iterdir())
        self.assertIn("not empty", self.refusal("export", "--ctf", self.out, self.path))
        self.assertEqual(sorted(self.out.iterdir()), before)
        self.assertIn("Not a directory", self.refusal("export", "--ctf", self.path, self.path))
        self.assertIn("No such file", self.refusal("export", "--ctf", self.out / "a/b", self.path))
        self.assertIn("needs --ctf", self.refusal("export", self.path))
        self.assertIn("'middle'", self.refusal("export", "--byte-order", "middle", self.path))

    def test_a_link_in_its_place_is_not_followed(self) -> None:
        victim = self.folder / "victim"
        victim.mkdir()
        self.out.symlink_to(victim)
        for name in self.out, f"{self.out}/":
            self.assertIn("symbolic link", self.refusal("export", "--ctf", name, self.path))
        self.assertEqual(list(victim.iterdir()), [])

    def test_a_private_trace_stays_private(self) -> None:
        self.path.chmod(0o600)
        self.output("export", "--ctf", self.out, self.path)
        self.assertEqual({p.stat().st_mode & 0o77 for p in (self.out, *self.out.iterdir())}, {0})

    def test_a_file_that_cannot_grow_is_an_error_and_leaves_nothing(self) -> None:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        self.assertIn("File too large",
                      self.refusal("export", "--ctf", self.out, self.path, preexec_fn=limit))
        self.assertFalse(self.out.exists())
