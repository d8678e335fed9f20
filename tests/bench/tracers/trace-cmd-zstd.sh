# SPDX-License-Identifier: GPL-2.0
# trace-cmd record with its zstd compression.
. ./trace-cmd.sh
OPTIONS="--compression zstd"
