# SPDX-License-Identifier: GPL-2.0
"""The probes' inline clock is CLOCK_BOOTTIME."""
from harness import GuestTest, Machine

SESSION = "/sys/kernel/pbtrace/sessions/default"
RESULTS = "/sys/module/pbtrace_clock_test/parameters"


class Clock(GuestTest):
    machine = Machine(cpus=2)

    def compare_during(self, script: str) -> None:
        readings, error_ns, step_back_ns = map(int, self.guest.check(f"""
            echo 1 > {SESSION}/events/sched/sched_switch/enable
            insmod pbtrace_clock_test.ko
            more() {{
                until=$(($(cat {RESULTS}/readings) + 20000))
                while [ $(cat {RESULTS}/readings) -lt $until ]; do usleep 20000; done
            }}
            more; {script}; more
            cat {RESULTS}/readings {RESULTS}/worst_error_ns {RESULTS}/worst_step_back_ns
            rmmod pbtrace_clock_test
        """).split()[-3:])
        self.assertGreaterEqual(readings, 40000)
        self.assertLess(error_ns, 1000)
        self.assertEqual(step_back_ns, 0)

    def test_it_follows_the_fastest_slewing(self) -> None:
        self.compare_during("""
            adjtimex -q -f 32768000; more; adjtimex -q -f -32768000; more; adjtimex -q -f 0
            adjtimex -q -t 11000; more; adjtimex -q -t 9000; more; adjtimex -q -t 10000""")

    def test_setting_the_date_does_not_move_it(self) -> None:
        self.compare_during("date -s '2001-01-01 00:00'; more; date -s '2040-01-01 00:00'")

    def test_it_follows_a_change_of_clock_source(self) -> None:
        self.compare_during("""
            cd /sys/devices/system/clocksource/clocksource0; old=$(cat current_clocksource)
            for each in $(cat available_clocksource) $old; do
                echo $each > current_clocksource; more
            done; cd""")
