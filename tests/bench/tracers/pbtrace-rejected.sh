# SPDX-License-Identifier: GPL-2.0
# pbtrace with a pid filter that rejects every event. No filter applies to sched_switch.
. ./pbtrace.sh
MODES=probe ONLY="syscall kmem" OPTIONS="-p 2"
count() { echo -1 0; }   # -1: use the count from fired.sh
