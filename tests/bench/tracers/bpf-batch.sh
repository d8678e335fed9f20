# SPDX-License-Identifier: GPL-2.0
# bpf.sh, staging records in a per-CPU array: how cheap hand-tuned BPF can get.
# An event nested inside another could corrupt the batch, so this is a bound, not a product.
. ./bpf.sh
DEFINES=-DBATCH
