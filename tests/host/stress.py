# SPDX-License-Identifier: GPL-2.0
"""What the tests of races share: the self-checking writers' counts, and the stress round."""

import re
from collections import Counter

from harness import KERNEL, GuestTest, Trace

WRITERS = "/sys/module/pbtrace_torture/parameters"
CONTEXTS = ("task", "softirq", "irq") + (() if "arm64" in KERNEL else ("nmi",))


def parse_counts(text: str) -> Counter[str]:
    """The NAME=VALUE words of a text, and the sum of the writers' contexts as `written`."""
    counts = Counter({name: int(value) for name, value in
                      (word.split("=") for word in text.split())})
    counts["written"] = sum(counts[context] for context in CONTEXTS)
    return counts


def assert_bundles_in_order(trace: Trace) -> None:
    """As protoc reads the file, time never runs backwards within a writer's bundle."""
    bundles = re.findall(r"^  1 \{\n(.*?)^  \}", trace.decode_raw(), re.MULTILINE | re.DOTALL)
    assert bundles, "no bundles"
    for bundle in bundles:
        times = [int(ns) for ns in re.findall(r"^    2 \{\n +1: (\d+)$", bundle, re.MULTILINE)]
        for earlier, later in zip(times, times[1:]):
            assert earlier <= later, f"time runs back from {earlier} to {later}"


class StressTest(GuestTest):
    modules = ()

    def run_round(self, seconds: int, buffer_kb: int) -> Counter[str]:
        counts = parse_counts(self.guest.check(f"stress-round {seconds} {buffer_kb}",
                                               timeout=seconds + 600))
        self.guest.assert_no_splat()
        self.assertEqual(counts["kept"] + counts["lost"], counts["written"], counts)
        self.assertEqual(counts["verified"], counts["kept"], counts)
        self.assertEqual(counts["told_lost"], counts["lost"], counts)
        for name in (*CONTEXTS, "verified", "deepest"):
            self.assertGreater(counts[name], 0, name)
        return counts
