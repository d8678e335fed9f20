# SPDX-License-Identifier: GPL-2.0
"""A build against headers whose tracepoints are not the ones that the code was written for.

The guest's kernel is the usual one, so a changed prototype has to be one that its callers fit.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from events_support import OUT, fields_of
from harness import KERNEL, TOOLS, TOP, GuestTest

# For each header, what to replace once, starting where the named event does.
CHANGES = {
    "sched": [
        # A field that Perfetto's message lacks, ahead of all the others.
        ("sched_switch", r"TP_STRUCT__entry\(", r"\g<0> __field(s64, novel)"),
        ("sched_switch", r"TP_fast_assign\(", r"\g<0> __entry->novel = -next->pid;"),
        # A structure that only the kernel can see into.
        ("sched_process_fork", r"TP_fast_assign\(", r"\g<0> ((struct hidden *)child)->seen = 1;"),
    ],
    "signal": [
        # One argument fewer, and the field gone with it.
        ("signal_generate", r", int result\)", ")"),
        ("signal_generate", r", result\)", ")"),
        ("signal_generate", r"__field\(\s*int,\s*result\s*\)", "__field(u8, outcome)"),
        ("signal_generate", r"__entry->result\s*= result", "__entry->outcome = 200"),
        # A symbol that is not exported.
        ("signal_deliver", r"TP_fast_assign\(", r"\g<0> void hidden_helper(void); hidden_helper();"),
    ],
}


def write_changed_headers(kdir: Path, folder: Path) -> None:
    for header, changes in CHANGES.items():
        name = f"include/trace/events/{header}.h"
        # Debian keeps the headers that all its flavours share in a folder of their own.
        text = next(path for path in (kdir / name, kdir / "source" / name,
                                      *kdir.parent.glob(f"*-common*/{name}"))
                    if path.exists()).read_text()
        for event, pattern, replacement in changes:
            start = text.index(f"TRACE_EVENT({event},")
            rest, count = re.subn(pattern, replacement, text[start:], count=1)
            assert count, f"{event} has no {pattern}"
            text = text[:start] + rest
        (folder / f"{header}.h").write_text(text)


class KernelUpgrade(GuestTest):
    modules = ()

    def build(self) -> None:
        """From a copy of the sources, in which the changed headers hide the kernel's."""
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in "kmod", "uapi":
            shutil.copytree(TOP / name, top / name)
        for name in "Kbuild", "Makefile":
            shutil.copy(TOP / name, top)
        headers = top / "kmod/events/route/shadow/trace/events"
        headers.mkdir()
        kdir = subprocess.check_output([TOOLS / "kernel", "--kdir", KERNEL], text=True)
        write_changed_headers(Path(kdir.strip()), headers)
        subprocess.run(["bash", "-ec", f"""
            eval "$({TOOLS}/kernel {KERNEL})"
            unset MAKEFLAGS
            make -s -j2 -C {top} KDIR="$KDIR" "${{MAKE_ARGS[@]}}" modules \
                KBUILD_ARGS='pbt-groups="sched task signal"' >&2"""], check=True)
        shutil.copy(top / "build/pbtrace.ko", self.guest.out)

    def test_the_build_succeeds_and_the_events_are_right(self) -> None:
        self.build()
        events = "sched_switch,sched_waking,sched_process_fork,signal"
        routes = self.guest.check(f"""
            insmod /out/pbtrace.ko
            pbtrace record {OUT} -e {events} -- stir /tmp
            pbtrace list {events}""")
        self.assertEqual(dict(re.findall(r":(\w+) +(\w+)", routes)), {
            "sched_switch": "compiled", "sched_waking": "compiled", "sched_process_fork": "general",
            "signal_generate": "compiled", "signal_deliver": "general"})
        trace = self.trace()
        trace.assert_clean()
        switches = fields_of(trace, "sched_switch")
        self.assertEqual([row["novel"] for row in fields_of(trace, "sched_switch_extra")],
                         [-row["next_pid"] for row in switches])
        self.assertEqual(trace.value("select count(*) from sched"), len(switches))
        self.assertIn("stir", trace.column("select name from sched join thread using (utid)"))
        self.assertIn("stir", {row["parent_comm"] for row in fields_of(trace, "sched_process_fork")})
        self.assertEqual({row["outcome"] for row in fields_of(trace, "signal_generate_extra")}, {200})
        for name in "signal_generate", "signal_deliver":
            self.assertIn(14, {row["sig"] for row in fields_of(trace, name)})
