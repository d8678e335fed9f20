# SPDX-License-Identifier: GPL-2.0
"""Which kernel is under test and where things are, as tests/run passes it on."""

import os
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
TOOLS = TOP / "tests/tools"

KERNEL = os.environ.get("PBTRACE_KERNEL", "6.12")
_BUILD_ROOT = Path(os.environ.get("PBTRACE_BUILD", TOP / "build")).resolve()

BUILD = _BUILD_ROOT / KERNEL
# The guest may be of another architecture, so the host has a build of its own.
NATIVE_BUILD = _BUILD_ROOT / "native"
TOOL = NATIVE_BUILD / "pbtrace"
