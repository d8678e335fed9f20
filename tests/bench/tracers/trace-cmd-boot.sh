# SPDX-License-Identifier: GPL-2.0
# trace-cmd record, uncompressed, with the boot clock.
. ./trace-cmd.sh
OPTIONS="--compression none -C boot"
