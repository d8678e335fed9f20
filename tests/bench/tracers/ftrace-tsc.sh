# SPDX-License-Identifier: GPL-2.0
# ftrace.sh with the raw TSC, its cheapest clock.
. ./ftrace.sh
CLOCK=x86-tsc
