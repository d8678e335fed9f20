# SPDX-License-Identifier: GPL-2.0
# The empty probe plus ktime_get_boot_fast_ns().
. ./floor-empty.sh
PROBE=clock
