# SPDX-License-Identifier: GPL-2.0
# A minimal BPF ring buffer recorder: BTF-typed raw tracepoints, no wake-ups, libbpf's consumer.
ONLY="sched syscall" DEFINES=''
build() {
	clang -O2 -g -Wall -target bpf -mcpu=v3 $DEFINES -I/usr/include/x86_64-linux-gnu \
		-c "$HERE/src/ring.bpf.c" -o "$GUEST/ring.bpf.o"
	gcc -O2 -Wall -static -o "$GUEST/bin/ring" "$HERE/src/ring.c" -lbpf -lelf -lz
}
start() {
	ring $MODE $BUF_KB $OUT/trace $(echo $EVENTS | sed 's/[a-z_]*://g') >/run/ready &
	READER=$!; read -r _ </run/ready
}
stop() { kill $READER; wait $READER; }
count() { python3 "$HERE/src/count.py" bpf "$OUT/trace"; }
