# SPDX-License-Identifier: GPL-2.0
# ftrace.sh with the boot clock.
. ./ftrace.sh
CLOCK=boot
