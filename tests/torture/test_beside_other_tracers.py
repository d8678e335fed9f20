# SPDX-License-Identifier: GPL-2.0
"""What BPF programs and ftrace's own kinds of event do to us. Needs one of Debian's kernels."""

from events_support import FIRE, MODULES, OUT, SESSION, TRACEFS
from harness import GuestTest


class OtherTracers(GuestTest):
    modules = MODULES

    def kept_and_lost(self, event: str, command: str) -> list[str]:
        """Of one run of the command while the event is hidden, and two while it is not."""
        return self.guest.check(f"""
            echo {event} >{SESSION}/set_event
            hide_event $(cat {TRACEFS}/events/{event}/id) {command}
            {command}; {command}
            cat {SESSION}/stats/events {SESSION}/stats/lost""").split()

    def test_what_bpf_hides_of_a_tracepoint_is_counted(self) -> None:
        self.assertEqual(self.kept_and_lost("test_events/test_tick", f"sh -c 'echo 50 >{FIRE}/ticks'"),
                         ["100", "50"])

    def test_what_bpf_hides_of_a_system_call_is_counted(self) -> None:
        self.assertEqual(self.kept_and_lost("syscalls/sys_exit_getsid", "syscall-storm 8 500"),
                         ["8000", "4000"])

    def test_synthetic_events_and_eprobes_are_refused(self) -> None:
        self.addCleanup(self.guest.run, f"echo >{TRACEFS}/dynamic_events")
        self.guest.check(f"""
            echo 's:made u64 delta' >>{TRACEFS}/dynamic_events
            echo 'e:mine/probed sched.sched_waking pid=$pid' >>{TRACEFS}/dynamic_events""")
        for event in "synthetic:made", "mine:probed":
            status, _, said = self.guest.run(f"pbtrace record {OUT} -e {event} -- true")
            self.assertNotEqual(status, 0)
            self.assertIn(f"gives {event} to ftrace alone", said)
