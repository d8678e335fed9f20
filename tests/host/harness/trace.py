# SPDX-License-Identifier: GPL-2.0
"""A trace file as independent readers see it: Perfetto's processor and protoc."""

import json
import subprocess
from collections import namedtuple
from pathlib import Path
from typing import Any

from .paths import TOOLS


class TraceError(AssertionError):
    """A reader rejected the trace or a query."""


class Trace:
    """Loads the file into Perfetto at the first query, and keeps it until close()."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._processor: subprocess.Popen[str] | None = None

    def __enter__(self) -> "Trace":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def query(self, sql: str) -> list[Any]:
        """The rows, as named tuples of int, float, str, bytes and None."""
        if not self._processor:
            self._processor = subprocess.Popen(
                [TOOLS / "tp-query", "--serve", self.path], encoding="utf-8",
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            self._reply()
        print(json.dumps(sql), file=self._processor.stdin, flush=True)
        reply = self._reply()
        if "error" in reply:
            raise TraceError(reply["error"])
        row = namedtuple("Row", reply["columns"], rename=True)
        return [row(*(bytes.fromhex(cell["hex"]) if isinstance(cell, dict) else cell
                      for cell in cells)) for cells in reply["rows"]]

    def column(self, sql: str) -> list[Any]:
        """The values of a query with one column."""
        return [value for value, in self.query(sql)]

    def value(self, sql: str) -> Any:
        """The value of a query with one row and one column."""
        values = self.column(sql)
        if len(values) != 1:
            raise TraceError(f"{len(values)} rows, not 1, from: {sql}")
        return values[0]

    def problems(self) -> dict[str, int]:
        """Perfetto's non-zero error and data-loss statistics, summed over CPUs."""
        return dict(self.query("""
            select name, sum(value) from stats
            where value != 0 and severity in ('error', 'data_loss') group by name"""))

    def assert_clean(self, *expected: str) -> None:
        """Fails on any of problems() but those named."""
        found = {name: count for name, count in self.problems().items() if name not in expected}
        if found:
            raise TraceError(f"Perfetto reports problems in {self.path.name}: {found}")

    def decode_raw(self) -> str:
        """The text of `protoc --decode_raw`. Fails unless every packet is a message."""
        with open(self.path, "rb") as file:
            protoc = subprocess.run(["protoc", "--decode_raw"], stdin=file,
                                    capture_output=True, text=True)
        if protoc.returncode:
            raise TraceError(f"protoc rejects {self.path.name}: {protoc.stderr}")
        # protoc succeeds on a torn packet, and prints it as a string.
        for line in protoc.stdout.splitlines():
            if not line.startswith(" ") and line not in ("1 {", "}", '1: ""'):
                raise TraceError(f"not a packet, in {self.path.name}: {line[:200]}")
        return protoc.stdout

    def close(self) -> None:
        if self._processor:
            self._processor.kill()
            self._processor.communicate()
            self._processor = None

    def _reply(self) -> dict[str, Any]:
        if line := self._processor.stdout.readline():
            return json.loads(line)
        reason = self._processor.stderr.read()
        self.close()
        raise TraceError(reason)
