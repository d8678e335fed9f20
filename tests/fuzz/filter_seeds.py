# SPDX-License-Identifier: GPL-2.0
"""Writes filters that use every field and operator into the folder that is named."""

import sys
from pathlib import Path

SEEDS = ['bytes > 4096 && comm ~ "db*"', "!(ret < 0 || tiny >= -3) && port & 0x10",
         "dev == 8:1 || full != 'full' || pointed ~ '!a*'", "((name == eth0)) && CPU <= 3",
         "common_pid != 1 && array == 0", "||".join(["ret>0"] * 128)]

for number, seed in enumerate(SEEDS):
    (Path(sys.argv[1]) / f"seed{number}").write_text(seed)
