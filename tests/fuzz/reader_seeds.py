# SPDX-License-Identifier: GPL-2.0
"""reader_seeds.py DIR: small traces of every shape that the tests know."""
import sys
from pathlib import Path

from read_support import traces

SEEDS = {
    "fields": traces.every_field_kind(),
    "names": traces.odd_names(),
    "loss": traces.with_gaps(),
    "operations": traces.operations(),
    "samples": traces.samples(),
    "sources": traces.sources(),
    "sched": traces.busy_machine(seed=1, steps=60),
    "compressed": traces.compress(traces.every_field_kind()),
}
for name, packets in SEEDS.items():
    # The target picks its command by the size of the input.
    for extra in range(8):
        Path(sys.argv[1], f"{name}-{extra}").write_bytes(b"".join(packets) + traces.filler(extra))
