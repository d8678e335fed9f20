# SPDX-License-Identifier: GPL-2.0
# Two pbtrace sessions on the same events. The cost is of both, for each event of one.
. ./pbtrace.sh
MODES=probe ONLY="sched syscall kmem mixed"
start() {
	cat >/tmp/second <<-END
		pbtrace record --ring -b ${BUF_KB}K -e $(echo $EVENTS | tr ' ' ,) -o /dev/null -- "\$@"
	END
	gated record $OUT/trace sh /tmp/second
}
