# SPDX-License-Identifier: GPL-2.0
"""Unloading the module while it is in use, and kernels that forbid loading or tracing."""

from harness import GuestTest, Machine

SESSION = "/sys/kernel/pbtrace/sessions/default"


class Unloading(GuestTest):
    def test_a_sysfs_session_is_torn_down(self) -> None:
        self.guest.check(f"""
            echo sched,raw_syscalls,printk:console >{SESSION}/set_event
            dd if=/dev/zero of=/dev/null bs=1 &
            rmmod pbtrace
            test ! -e /sys/kernel/pbtrace -a ! -e /dev/pbtrace""")

    def test_it_is_refused_while_a_recorder_runs(self) -> None:
        self.guest.check("pbtrace record -o /out/trace.pftrace -- sh -c '! rmmod pbtrace'")
        self.guest.check("rmmod pbtrace")
        trace = self.trace()
        trace.assert_clean()
        self.assertGreater(trace.value("select count(*) from sched"), 0)


class Refusal(GuestTest):
    def assert_refused(self, *words: str) -> None:
        status, _, error = self.guest.run("pbtrace record -d 1s -o /out/trace.pftrace")
        self.assertEqual((status, error.count("\n")), (1, 1), error)
        for word in words:
            self.assertIn(word, error)
        self.assertEqual(list(self.guest.out.iterdir()), [])


class SignaturesEnforced(Refusal):
    machine = Machine(append="module.sig_enforce=1")
    modules = ()

    def test_the_error_names_signing_and_the_step_to_take(self) -> None:
        self.assertIn("ey was rejected", self.guest.run("insmod pbtrace.ko").stderr)
        self.assert_refused("signed", "mokutil --import")


class LockedDown(Refusal):
    """A signed module is stood in for by one that was loaded before the lockdown."""

    machine = Machine(append="lockdown=none")  # a guest of its own: there is no way back

    def test_the_module_traces_under_integrity_but_not_confidentiality(self) -> None:
        self.guest.check("""
            mount -t securityfs none /sys/kernel/security
            echo integrity >/sys/kernel/security/lockdown
            pbtrace record -o /tmp/trace.pftrace -- true
            echo confidentiality >/sys/kernel/security/lockdown""")
        self.assert_refused("lockdown", "confidentiality")
        for attempt in (": </dev/pbtrace", f"echo 1 >{SESSION}/events/sched/enable",
                        f"echo sched >{SESSION}/set_event"):
            self.assertIn("not permitted", self.guest.run(attempt).stderr)
        self.assertIn("lockdown", self.guest.check(f"cat {SESSION}/error"))
        self.assertEqual(self.guest.check(f"cat {SESSION}/stats/events"), "0\n")
