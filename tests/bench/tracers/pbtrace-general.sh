# SPDX-License-Identifier: GPL-2.0
# pbtrace with every event on the general route.
. ./pbtrace.sh
ONLY="sched syscall kmem mixed"
setup() { insmod /pbtrace.ko compiled=0; }
