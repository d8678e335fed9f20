# SPDX-License-Identifier: GPL-2.0
"""What people outside the project write with: the example module, and marks."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import sources
from harness import BUILD, KERNEL, TOOLS, TOP
from sources import DEFAULT, RECORD, SAVE, SESSIONS

MARKER = "/dev/pbtrace_marker"
QUIET = f"echo sched_process_exec >{DEFAULT}/set_event"


class Example(sources.SourceTest):
    def test_it_builds_outside_the_tree_and_plays_its_queue(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(TOP / "kmod/example/pbtrace_example.c", folder)
            Path(folder, "Kbuild").write_text(
                "obj-m := pbtrace_example.o\nccflags-y := -I$(PBTRACE_INCLUDE)\n")
            subprocess.run([TOOLS / "build-outside", KERNEL, BUILD, folder], check=True)
            shutil.copy(Path(folder, "pbtrace_example.ko"), self.guest.out)
        self.guest.check(f"""
            insmod /out/pbtrace_example.ko
            echo 1 >{DEFAULT}/events/example/enable
            until [ $(cat {DEFAULT}/stats/events) -gt 100 ]; do usleep 20000; done
            {SAVE}""")
        trace = self.clean_trace()
        requests = trace.value("select count(*) from slice where name = 'request'")
        self.assertGreaterEqual(requests, 9)
        self.assertEqual(trace.query("""
            select slice.name, depth, count(*), min(dur) >= 0 from slice group by 1, 2"""),
            [(name, depth, requests, 1) for name, depth in (
                ("interrupt", 0), ("request", 0), ("seek", 1), ("submit", 0), ("transfer", 1))])
        self.assertEqual(trace.query("""
            select a.name, b.name, count(*) from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in group by 1, 2"""),
            [("submit", "request", requests)])
        self.assertEqual(trace.column("""
            select value from counter join counter_track on counter_track.id = track_id
            where name = 'example queue depth' order by ts"""), [1, 2, 3, 2, 1, 0] * (requests // 3))


class Marks(sources.SourceTest):
    def write_marks(self, *marks: str) -> int:
        """Each is one write by one process, whose pid is returned."""
        writes = "\n".join(f"printf %s {shlex.quote(mark)} >{MARKER}" for mark in marks)
        return int(self.guest.check(f"{QUIET}\n{writes}\necho $$\n{SAVE}"))

    def test_atrace_forms(self) -> None:
        pid = self.write_marks("B|1|outer\n", "B||inner", "I|1|instant", "E", "E|1|outer\n",
                               "B|1|again", "E|1", "C|1|level|-12", "C|1|level|15\n",
                               f"S|1|async|{2**63 - 1}", f"F|1|async|{2**63 - 1}")
        trace = self.clean_trace()
        self.assertEqual(trace.query("select name, depth, dur > 0 from slice order by ts"), [
            ("outer", 0, 1), ("inner", 1, 1), ("instant", 2, 0), ("again", 0, 1), ("async", 0, 1)])
        # The writer's own pid, whichever it claims.
        self.assertEqual(trace.query("""
            select pid, value from counter join process_counter_track track on track.id = track_id
            join process using (upid) where track.name = 'level' order by ts"""),
            [(pid, -12), (pid, 15)])

    def test_anything_else_is_an_instant(self) -> None:
        plain = ["hello world", "B", "B|", "B|1|", "B|name", "C|1|level|many", "C|1|level", "Eh",
                 f"S|1|async|{2**63}", "C|1|level|1.5", "a|b|c", "|bar",
                 "two\nlines", "ü", "x" * 200, "y" * 201, "z" * 1000]
        self.write_marks(*plain, "ends\r\n", "\n")
        self.assertEqual(self.clean_trace().query("select name, dur from slice order by ts"),
                         [(name.replace("|", "!"), 0) for name in (*plain, "ends", " ")])

    def test_the_command_reaches_every_session(self) -> None:
        self.guest.check(f"""
            pbtrace mark nobody listens
            echo other >{SESSIONS}/../new_session
            echo sched_process_exec >{SESSIONS}/other/set_event
            {RECORD} -- pbtrace mark cache is -warm
            pbtrace mark $(printf %04096d 0)
            pbtrace snapshot -s other -o /out/other.pftrace""")
        marks = "select name from slice where dur = 0 order by ts"
        self.assertEqual(self.clean_trace().column(marks), ["cache is -warm"])
        self.assertEqual(self.clean_trace("other.pftrace").column(marks),
                         ["cache is -warm", "0" * 4096])
        self.assert_refused("pbtrace mark $(printf %04097d 0)", "the limit is 4096 bytes")

    def test_root_can_open_the_marker_alone_to_others(self) -> None:
        self.assert_refused("su user -c '/usr/bin/pbtrace mark refused'", "chmod")
        self.guest.check(f"""
            chmod a+w {MARKER}; {QUIET}
            su user -c '/usr/bin/pbtrace mark allowed; echo written >{MARKER}'""")
        self.assert_refused("su user -c 'cat /dev/pbtrace'", "Permission denied")
        self.guest.check(SAVE)
        self.assertEqual(self.clean_trace().column("select name from slice order by ts"),
                         ["allowed", "written"])
