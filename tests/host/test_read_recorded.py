# SPDX-License-Identifier: GPL-2.0
"""The readers on what pbtrace really records, and where only a guest's root can set the scene."""

import re

from harness import GuestTest
from read_support import traces
from read_support.case import ReadTest, babeltrace_events, perfetto_events

WORKLOAD = "sh -c 'for i in 1 2 3 4 5 6 7 8; do ls -l /bin | sort | md5sum & done; wait'"


class Recorded(ReadTest, GuestTest):
    def test_all_three_readers_agree_with_perfetto(self) -> None:
        self.guest.check(f"pbtrace record -e sched,irq,raw_syscalls -o /out/t -- {WORKLOAD}")
        path, trace = self.guest.out / "t", self.trace("t")
        trace.assert_clean()
        expected = perfetto_events(trace)
        self.assert_same(sorted(e[:4] for e in self.report(path) if e.cpu is not None),
                         sorted(e[:4] for e in expected))
        self.assert_threads_equal_perfettos(path, trace)

        output, warnings = self.export(path)
        self.assertEqual(warnings, "")
        self.assert_same(sorted(e[:3] for e in babeltrace_events(output) if e.cpu is not None),
                         sorted(e[:3] for e in expected))

    def test_all_three_readers_show_the_stacks_that_perfetto_does(self) -> None:
        self.guest.check(f"""pbtrace record -e sched_process_fork --stacks --blocked --sample 997 \\
                             -o /out/t -- {WORKLOAD}""")
        path = self.guest.out / "t"
        self.assert_samples_equal_perfettos(path, self.trace("t"))
        self.assertEqual({e.name for e in self.report("-e", "profile", path)},
                         {"sample", "blocked", "stacks"})

    def test_report_selects_a_source_by_the_name_that_record_takes(self) -> None:
        self.guest.check("""insmod pbtrace_example.ko
                            pbtrace record -e example,sched -d 200ms -o /out/t""")
        path = self.guest.out / "t"
        selected = self.report("-e", "example", path)
        self.assert_same(selected, [e for e in self.report(path) if e.cpu is None])
        self.assertEqual(sum(e.name in ("slice_begin", "instant") for e in selected),
                         self.trace("t").value("select count(*) from slice"))

    def test_every_reader_counts_the_losses_that_perfetto_does(self) -> None:
        self.guest.check("""
            cd /sys/kernel/pbtrace/sessions/default
            echo 256 >buffer_kb
            echo 1 >events/raw_syscalls/enable
            dd if=/dev/zero of=/dev/null bs=1 count=30000
            echo 0 >enable
            pbtrace drain -o /out/t""")
        path = self.guest.out / "t"
        lost = self.trace("t").value(
            "select sum(value) from stats where name = 'ftrace_cpu_dropped_events_delta'")
        self.assertGreater(lost, 0)
        self.assertEqual(self.summary(path)["lost"], lost)
        for text, pattern in ((self.output("report", path), r"LOST (\d+) EVENTS"),
                              (self.export(path)[1], r"discarded (\d+) event")):
            self.assertEqual(sum(map(int, re.findall(pattern, text))), lost)


class Hazards(GuestTest):
    modules = ()

    def setUp(self) -> None:
        super().setUp()
        (self.guest.out / "t").write_bytes(b"".join(traces.busy_machine(seed=12, steps=8000)))

    def test_a_full_disk_is_an_error_and_leaves_nothing(self) -> None:
        status, left, stderr = self.guest.run("""
            mkdir /tmp/small && mount -t tmpfs -o size=128k tmpfs /tmp/small
            pbtrace export --ctf /tmp/small/ctf /out/t; status=$?
            ls /tmp/small; umount /tmp/small; exit $status""")
        self.assertEqual((status, left), (1, ""))
        self.assertRegex(stderr, r"\Apbtrace: cannot write .*No space left on device\n\Z")

    def test_root_follows_its_own_link_and_not_one_that_a_user_planted(self) -> None:
        self.guest.check("""
            mkdir /tmp/victim /tmp/mine; chmod 1777 /tmp
            su user -c 'ln -s /tmp/victim /tmp/planted'
            ln -s mine /tmp/own
            pbtrace export --ctf /tmp/own/ctf /out/t""")
        self.assertIn("another user's symbolic link",
                      self.guest.run("pbtrace export --ctf /tmp/planted/ctf /out/t").stderr)
        self.assertEqual(self.guest.check("ls /tmp/victim; ls /tmp/mine"), "ctf\n")

    def test_the_readers_need_neither_root_nor_the_module(self) -> None:
        output = self.guest.check("""
            chmod 1777 /tmp; cp /out/t /tmp/t; chmod 644 /tmp/t
            su user -c 'pbtrace report /tmp/t | wc -l && pbtrace summary /tmp/t &&
                        pbtrace export --ctf /tmp/ctf /tmp/t'""")
        self.assertIn(f"\n{output.split()[0]} events in ", output)
