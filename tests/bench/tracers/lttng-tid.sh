# SPDX-License-Identifier: GPL-2.0
# LTTng with a thread id on every event, as ftrace, perf and Perfetto have.
. ./lttng.sh
CONTEXT=tid
