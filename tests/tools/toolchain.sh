# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Compilers that cannot be installed: a newer Debian's needs a newer C library,
# and a cross compiler conflicts with gcc-multilib. They go in ./toolchain.

# use_toolchain_libraries DIR...: make the programs there run on the toolchain's
# libraries. Unlike a chroot, this needs no privilege.
use_toolchain_libraries() {
	local libraries=$PWD/toolchain/usr/lib/x86_64-linux-gnu loader program

	loader=$(find "$PWD/toolchain" -type f -name ld-linux-x86-64.so.2)
	find "$@" -type f -executable -not -name '*.so*' | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --set-interpreter "$loader" "$program"
		patchelf --force-rpath --set-rpath "$libraries:${loader%/*}" "$program"
	done
}

# unpack_toolchain APT_STATE PACKAGE...
unpack_toolchain() {
	"$TOOLS/deps" toolchain
	apt_unpack_all "$1" toolchain "${@:2}"
	use_toolchain_libraries toolchain/usr/{bin,lib*/gcc*}
}

# unpack_sysroot APT_STATE DIR: the tool's libraries, for another architecture.
unpack_sysroot() {
	local link

	apt_unpack_all "$1" "$2" libc6-dev liburing-dev libtracefs-dev libtraceevent-dev \
		libdeflate-dev libdw-dev
	# One /lib, as on an installed system, and no link that leads out of DIR.
	cp -a "$2/lib" "$2/usr"
	rm -r "${2:?}/lib"
	ln -s usr/lib "$2/lib"
	find "$2/usr/lib" -type l -lname '/*' | while read -r link; do
		ln -sfn "$2$(readlink "$link")" "$link"
	done
}
