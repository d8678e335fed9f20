# SPDX-License-Identifier: GPL-2.0
# A counting probe: how many events each workload fires, to check every tracer's count against.
. ./floor-empty.sh
PROBE=count
count() { echo "$(cat "$OUT/fired") 0"; }
