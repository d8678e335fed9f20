# SPDX-License-Identifier: GPL-2.0
# ftrace at its leanest: no pid filter, no comm cache, 64 KiB sub-buffers where the kernel has
# them, and raw pages spliced straight to the file (which therefore holds no metadata).
CLOCK=local
build() { gcc -O2 -Wall -static -o "$GUEST/bin/splice" "$HERE/src/splice.c"; }
setup() {
	echo 0 >$T/tracing_on; echo $CLOCK >$T/trace_clock; echo 0 >$T/options/record-cmd
	echo 25 >$T/buffer_percent
	SUBBUF_KB=4
	if [ -e $T/buffer_subbuf_size_kb ]; then SUBBUF_KB=64; echo 64 >$T/buffer_subbuf_size_kb; fi
}
start() {
	echo $BUF_KB >$T/buffer_size_kb; echo $EVENTS >$T/set_event
	splice $MODE $((SUBBUF_KB * 1024)) $T/per_cpu/cpu0/trace_pipe_raw $OUT/raw.$SUBBUF_KB >/run/ready &
	READER=$!; read -r _ </run/ready
	echo 1 >$T/tracing_on
}
stop() { echo 0 >$T/tracing_on; kill $READER; wait $READER; echo >$T/set_event; }
count() { python3 "$HERE/src/count.py" ftrace "$OUT"/raw.*; }
