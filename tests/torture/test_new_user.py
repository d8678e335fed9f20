# SPDX-License-Identifier: GPL-2.0
"""A new user's path through a real Debian 12 system. Needs root and Debian's mirrors."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import TOOLS, TOP, Trace

RECORD = """
    test ! -e /sys/module/pbtrace
    test "$(systemctl is-enabled pbtrace-flight)" = disabled
    pbtrace record -o /guest/trace.pftrace -- ls /
    setpriv --reuid=nobody pbtrace summary - </guest/trace.pftrace
    modprobe pbtrace_example
    pbtrace list --names | grep -x example
"""
FLY = """
    await() { until eval "$1"; do sleep 0.2; done; }
    mkdir /run/systemd/system/pbtrace-flight.service.d
    cat >/run/systemd/system/pbtrace-flight.service.d/override.conf <<-'END'
	[Service]
	Environment="PBTRACE_OPTIONS=--buffer 8M --blocked --trigger 'wakeup > 20s'"
	END
    systemctl daemon-reload
    systemctl start pbtrace-flight
    await 'pbtrace status | grep -q "wakeup > 20s" && ! pbtrace status | grep -q "enabled *0"'
    systemctl reload pbtrace-flight
    await 'test -e /var/lib/pbtrace/current/flight.0001.pftrace'
    systemctl restart pbtrace-flight
    cp /var/lib/pbtrace/previous/flight.0001.pftrace /var/lib/pbtrace/previous/flight.pftrace /guest
"""
BUILD_DRIVER = """
    rm -rf driver; mkdir driver
    cp {source}/kmod/example/pbtrace_example.c driver/driver.c
    printf '%s\\n' 'obj-m += driver.o' 'include {prefix}/share/pbtrace/source.mk' >driver/Kbuild
    make -C /lib/modules/{release}/build M=$PWD/driver
"""


class DebianTest(unittest.TestCase):
    kind: str  # of root, as debian-root names it

    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.root = self.work / "root"
        self.check(TOOLS / "debian-root", self.kind, self.root)

    def check(self, *command: str | Path) -> str:
        done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout[-8000:]}")
        return done.stdout

    def chroot(self, script: str) -> str:
        return self.check(TOOLS / "debian-root", "run", self.root, script)

    def clone(self) -> None:
        """The last commit."""
        self.check("git", "clone", f"file://{TOP}", self.root / "root/pbtrace")


class FirstCommands(DebianTest):
    kind = "minimal"

    def test_demo_and_tests_need_only_git_and_make(self) -> None:
        self.clone()
        self.chroot("make -C pbtrace demo")
        with Trace(self.root / "root/pbtrace/build/demo.pftrace") as trace:
            trace.assert_clean()
            self.assertGreater(trace.value("select count(*) from sched"), 0)
        result = self.chroot("make -s -C pbtrace test").splitlines()[-1]
        print("#", result)
        self.assertRegex(result, r"^\d{3,} passed, 0 failed$")


class NewUser(DebianTest):
    kind = "create"

    def setUp(self) -> None:
        super().setUp()
        self.chroot("apt-get update")

    def release(self, version: str) -> str:
        (image,) = self.root.glob(f"boot/vmlinuz-{version}.*")
        return image.name.removeprefix("vmlinuz-")

    def record_on(self, version: str, script: str, traces: int) -> None:
        self.check(TOOLS / "debian-root", "boot", self.root, self.release(version), script)
        paths = list(self.root.glob("guest/*.pftrace"))
        self.assertEqual(len(paths), traces)
        for path in paths:
            with Trace(path) as trace:
                trace.assert_clean()
                self.assertGreater(trace.value("select count(*) from sched"), 0)
                self.assertEqual(trace.value("select str_value from metadata where name = 'system_release'"),
                                 self.release(version))

    def assert_signed_by_dkms(self, version: str) -> None:
        self.assertIn("DKMS", self.chroot(f"modinfo -k {self.release(version)} -F signer pbtrace"))

    def assert_nothing_is_left(self) -> None:
        self.assertEqual(self.chroot("""
            find /etc /usr /var/lib -name '*pbtrace*'
            grep -l pbtrace /lib/modules/*/modules.dep || :"""), "")

    def test_packages(self) -> None:
        self.check("make", "-C", TOP, f"BUILD={self.work}", "deb")
        packages = list(self.work.glob("*.deb"))
        self.check("lintian", "--fail-on", "error,warning", *packages)
        self.check("cp", *packages, self.root / "tmp")
        self.chroot("apt-get install -y --no-install-recommends /tmp/pbtrace*.deb")
        self.assert_signed_by_dkms("6.1")
        self.record_on("6.1", RECORD + FLY, 3)

        self.chroot("apt-get install -y --no-install-recommends linux-{image,headers}-6.12-amd64")
        self.assert_signed_by_dkms("6.12")
        self.chroot(BUILD_DRIVER.format(source="/usr/src/pbtrace-*", prefix="/usr",
                                        release=self.release("6.12")))
        self.record_on("6.12", RECORD + "rmmod pbtrace_example; insmod driver/driver.ko", 1)

        self.chroot("apt-get purge -y pbtrace pbtrace-dkms")
        self.assert_nothing_is_left()

    def test_make_install(self) -> None:
        """A chroot runs the host's kernel, so it has to name KDIR."""
        release = self.release("6.1")
        self.clone()
        self.chroot(f"""
            apt-get install -y --no-install-recommends gcc make pkgconf liburing-dev \
                libtracefs-dev libtraceevent-dev libdeflate-dev libdw-dev
            export KDIR=/lib/modules/{release}/build
            make -C pbtrace -j$(nproc)
            make -C pbtrace install""")
        self.chroot(BUILD_DRIVER.format(source="pbtrace", prefix="/usr/local", release=release))
        self.record_on("6.1", RECORD + FLY + "rmmod pbtrace_example; insmod driver/driver.ko", 3)

        # Snapshots are the user's.
        self.chroot("make -C pbtrace uninstall; rm -r /var/lib/pbtrace")
        self.assert_nothing_is_left()
