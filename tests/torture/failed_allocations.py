# SPDX-License-Identifier: GPL-2.0
"""Allocations fail one at a time, on the debug kernel. Nothing warns, leaks or stays broken."""

from harness import GuestTest
from harness.guest import SPLAT
from stress import parse_counts

ROOT = "/sys/kernel/pbtrace"
SESSION = f"{ROOT}/sessions/default"


class FailedAllocations(GuestTest):
    modules = ("pbtrace", "pbtrace_example")

    def setUp(self) -> None:
        super().setUp()
        self.guest.check(f"""
            cd /sys/kernel/debug
            for kind in failslab fail_page_alloc; do echo N >$kind/ignore-gfp-wait; done
            for kind in failslab fail_page_alloc fail_usercopy; do echo 0 >$kind/verbose; done
            echo 0 >fail_page_alloc/min-order
            echo 256 >{SESSION}/buffer_kb""")

    def fail_each(self, action: str) -> None:
        # vmalloc() dumps the stack when it fails, which here is no fault.
        self.guest.check("dmesg -n 1")
        status, output, errors = self.guest.run(f"fail-each {action}", timeout=1200)
        log = self.guest.check("dmesg -c; dmesg -n 5")
        self.assertIsNone(SPLAT.search(log.replace("Call Trace:", "")), log[-8000:])
        self.assertRegex(self.guest.check("cat /proc/lockdep_stats"), r"debug_locks: +1")
        self.assertEqual(status, 0, errors)
        print("#", *action.split(), output.strip())
        self.assertGreater(parse_counts(output)["refusals"], 0)

    def fail_setting(self, file: str, text: str, undo: str = "") -> None:
        self.fail_each(f"write {SESSION}/{file} '{text}' {SESSION}/{file} '{undo}\n'")

    def keep_recording(self) -> None:
        self.guest.check(f"echo sched:sched_switch >{SESSION}/set_event")

    def test_a_reader_with_its_own_session(self) -> None:
        self.fail_each("read sched:sched_switch")

    def test_events_of_each_route_and_a_source(self) -> None:
        self.keep_recording()
        for event in ("timer:hrtimer_start", "printk:console", "syscalls:sys_enter_getsid", "example",
                      "block_requests", "sample", "blocked", "stacks"):
            self.fail_setting("set_event", event, f"!{event}")

    def test_filters(self) -> None:
        self.keep_recording()
        self.fail_setting("events/sched/sched_waking/filter", "pid > 1", "0")
        self.fail_setting("pids", "1")
        self.fail_setting("cpus", "0")
        self.fail_setting("cgroup", "/")

    def test_a_new_session(self) -> None:
        self.fail_each(f"write {ROOT}/new_session new {ROOT}/delete_session new")

    def test_loading(self) -> None:
        self.guest.check("rmmod pbtrace_example")
        self.fail_each("insmod pbtrace_example.ko pbtrace_example ''")
        self.guest.check("rmmod pbtrace")
        self.fail_each("insmod pbtrace.ko pbtrace pdep=bad")
