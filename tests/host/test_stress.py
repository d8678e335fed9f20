# SPDX-License-Identifier: GPL-2.0
"""One short round of the stress that `make torture` runs for half an hour."""

from stress import StressTest


class Stress(StressTest):
    def test_every_event_is_verified_or_counted_as_lost(self) -> None:
        self.run_round(seconds=3, buffer_kb=256)
