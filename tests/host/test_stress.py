# SPDX-License-Identifier: GPL-2.0
"""Events that interrupt and preempt each other, while sessions come and go."""

import subprocess

from harness import TOOL
from stress import CONTEXTS, WRITERS, StressTest, assert_bundles_in_order, parse_counts

SESSION = "/sys/kernel/pbtrace/sessions/default"
FINISH = f"""
    echo 0 >{SESSION}/enable
    pbtrace drain -o /out/trace.pftrace
    echo kept=$(cat {SESSION}/stats/events) lost=$(cat {SESSION}/stats/lost)"""


class Stress(StressTest):
    def test_every_event_is_verified_or_counted_as_lost(self) -> None:
        """One short round of what `make torture` runs for half an hour."""
        self.run_round(seconds=3, buffer_kb=256)

    def test_nested_events_reach_every_reader_whole_and_in_order(self) -> None:
        counts = parse_counts(self.guest.check(f"""
            insmod pbtrace.ko
            insmod pbtrace_torture.ko pause_us=5000
            echo torture,power:cpu_frequency >{SESSION}/set_event
            echo 1 >{WRITERS}/writing
            until [ $(cat {SESSION}/stats/events) -gt 30000 ]; do usleep 10000; done
            echo 0 >{WRITERS}/writing
            cat {WRITERS}/counts
            {FINISH}
            check-torture </out/trace.pftrace"""))
        self.assertEqual(counts["verified"] + counts["lost"], counts["written"])
        self.assertGreaterEqual(counts["deepest"], 2 if "nmi" in CONTEXTS else 1)
        trace = self.trace()
        trace.assert_clean(*(["ftrace_cpu_has_data_loss", "ftrace_cpu_dropped_events_delta"]
                             if counts["lost"] else []))
        assert_bundles_in_order(trace)

        ctf = self.guest.out / "ctf"
        subprocess.run([TOOL, "export", "--ctf", ctf, trace.path], check=True, capture_output=True)
        lines = subprocess.run(["babeltrace2", "--clock-cycles", ctf], check=True,
                               capture_output=True, text=True).stdout.splitlines()
        self.assertEqual([int(line[1:line.index("]")]) for line in lines if "cpu_frequency" in line],
                         trace.column("select ts from ftrace_event where name = 'cpu_frequency' "
                                      "order by ts"))

    def test_preempted_probes_lose_and_tear_nothing(self) -> None:
        counts = parse_counts(self.guest.check(f"""
            insmod pbtrace.ko
            echo 16384 >{SESSION}/buffer_kb
            echo raw_syscalls:sys_enter >{SESSION}/set_event
            for turn in 1 2 3; do
                syscall-storm 32 1000 &
                pbtrace record -e raw_syscalls,sched -d 100ms -o - | check-torture >/dev/null
                wait $!
            done
            {FINISH}"""))
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual(counts["lost"], 0)
        self.assertEqual(trace.value("select count(*) from ftrace_event where name = 'sys_enter'"),
                         counts["kept"])
        self.assertEqual(trace.value("select count(*) from slice where name = 'sys_getsid'"),
                         3 * 32 * 1000)
