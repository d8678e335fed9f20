# SPDX-License-Identifier: GPL-2.0
# For the Kbuild file of a module that is a pbtrace data source:
#
#   include @PREFIX@/share/pbtrace/source.mk

# Last, so that the C library's headers never stand in for the kernel's.
ccflags-y += -idirafter @PREFIX@/include

# Where DKMS and make install leave the exports, in the order that modprobe prefers.
KBUILD_EXTRA_SYMBOLS += $(firstword $(wildcard \
	/var/lib/dkms/pbtrace/@VERSION@/$(KERNELRELEASE)/*/module/Module.symvers \
	/lib/modules/$(KERNELRELEASE)/extra/pbtrace/Module.symvers))
