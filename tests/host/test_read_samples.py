# SPDX-License-Identifier: GPL-2.0
"""Stack samples in report, summary and export."""

from read_support import traces
from read_support.case import ReadTest, babeltrace_events
from read_support.traces import START, field, message, packet, profile, sample, stack


class Samples(ReadTest):
    def stacks(self, packets: list[bytes]) -> list[str]:
        return [e.fields["stack"] for e in self.report(self.write(packets))]

    def test_all_three_readers_agree_with_perfetto(self) -> None:
        path = self.write(traces.samples())
        trace = self.perfetto(path)
        trace.assert_clean()
        self.assert_samples_equal_perfettos(path, trace)

    def test_a_line_names_the_source_and_the_frames(self) -> None:
        self.assertEqual(self.output("report", self.write(traces.samples())).splitlines()[0],
                         "           <...>-101     [002]     5.000000000: sample:              "
                         "mode=kernel stack=main;/usr/bin/app+0x1234;work")

    def test_pipes_and_compression_change_nothing(self) -> None:
        packets = traces.samples()
        expected = self.output("report", self.write(packets))
        self.assertEqual(self.output("report", "-", input=b"".join(packets)), expected)
        self.assertEqual(self.output("report", self.write(traces.compress(packets))), expected)

    def test_filters_apply(self) -> None:
        path = self.write(traces.samples())
        for options, times in ((["-e", "sample"], [0, 30, 50, 60]), (["-C", "1"], [30, 50]),
                               (["-e", "profile", "-p", "90"], [0, 20, 30, 50, 60]),
                               (["-p", "101"], [0, 50]), (["--from", "+50ns"], [50, 60])):
            self.assertEqual([e.ts - START for e in self.report(*options, path)], times, options)

    def test_a_source_cannot_pass_for_a_kernel_event(self) -> None:
        path = self.write([*profile(2, "sched_switch", "f"), stack(2, 1, 1),
                           sample(2, START, 0, 100, 1)])
        self.assertEqual([(e.name, e.fields) for e in babeltrace_events(self.export(path)[0])],
                         [("profile_sched_switch", {"mode": "kernel", "stack": "f"})])
        self.assertEqual(self.summary(path)["switches"], 0)

    def test_what_is_undefined_says_so(self) -> None:
        self.assertEqual(self.stacks([*profile(2, "sample", "f"), stack(2, 1, 1, 99), stack(2, 2),
                                      *(sample(2, START + id, 0, 100, id) for id in (1, 2, 3)),
                                      sample(9, START + 4, 0, 100, 1)]),
                         ["f;[undefined]", "", "[undefined]", "[undefined]"])

    def test_odd_names_stay_text_and_one_frame_each(self) -> None:
        names = [*traces.ODD_NAMES, b"[u8; 4]"]
        path = self.write([*profile(2, b"\x1b[2J\n", *names),
                           stack(2, 1, *range(1, len(names) + 1)), sample(2, START, 0, 100, 1)])
        for output in (self.output("report", path), self.output("report", "--json", path),
                       self.export(path)[0]):
            self.assertRegex(output, r"\A[^\x00-\x1f]*\n\Z")
        self.assertEqual(self.report(path)[0].fields["stack"].split(";")[-3:],
                         ["né €", r"\xc2\x9b2J", "[u8: 4]"])

    def test_the_longest_stack_is_cut_at_the_limits(self) -> None:
        self.assertEqual(self.stacks([*profile(2, "sample", "n" * 2000), stack(2, 1, *[1] * 2000),
                                      sample(2, START, 0, 100, 1)]),
                         [";".join(["n" * 1024] * 1024)])

    def test_only_stacks_that_are_long_unused_are_forgotten(self) -> None:
        packets = [*profile(2, "sample", "idle", "used", "other"), stack(2, 1, 1), stack(2, 2, 2)]
        for batch in range(1, 4):
            ids = range(batch * 50_000, (batch + 1) * 50_000)
            packets += [traces.interned(2, *((7, message(id, 3)) for id in ids)),
                        sample(2, START + batch, 0, 100, 2)]
        packets += [sample(2, START + 4, 0, 100, 1),
                    stack(2, 1, 1), sample(2, START + 5, 0, 100, 1)]
        self.assertEqual(self.stacks(packets), ["used"] * 3 + ["[undefined]", "idle"])

    def test_samples_that_cannot_be_shown_are_counted_in_a_notice(self) -> None:
        other_clock = packet(field(8, START), field(10, 2), field(58, 3),
                             field(66, message(0, 90, 100, 1)))
        path = self.write([*profile(2, "sample", "f"), stack(2, 1, 1), other_clock,
                           sample(2, START, 0, 100, None), sample(2, START, 0, 100, 1)])
        result = self.run_tool("report", path)
        self.assertEqual((result.returncode, result.stdout.count(b"\n")), (0, 1))
        self.assertIn(b"left out 2 samples", result.stderr)

    def test_bad_samples_are_refused(self) -> None:
        for bad, cause in ((sample(2, START, 1024, 100, 1), "CPU over the limit"),
                           (packet(field(66, b"\x08\x01\xff")), "is damaged")):
            self.assertIn(cause, self.refusal("report", self.write([*traces.header(), bad])))
