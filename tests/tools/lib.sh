# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers that every script here shares.

TOOLS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
TOP=${TOOLS%/tests/tools}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/pbtrace
PATH=$PATH:/usr/sbin:/sbin

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }

# Prints the calling script's opening comment.
usage() {
	sed -n '3,/^[^#]/s/^# \?//p' "$0" >&2
	exit 2
}

# A make started from here is a build of its own, not a child of the caller's.
forget_make() { unset MAKEFLAGS MAKELEVEL MFLAGS MAKEOVERRIDES; }

# cached DIR COMMAND...: unless DIR is complete, empty it and run COMMAND there.
# A concurrent caller waits for the first, and an interrupted run starts again.
# DIR is filled in place because kernel headers record their absolute path.
cached() {
	local dir=$1

	[ ! -e "$dir/.complete" ] || return 0
	mkdir -p "${dir%/*}"
	(
		flock 9
		[ ! -e "$dir/.complete" ] || exit 0
		say "preparing $dir"
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		"${@:2}" >&2
		touch "$dir/.complete"
	) 9>"$dir.lock"
}
