/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the header of the kernel. See ../filter_shim.h. */
