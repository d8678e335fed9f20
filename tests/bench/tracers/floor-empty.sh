# SPDX-License-Identifier: GPL-2.0
# An empty probe on the same tracepoints: what any tracer pays before doing anything.
MODES=probe PROBE=empty
build() { build_floor; }
build_floor() {
	cp "$HERE/src/floor.c" "$BUILD"; echo 'obj-m := floor.o' >"$BUILD/Kbuild"
	make -s -C "$KDIR" M="$BUILD" modules >&2; cp "$BUILD/floor.ko" "$GUEST"
}
start() { start_floor; }
start_floor() {
	insmod /floor.ko probe=$PROBE events=$(echo $EVENTS | sed 's/[a-z0-9_]*://g; s/ /,/g')
}
stop() { cat /sys/module/floor/parameters/fired >$OUT/fired; rmmod floor; }
count() { echo -1 0; }   # -1: use the count from fired.sh
