# SPDX-License-Identifier: GPL-2.0
"""make install, completion, and what the tool says when the module will not load."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, KERNEL, TOOL, TOOLS, TOP, GuestTest


def shell(script: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    done = subprocess.run(["bash", "-c", script], env=environment, text=True, capture_output=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def make(arguments: str) -> str:
    """For the kernel under test."""
    return shell(f"""eval "$({TOOLS}/kernel {KERNEL})"
                     make -s KDIR="$KDIR" "${{MAKE_ARGS[@]}}" {arguments}""")


class Staged(GuestTest):
    def setUp(self) -> None:
        super().setUp()
        self.stage = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # -o, since other tests are running from this build.
        self.make = f"-C {TOP} BUILD={BUILD} DESTDIR={self.stage} PREFIX=/opt/pb -o tool -o modules"
        make(f"{self.make} install")

    def files(self) -> list[str]:
        return [str(path.relative_to(self.stage)) for path in self.stage.rglob("*") if path.is_file()]

    def test_all_lies_under_the_prefix_and_uninstalls(self) -> None:
        modules = f"lib/modules/{self.guest.check('uname -r').strip()}/extra/pbtrace"
        self.assertCountEqual(
            [name for name in self.files() if not name.startswith("opt/pb/")],
            [f"{modules}/{name}" for name in ("pbtrace.ko", "pbtrace_example.ko", "Module.symvers")])
        self.assertIn("ExecStart=/opt/pb/bin/pbtrace ",
                      (self.stage / "opt/pb/lib/systemd/system/pbtrace-flight.service").read_text())
        self.assertEqual(shell(f"grep -rlIE '@(PREFIX|VERSION)@' {self.stage} || :"), "")
        make(f"{self.make} uninstall")
        self.assertEqual(self.files(), [])

    def test_outside_source_builds_and_records(self) -> None:
        driver = self.stage / "driver"
        shell(f"""set -e; mkdir {driver}; cd {driver}
            cp {TOP}/kmod/example/pbtrace_example.c driver.c
            echo 'obj-m += driver.o' >Kbuild
            sed -E 's, /opt, {self.stage}/opt,; s,/lib/modules,{self.stage}&,' \
                {self.stage}/opt/pb/share/pbtrace/source.mk >>Kbuild""")
        make(f'-C "$KDIR" M={driver} modules')
        shell(f"""cp {driver}/driver.ko {self.stage}/lib/modules/*/extra/pbtrace/pbtrace.ko \
                     {self.guest.out}""")
        self.guest.check("""cd /out; rmmod pbtrace; insmod pbtrace.ko; insmod driver.ko
                            pbtrace record -e example -- usleep 200000; rmmod driver""")
        self.assertIn("transfer", self.trace().column("select name from slice"))


class Versions(unittest.TestCase):
    def test_tool_dkms_and_packages_agree(self) -> None:
        version = shell(f"{TOOL} --version").split()[1]
        self.assertIn(f'PACKAGE_VERSION="{version}"', (TOP / "dkms.conf").read_text())
        self.assertEqual(re.search(r"\((.*?)\)", (TOP / "debian/changelog").read_text())[1], version)


class Completion(unittest.TestCase):
    NAMES = "sched:sched_switch sched:sched_waking irq:softirq_entry sample syscall:sched_yield"

    def offers(self, line: str, listing: str = f"printf '%s\\n' {NAMES}") -> list[str]:
        """The host's kernel is never asked for its events."""
        words = re.findall(r"[^ :=]+|[:=]", f"pbtrace {line}") + [""] * line.endswith(" ")
        return sorted(shell(f"""
            . /usr/share/bash-completion/bash_completion
            . {TOP}/user/install/completion.bash
            pbtrace() {{ if [ "$*" = 'list --names' ]; then {listing}; else {TOOL} "$@"; fi; }}
            COMP_WORDBREAKS=' =:' COMP_LINE='pbtrace {line}' COMP_WORDS=({shlex.join(words)})
            COMP_POINT=${{#COMP_LINE}} COMP_CWORD={len(words) - 1}
            cd {TOP}
            _pbtrace pbtrace
            echo "${{COMPREPLY[@]}}" """).split())

    def test_offers(self) -> None:
        for line, expected in {
            "re": "record report",
            "record --rot": "--rotate-size --rotate-time",
            "record -e ": "irq sample sched syscall",
            "record -e sch": "sched sched_switch sched_waking",
            "record --events=sam": "sample",
            "record -e sched:sched_s": "sched_switch",
            "record -e irq,sched_w": "irq,sched_waking",
            "record -e sched:sched_switch,soft": "sched_switch,softirq_entry",
            "record -d ": "",
            "list syscall:": "sched_yield",
            "export --byte-order b": "big",
            "report --json dkms": "dkms.conf",
        }.items():
            with self.subTest(line):
                self.assertEqual(self.offers(line), expected.split())

    def test_common_events_without_root(self) -> None:
        self.assertIn("sched_switch", self.offers("record -e sched_", listing="false"))


class Obstacles(GuestTest):
    modules = ()

    def setUp(self) -> None:
        super().setUp()
        self.addCleanup(self.guest.check, "rm -rf /var/lib/dkms /lib/modules/*/build")
        self.addCleanup(self.guest.check, "ln -sf /bin/modprobe /sbin/modprobe")

    def fake_modprobe(self, script: str) -> None:
        self.guest.check(f"""rm /sbin/modprobe
                             printf '#!/bin/sh\\n%s\\n' {shlex.quote(script)} >/sbin/modprobe
                             chmod +x /sbin/modprobe""")

    def assert_says(self, pattern: str, after: str = "") -> None:
        status, _, said = self.guest.run(f"{after}\npbtrace record -o /dev/null -- true")
        self.assertEqual((status, said.count("\n")), (1, 1), said)
        self.assertRegex(said, pattern)

    def test_loaded_when_needed_but_not_by_status(self) -> None:
        self.fake_modprobe('[ "$1" = -D ] || insmod /root/pbtrace.ko')
        self.guest.check("""pbtrace status 2>&1 | grep 'loads it'
                            test ! -e /dev/pbtrace
                            pbtrace record -o /out/trace.pftrace -- true""")
        self.trace().assert_clean()

    def test_not_installed(self) -> None:
        self.assert_says(r"not installed for Linux \d.*install linux-headers-\S+ and pbtrace-dkms")
        self.assert_says("lacks this kernel's headers", "mkdir -p /var/lib/dkms/pbtrace")
        self.assert_says("dkms autoinstall", "mkdir /lib/modules/$(uname -r)/build")
        self.assert_says("; install pbtrace-dkms", "rmdir /var/lib/dkms/pbtrace")

    def test_refused(self) -> None:
        refusal = "echo \"modprobe: ERROR: could not insert 'pbtrace': {}\" >&2; exit 1"
        self.fake_modprobe(refusal.format("Key was rejected by service"))
        self.assert_says("only signed modules; have pbtrace-dkms sign it")
        self.assert_says("modules; run .mokutil --import", "mkdir -p /var/lib/dkms; touch /var/lib/dkms/mok.pub")
        self.fake_modprobe(refusal.format("Operation not permitted"))
        self.assert_says("may not load modules")
        self.fake_modprobe(refusal.format("Exec format error\nand more"))
        self.assert_says("dmesg.*Exec format error")
