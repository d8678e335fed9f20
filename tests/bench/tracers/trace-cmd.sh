# SPDX-License-Identifier: GPL-2.0
# trace-cmd record, uncompressed. Its probe is ftrace's, so only the drain is measured.
MODES=drain OPTIONS="--compression none"
ONLY="sched syscall kmem mixed"
build() { packages trace-cmd; ship usr/bin/trace-cmd; }
start() {
	gated trace-cmd record -q --no-filter -O norecord-cmd -b $BUF_KB $OPTIONS \
		$(printf -- '-e %s ' $EVENTS) -o $OUT/trace.dat
}
stop() { ungate; }
count() {
	rival usr/bin/trace-cmd report -N -R -i "$OUT/trace.dat" |
		awk '/EVENTS DROPPED/ {lost++} / \[000\]/ {n++} END {print n + 0, lost + 0}'
}
