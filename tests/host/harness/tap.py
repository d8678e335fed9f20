# SPDX-License-Identifier: GPL-2.0
"""python3 -m harness.tap MODULE [GLOB]: run a module's tests, reporting in TAP."""

import shutil
import sys
import unittest

from .paths import BUILD


class TapResult(unittest.TestResult):
    """One line per test, however many of its subtests and clean-ups fail."""

    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self._running = False

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self._running = True

    def stopTest(self, test: unittest.TestCase) -> None:
        self._running = False
        self._report(test)

    def addError(self, test: unittest.TestCase, err: tuple) -> None:
        super().addError(test, err)
        if not self._running:  # it came from a class's or a module's fixture
            self._report(test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, f"skipped: {reason}")
        if not self._running:
            self._report(test)

    def _report(self, test: unittest.TestCase) -> None:
        name = test.id().partition(".")[2] if isinstance(test, unittest.TestCase) else test.id()
        lists = (self.errors, self.failures, self.skipped, self.expectedFailures)
        problems = [f"{case}\n{text}" for entries in lists for case, text in entries]
        problems += [f"{case}\nunexpected success" for case in self.unexpectedSuccesses]
        for entries in (*lists, self.unexpectedSuccesses):
            entries.clear()
        guest = getattr(test, "guest", None)
        if problems and guest and guest.out.is_dir() and any(guest.out.iterdir()):
            kept = BUILD / "failed" / test.id()
            shutil.rmtree(kept, ignore_errors=True)
            kept.parent.mkdir(exist_ok=True)
            shutil.copytree(guest.out, kept, symlinks=True)
            problems.append(f"its /out is kept in {kept}")
        for line in "\n".join(problems).splitlines():
            print("#", line)
        self.count += 1
        print("not ok" if problems else "ok", self.count, name, flush=True)


def main(module: str, glob: str = "*") -> None:
    sys.stdout.reconfigure(errors="backslashreplace")
    loader = unittest.TestLoader()
    loader.testNamePatterns = [glob]
    result = TapResult()
    loader.loadTestsFromName(module).run(result)
    print(f"1..{result.count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
