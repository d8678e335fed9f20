# SPDX-License-Identifier: GPL-2.0
"""The stress, round after round for TORTURE_MINUTES."""

import itertools
import os
import time
from collections import Counter

from harness import KERNEL
from stress import StressTest

ROUND_SECONDS = 90
# The smallest buffer loses events often, and has the smallest chunks.
BUFFERS_KB = (8192, 256, 4096, 1024)


class Stress(StressTest):
    def test_lockdep_s_events_do_not_recurse_through_a_filter(self) -> None:
        said = self.guest.check("""
            insmod pbtrace.ko
            pbtrace record -e lock --cgroup / -b 256K -o /dev/null -- true 2>&1""")
        self.assertRegex(said, r"\d+ events")

    def test_rounds(self) -> None:
        start = time.monotonic()
        end = start + 60 * float(os.environ["TORTURE_MINUTES"])
        total: Counter[str] = Counter()
        if KERNEL == "kcsan":
            self.guest.check("echo on >/sys/kernel/debug/kcsan")
        for buffer_kb in itertools.cycle(BUFFERS_KB):
            counts = self.run_round(min(ROUND_SECONDS, int(end - time.monotonic()) + 1), buffer_kb)
            deepest = max(total["deepest"], counts["deepest"])
            total.update(counts, rounds=1)
            total["deepest"] = deepest
            print(f"# after {time.monotonic() - start:.0f} s:",
                  *(f"{name}={count}" for name, count in total.items()), flush=True)
            if time.monotonic() >= end:
                break
