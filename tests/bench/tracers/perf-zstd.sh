# SPDX-License-Identifier: GPL-2.0
# perf record with its zstd compression.
. ./perf.sh
MODES=drain OPTIONS=-z
