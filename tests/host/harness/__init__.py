# SPDX-License-Identifier: GPL-2.0
"""What the host-side tests use to drive a guest and to read its traces."""

from .case import GuestTest
from .guest import Guest, GuestError, Machine, Result
from .paths import BUILD, KERNEL, TOOL, TOOLS, TOP
from .trace import Trace, TraceError

__all__ = ["BUILD", "KERNEL", "TOOL", "TOOLS", "TOP", "Guest", "GuestError",
           "GuestTest", "Machine", "Result", "Trace", "TraceError"]
