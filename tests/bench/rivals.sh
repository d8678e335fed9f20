# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the hooks in tracers/: other tracers' current releases, which come from a
# newer Debian and so run on that suite's own C library.

ROOT=$BENCH_CACHE/$SUITE/root
LIB=$ROOT/usr/lib/x86_64-linux-gnu

fetch_rival() {
	apt_init "$PWD/apt" amd64 "$SUITE"
	"$1" "$PWD/apt" "$ROOT" "${@:2}"
	rm -r apt
}

# packages PACKAGE...: unpack them under $ROOT, with their dependencies.
packages() { cached "$BENCH_CACHE/$SUITE/fetched/$1" fetch_rival apt_unpack_all "$@"; }

# bare_package PACKAGE: unpack it alone under $ROOT.
bare_package() { cached "$BENCH_CACHE/$SUITE/fetched/$1" fetch_rival apt_unpack "$1"; }

# rival PROGRAM ARG...: run an unpacked program on the host, to read a trace file.
rival() { "$LIB/ld-linux-x86-64.so.2" --library-path "$LIB" "$ROOT/$1" "${@:2}"; }

# ship PROGRAM...: copy unpacked programs and their libraries into the guest.
ship() {
	local loader=$LIB/ld-linux-x86-64.so.2 program library

	for program; do
		install -D "$ROOT/$program" "$GUEST/$program"
		"$loader" --library-path "$LIB:$ROOT/usr/lib/perfetto" --list "$ROOT/$program" |
			grep -o "${ROOT}[^ ]*" |
			while read -r library; do
				install -D "$library" "$GUEST${library#"$ROOT"}"
			done
	done
	install -D "$loader" "$GUEST/lib64/ld-linux-x86-64.so.2"
}
