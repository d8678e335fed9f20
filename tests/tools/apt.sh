# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks Debian packages without installing them: no package script runs, and
# apt's state is private, so the host's packages and kernel are left alone.

# apt_in STATE PROGRAM ARG...: run apt-get or apt-cache on the state in STATE.
apt_in() {
	local state=$1 arch

	arch=$(cat "$state/arch")
	"$2" -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" \
		-o Dir::Cache="$state" -o Dir::Etc::SourceList="$state/sources.list" \
		-o Dir::Etc::SourceParts=- -o APT::Sandbox::User="$(id -un)" \
		-o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:3}"
}

# apt_init STATE ARCH SUITE...: index the suites, on the host's own mirrors.
apt_init() {
	local state=$1 arch=$2 suite release uri
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	mkdir -p "$state"/{lists,archives}/partial
	touch "$state/status"
	echo "$arch" >"$state/arch"
	for suite in "${@:3}"; do
		release=bookworm
		[[ $suite != *-security ]] || release=bookworm-security
		# shellcheck disable=SC2016 # apt expands the format
		uri=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
			"Release: $release" 'Component: main' 'Identifier: Packages' |
			awk 'uri !~ /debian/ { uri = $0 } END { print uri }')
		[ -n "$uri" ] || die "apt's sources have no Debian $release mirror"
		echo "deb [signed-by=$keyring] $uri $suite main"
	done >"$state/sources.list"
	apt_in "$state" apt-get -qq update --error-on=any
}

# apt_depends STATE PACKAGE PATTERN: its direct dependencies that match PATTERN.
apt_depends() {
	apt_in "$1" apt-cache depends "$2" |
		awk -v pattern="$3" '$1 ~ /Depends:/ && $2 ~ pattern { print $2 }'
}

# apt_unpack STATE ROOT PACKAGE...: extract exactly these packages under ROOT.
apt_unpack() {
	local state=$1 root=$2 debs deb

	debs=$(mktemp -d "$state/debs.XXXXXX")
	mkdir -p "$root"
	(cd "$debs" && apt_in "$state" apt-get -qq download "${@:3}")
	for deb in "$debs"/*.deb; do
		dpkg-deb -x "$deb" "$root"
	done
	rm -r "$debs"
}

# apt_unpack_all STATE ROOT PACKAGE...: the same, with all that they depend on.
apt_unpack_all() {
	local plan packages

	plan=$(apt_in "$1" apt-get -s --no-install-recommends install "${@:3}")
	mapfile -t packages < <(awk '/^Inst / { print $2 }' <<<"$plan")
	apt_unpack "$1" "$2" "${packages[@]}"
}
