# SPDX-License-Identifier: GPL-2.0
# LTTng with its default splice output and no context fields, so events carry no pid.
# It has no raw_syscalls; its own syscall tracing, which decodes arguments, stands in.
CONTEXT=
# The kmem probe needs a private kernel header, so a plain DKMS build leaves it out. That
# header goes into a copy of the kernel's, where no other build can come to depend on it.
build_modules() {
	local source=linux-source-${KERNEL%-rt}
	apt_init "$PWD/apt" amd64 bookworm bookworm-security; apt_unpack "$PWD/apt" source "$source"
	cp -a "${KDIR%/*}" src; ln -s "${KDIR%/src/*}/lib" lib
	cp -r "$ROOT"/usr/src/lttng-modules-* lttng
	sed -i "s|${KDIR%/*}|$PWD/src|" "src/${KDIR##*/}/Makefile"
	tar -xf "source/usr/src/$source.tar.xz" -C src/linux-headers-*-common* \
		--strip-components=1 --occurrence "$source/mm/slab.h"
	rm -r apt source
	(cd lttng && make -s -j"$JOBS" KERNELDIR="$OLDPWD/src/${KDIR##*/}" modules)
}
ONLY="sched syscall kmem mixed"
build() {
	local built=$BENCH_CACHE/$SUITE/lttng-modules-$RELEASE mods=$GUEST/lib/modules/$RELEASE/lttng
	packages lttng-tools babeltrace2; bare_package lttng-modules-dkms
	cached "$built" build_modules
	mkdir "$mods"; find "$built/lttng" -name '*.ko' -exec cp -t "$mods" {} +
	strip -g "$mods"/*.ko
	ship usr/bin/lttng{,-sessiond} usr/lib/x86_64-linux-gnu/lttng/libexec/lttng-consumerd
	install -D {"$ROOT","$GUEST"}/usr/share/xml/lttng/session.xsd
	depmod -b "$GUEST" "$RELEASE"
}
setup() { lttng-sessiond -d --kmod-probes=sched,irq,timer,workqueue,kmem,signal; }
start() {
	local names
	names=$(echo $EVENTS | sed -E 's/raw_syscalls:[a-z_]+//g; s/irq:soft/irq_soft/g
		s/timer:hr/timer_hr/g; s/kmem:(kmalloc|kfree|mm_)/kmem_\1/g; s/[a-z_]+://g')
	if [ $MODE = probe ]; then lttng -q create s --snapshot -o $OUT; else lttng -q create s -o $OUT; fi
	lttng -q enable-channel -k c --num-subbuf 8 --subbuf-size $((BUF_KB / 8))k
	[ -z "$CONTEXT" ] || lttng -q add-context -k -c c -t $CONTEXT
	set -- $names
	[ $# = 0 ] || lttng -q enable-event -k -c c "$(echo "$*" | tr ' ' ,)"
	case $EVENTS in *raw_syscalls*) lttng -q enable-event -k -c c --syscall --all ;; esac
	lttng -q start
}
stop() {
	if [ $MODE = probe ]; then lttng -q stop; lttng -q snapshot record; fi
	lttng -q destroy
}
count() {
	BABELTRACE_PLUGIN_PATH=$LIB/babeltrace2/plugins LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS=1 \
		rival usr/bin/babeltrace2 --omit-system-plugin-path "$OUT" -c sink.utils.counter -p step=+0 |
		awk '/ Event message/ {n = $1} / Discarded/ {lost += $1} END {print n + 0, lost + 0}'
}
