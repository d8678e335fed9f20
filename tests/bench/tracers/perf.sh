# SPDX-License-Identifier: GPL-2.0
# perf record, without the build-id, BPF and synthesized side records or the period field.
# Without --mmap-flush it never sleeps under raw_syscalls: each of its writes is a new event.
OPTIONS=
ONLY="sched syscall kmem mixed"
build() { packages linux-perf; ship usr/bin/perf; }
start() {
	gated perf record -q -a -c 1 --no-period -B -N --no-bpf-event --synth=no --mmap-flush 1M \
		-m ${BUF_KB}K $OPTIONS $(printf -- '-e %s ' $EVENTS) -o $OUT/perf.data --
}
stop() { ungate; }
count() {
	rival usr/bin/perf report -f --stats -i "$OUT/perf.data" |
		awk '$1 == "SAMPLE" && !n {n = $3} $1 == "LOST" {lost += $3} END {print n + 0, lost + 0}'
}
