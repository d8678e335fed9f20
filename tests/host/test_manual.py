# SPDX-License-Identifier: GPL-2.0
"""The manual against the product: nothing is missing from it, and its recipes work."""

import re
import subprocess
import unittest
from fnmatch import fnmatchcase

from harness import TOOL, TOP, GuestTest

DOCS = TOP / "Documentation"
CGROUP = "/sys/fs/cgroup/system.slice/noisy.scope"


def output_of(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def sections(text: str, heading: str) -> dict[str, str]:
    _, *parts = re.split(heading, text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2]))


RECIPES = sections((DOCS / "recipes.md").read_text(), r"^## (.*)")


class ManPage(unittest.TestCase):
    def test_has_exactly_the_commands_and_their_options(self) -> None:
        page = (DOCS / "pbtrace.1").read_text().replace("\\-", "-")
        commands = sections(sections(page, r"^\.SH (.*)")["COMMANDS"], r"^\.SS (\w+)")
        self.assertCountEqual(commands, re.findall(r"(?m)^  (\w+)", output_of(TOOL, "--help")))
        for command, text in commands.items():
            with self.subTest(command):
                rows = re.findall(r"(?m)^ +(?:(-\w), )?(--[\w-]+)", output_of(TOOL, command, "--help"))
                self.assertEqual(set(re.findall(r"(?<= )--?[a-zA-Z][\w-]*", text)),
                                 {option for row in rows for option in row if option})


class Abi(GuestTest):
    def test_has_exactly_the_files_with_their_access(self) -> None:
        files = dict(line.split() for line in self.guest.check(
            "find /sys/kernel/pbtrace /dev/pbtrace* ! -type d | xargs stat -c '%n %a'").splitlines())
        text = "".join(path.read_text() for path in (DOCS / "ABI").iterdir())
        described = set()
        for whats, access in re.findall(r"((?:What:.*\n)+)Date:.*\nDescription:\s+(?:\((..)\))?", text):
            for what in re.findall(r"/\S+", whats):
                glob = re.sub(r"<\w+>", "*", what)
                found = {name for name in files
                         if name.count("/") == glob.count("/") and fnmatchcase(name, glob)}
                self.assertTrue(found, what)
                if access:
                    self.assertEqual({files[name] for name in found},
                                     {{"RW": "600", "RO": "400", "WO": "200"}[access]}, what)
                described |= found
        self.assertEqual(set(files), described)


class Recipes(GuestTest):
    modules = ("pbtrace", "pbtrace_example")

    def cook(self, title: str, before: str = "", meanwhile: str = ":", **programs: str) -> str:
        """Runs the recipe's commands. Where they wait for 10 s, `meanwhile` runs instead."""
        script = "cd /out\n"
        for name, text in dict(programs, meanwhile=meanwhile).items():
            script += f"cat >/tmp/{name} <<'END'\n#!/bin/sh -e\n{text}\nEND\nchmod +x /tmp/{name}\n"
        commands = "".join(re.findall(r"```sh\n(.*?)```", RECIPES[title], re.DOTALL))
        commands = commands.replace("-d 10s", "-- ./meanwhile").replace("-- ./", "-- /tmp/")
        return self.guest.check(f"{script}{before}\n{commands}")

    def test_every_recipe_is_cooked(self) -> None:
        self.assertEqual(len(RECIPES), len(unittest.TestLoader().getTestCaseNames(Recipes)) - 1)

    def test_slow_request(self) -> None:
        self.cook("A rare slow request", server="""
            exec >/dev/pbtrace_marker
            echo 'B|0|request'; usleep 1000; echo E
            echo 'B|0|request'; usleep 50000; echo E; echo slow request""")
        trace = self.trace("slow.0001.pftrace")
        self.assertEqual(trace.column("""select name from slice
                                         where name in ('request', 'trigger') order by ts"""),
                         ["request", "request", "trigger"])
        self.assertGreater(trace.value("select max(dur) from slice where name glob 'sys_*sleep'"), 50e6)

    def test_missed_deadline(self) -> None:
        summary = self.cook("A missed real-time deadline", **{"control-loop": "hold_cpu 20"})
        self.assertIn("wakeup > 2ms", self.trace("late.0001.pftrace").value("""
            select extract_arg(arg_set_id, 'debug.cause') from slice where name = 'trigger'"""))
        self.assertIn("ran instead", summary.lower())

    def test_blocked_thread(self) -> None:
        report = self.cook("A blocked thread", """
            cp /usr/bin/repeat /tmp/server
            /tmp/server switch 0 >/dev/null 2>&1 &
            pidof() { echo $!; }""", "usleep 300000")
        self.assertIn("comm=server", report)
        self.assertIn("pipe_read", " ".join(self.trace("blocked.pftrace").column("""
            select blocked_function from thread_state join thread using (utid)
            where name = 'server' and blocked_function is not null""")))

    def test_disk_stall(self) -> None:
        self.addCleanup(self.guest.check, "rmmod null_blk")
        summary = self.cook("A disk stall", "modprobe null_blk irqmode=2 completion_nsec=30000000",
                            "dd if=/dev/nullb0 of=/dev/null bs=4k count=3 iflag=direct")
        self.assertIn("block request", summary.lower())
        self.assertEqual(self.trace("disk.pftrace").value(
            "select count(*) from slice where name = 'READ' and dur > 30e6"), 3)

    def test_noisy_container(self) -> None:
        self.addCleanup(self.guest.check, f"rmdir {CGROUP} $(dirname {CGROUP})")
        summary = self.cook("A noisy container", f"mkdir -p {CGROUP}", f"""
            repeat getppid 70
            echo $$ >{CGROUP}/cgroup.procs
            exec repeat getppid 5000""")
        self.assertIn("repeat", summary)
        trace = self.trace("noisy.pftrace")
        self.assertEqual(trace.value("select count(*) from slice where name = 'sys_getppid'"), 5000)
        self.assertGreater(trace.value("select count(*) from perf_sample"), 0)

    def test_drivers_timeline(self) -> None:
        report = self.cook("A driver's timeline", meanwhile="usleep 200000; cat /proc/version")
        self.assertIn("transfer", report)
        self.assertIn("seek", self.trace("driver.pftrace").column("select name from slice"))
        self.assertGreater(self.trace("calls.pftrace").value(
            "select count(*) from stack_profile_frame where name glob '*sys_read'"), 0)

    def test_moving_from_trace_cmd(self) -> None:
        sizes = list(map(int, re.findall(r"bytes_req=(\d+)", self.cook("Moving from trace-cmd"))))
        self.assertGreater(min(sizes), 256)
        self.assertEqual(len(sizes), self.trace("ls.pftrace").value(
            "select count(*) from ftrace_event where name = 'kmalloc'"))
