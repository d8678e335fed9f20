# SPDX-License-Identifier: GPL-2.0
# pbtrace, built from this checkout.
build() {
	"$TOOLS/build" "$KERNEL" "$PBTRACE_BUILD"
	cp "$PBTRACE_BUILD/pbtrace.ko" "$GUEST"
	install -D "$PBTRACE_BUILD/pbtrace" "$GUEST/usr/bin/pbtrace"
	for l in $(ldd "$GUEST/usr/bin/pbtrace" | grep -o '/[^ ]*'); do install -D "$l" "$GUEST$l"; done
}
setup() { insmod /pbtrace.ko; }
start() {
	local ring=''; if [ $MODE = probe ]; then ring=--ring; fi
	gated pbtrace record $ring -b ${BUF_KB}K -e $(echo $EVENTS | tr ' ' ,) -o $OUT/trace --
}
stop() { ungate; }
count() { python3 "$HERE/src/count.py" perfetto "$OUT/trace"; }
