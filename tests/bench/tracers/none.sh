# SPDX-License-Identifier: GPL-2.0
# No tracer: the baseline, and the defaults that every other file here overrides.
# Each file is read by bash on the host and by busybox sh in the guest, both under set -e.

MODES="probe drain"   # probe: a big buffer, unread until stop. drain: write $OUT while tracing.
ONLY=                 # the workloads this tracer runs, if not all

# Host. Put files under $GUEST (scratch: $BUILD; kernel: $KDIR, $RELEASE; see ../rivals.sh).
build() { :; }
# Guest, once: load modules, start daemons.
setup() { :; }
# Guest. Trace $EVENTS (group:name ...) in $MODE with a $BUF_KB buffer; return once tracing.
start() { :; }
# Guest. Return once the trace, and nothing else, is complete in the directory $OUT.
stop() { :; }
# Host. Print "RECORDED LOST" for the trace in $OUT (see rival). LOST may count events or gaps.
count() { echo 0 0; }
