# SPDX-License-Identifier: GPL-2.0
"""spin checks every interleaving of tests/model/ring.pml."""

import re
import subprocess
import tempfile
import unittest

from harness import TOP

MODEL = TOP / "tests/model/ring.pml"


def verify(*options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for command in (["spin", *options, "-a", MODEL],
                        ["gcc", "-w", "-DSAFETY", "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return subprocess.run(["./pan", "-w20"], cwd=folder, capture_output=True, text=True).stdout


class RingModel(unittest.TestCase):
    def test_no_chunk_is_torn_and_every_event_is_counted(self) -> None:
        report = verify()
        self.assertIn("errors: 0", report)
        self.assertNotRegex(report, "depth too small|Search not completed")
        self.assertEqual(len(re.findall(r"\(0 of \d+ states\)", report)), 3, report)

    def test_each_ordering_is_needed(self) -> None:
        orderings = set(re.findall(r"BREAK_[A-Z]+", MODEL.read_text()))
        self.assertEqual(len(orderings), 5)
        for name in orderings:
            with self.subTest(name):
                self.assertIn("assertion violated", verify(f"-D{name}"))
