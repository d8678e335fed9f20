# SPDX-License-Identifier: GPL-2.0
"""CPUs come and go, and the machine sleeps, in mid-trace."""

from harness import KERNEL, GuestTest, Machine
from stress import assert_bundles_in_order

ONLINE = "/sys/devices/system/cpu/cpu1/online"


class Hotplug(GuestTest):
    machine = Machine(append="maxcpus=1")
    toggles = 10

    def test_a_late_cpu_is_traced_to_its_last_event(self) -> None:
        self.guest.check(f"""
            pbtrace record -e sched,syscalls:sys_enter_sync -o /out/trace.pftrace -- sh -ec '
                for load in 1 2 3; do (while :; do usleep 1000; done) & loads="$loads $!"; done
                for turn in $(seq {self.toggles}); do
                    echo 1 >{ONLINE}
                    taskset 2 pbtrace mark turn
                    echo 0 >{ONLINE}
                done
                kill $loads
                echo 1 >{ONLINE}
                taskset 2 sh -c "sync; pbtrace mark last"
                echo 0 >{ONLINE}'""", timeout=60 + 10 * self.toggles)
        trace = self.trace()
        trace.assert_clean()
        assert_bundles_in_order(trace)
        self.assertEqual(dict(trace.query("""
            select name, count(*) from slice where name in ('turn', 'last') group by name""")),
            {"turn": self.toggles, "last": 1})
        self.assertEqual(trace.column("select cpu from ftrace_event where name = 'sys_enter_sync'"),
                         [1])
        self.assertGreater(trace.value("select count(*) from sched where cpu = 1"), self.toggles)
        self.assertEqual(trace.value("""
            select tid from sched join thread using (utid) where cpu = 1
            order by ts desc limit 1"""), 0, "nothing runs on a CPU that is down")


# QEMU's arm64 machine cannot suspend.
if "arm64" not in KERNEL:
    class Suspend(GuestTest):
        def test_the_gap_is_the_time_asleep(self) -> None:
            uptimes = self.guest.check("""
                pbtrace record -e sched,power,timer,irq -o /tmp/trace.pftrace -- sh -ec '
                    mark() { cut -d" " -f1 /proc/uptime; pbtrace mark $1; cut -d" " -f1 /proc/uptime; }
                    mark before; rtc-suspend 5; mark after' >/tmp/uptimes
                cp /tmp/trace.pftrace /out; cat /tmp/uptimes""").split()
            trace = self.trace()
            trace.assert_clean()
            assert_bundles_in_order(trace)
            for mark, earliest, latest in (("before", *uptimes[:2]), ("after", *uptimes[2:])):
                seconds = trace.value(f"select ts from slice where name = '{mark}'") / 1e9
                self.assertTrue(float(earliest) <= seconds <= float(latest) + 0.01, uptimes)
            # The alarm is set before the suspend begins, and the clock counts whole seconds.
            self.assertGreater(float(uptimes[2]) - float(uptimes[1]), 3)
            self.assertEqual(trace.value("select count(*) from sched where dur < -1"), 0)
