# SPDX-License-Identifier: GPL-2.0
"""Data sources are unloaded during tracing, many times over."""

import sources


class Unloading(sources.UnloadTest):
    def test_200_times(self) -> None:
        self.unload_while_tracing(200)
