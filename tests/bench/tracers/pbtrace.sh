# SPDX-License-Identifier: GPL-2.0
# pbtrace, built from this checkout.
build() { build_pbtrace; }
build_pbtrace() {
	"$TOOLS/build" "$KERNEL" "$PBTRACE_BUILD"
	cp "$PBTRACE_BUILD/pbtrace.ko" "$GUEST"
	install -D "$PBTRACE_BUILD/pbtrace" "$GUEST/usr/bin/pbtrace"
	for l in $(ldd "$GUEST/usr/bin/pbtrace" | grep -o '/[^ ]*'); do install -D "$l" "$GUEST$l"; done
}
setup() { insmod /pbtrace.ko; }
OPTIONS=
# record FILE [ARG]...: the session for this run.
record() {
	local ring='' file=$1; shift
	if [ $MODE = probe ]; then ring=--ring; fi
	pbtrace record $ring -b ${BUF_KB}K -e $(echo $EVENTS | tr ' ' ,) $OPTIONS -o $file -- "$@"
}
start() { gated record $OUT/trace; }
stop() { ungate; }
count() { python3 "$HERE/src/count.py" perfetto "$OUT/trace"; }
