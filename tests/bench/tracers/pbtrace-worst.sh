# SPDX-License-Identifier: GPL-2.0
# The dearest single event, changes of chunk included. The report reads it from the log.
. ./floor-empty.sh
PROBE=worst
. ./pbtrace.sh
build() { build_floor; build_pbtrace; }
start() { gated record $OUT/trace; start_floor; }
stop() {
	echo "WORST ${OUT##*/} $(cat /sys/module/floor/parameters/worst)"
	rmmod floor; ungate
}
