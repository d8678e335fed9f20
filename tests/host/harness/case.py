# SPDX-License-Identifier: GPL-2.0
"""The base class of tests that need a guest."""

import unittest

from .guest import Guest, Machine
from .trace import Trace

# Booting takes seconds, so the tests of a module pass one guest along.
_shared: Guest | None = None


def _retire_guest() -> None:
    global _shared
    guest, _shared = _shared, None
    if guest:
        with guest:
            if guest.alive:
                guest.check("check-leaks")


def _guest_for(machine: Machine) -> Guest:
    global _shared
    if not (_shared and _shared.alive and _shared.machine == machine):
        _retire_guest()
        _shared = Guest(machine)
        unittest.addModuleCleanup(_retire_guest)
    return _shared


class GuestTest(unittest.TestCase):
    """Each test starts with `modules` freshly loaded and /out and /tmp empty.

    It fails if the kernel warns or a module will not unload, and the next test
    then gets a new guest. Other state, such as mounts and sysctls, is the
    test's own to undo.
    """

    machine = Machine()
    modules: tuple[str, ...] = ("pbtrace",)  # each a name and any parameters
    guest: Guest

    def setUp(self) -> None:
        self.guest = _guest_for(self.machine)
        self.addCleanup(self._clean_up)
        loads = ("insmod {}.ko {}".format(*module.partition(" ")[::2]) for module in self.modules)
        self.guest.check("\n".join(["rm -rf /out/* /tmp/*", *loads]))

    def trace(self, name: str = "trace.pftrace") -> Trace:
        """The trace that the guest wrote to /out/NAME."""
        return self.enterContext(Trace(self.guest.out / name))

    def _clean_up(self) -> None:
        if not self.guest.alive:
            return
        status, _, stderr = self.guest.run("clean-up")
        self.guest.assert_no_splat()
        if status:
            self.guest.close()
            self.fail(f"a module would not unload: {stderr}")
