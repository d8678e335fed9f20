# SPDX-License-Identifier: GPL-2.0
# Perfetto's traced_probes: compact_sched, write_into_file, woken by the buffer's fill level.
ONLY="sched syscall kmem mixed"
build() { packages perfetto; ship usr/bin/perfetto usr/sbin/traced{,_probes}; }
setup() {
	echo 0 >$T/options/record-cmd   # a comm cache that Perfetto never reads
	mkdir /run/perfetto; traced --background; traced_probes --background
	until perfetto --query 2>/dev/null | grep -q linux.ftrace; do usleep 10000; done
}
start() {
	local drain="drain_period_ms: 250 drain_buffer_percent: 25" period=100
	if [ $MODE = probe ]; then drain="drain_period_ms: 60000" period=60000; fi
	cat >/tmp/config <<-END
		buffers { size_kb: $BUF_KB }
		data_sources { config { name: "linux.ftrace" ftrace_config {
			$(printf 'ftrace_events: "%s" ' $(echo $EVENTS | tr : /))
			compact_sched { enabled: true } denser_generic_event_encoding: true
			buffer_size_kb: $BUF_KB $drain
		} } }
		write_into_file: true file_write_period_ms: $period flush_timeout_ms: 30000
	END
	perfetto --txt -c /tmp/config -o $OUT/trace --notify-fd 3 3>/run/ready &
	READER=$!; cat /run/ready >/dev/null
}
stop() { kill $READER; wait $READER; }
count() { python3 "$HERE/src/count.py" perfetto "$OUT/trace"; }
