# SPDX-License-Identifier: GPL-2.0
"""Filters by thread, cgroup, CPU and field, in sysfs and on record."""

from collections import Counter

from events_support import FIRE, MODULES, OUT, SESSION, events_of, fields_of
from harness import GuestTest, Trace

# One event of each route and of each encoder. A busy thread fires them all.
EVENTS = "sched:sched_switch,sched:sched_waking,test_events:test_tick,raw_syscalls,signal:signal_generate"
# Fires $1 ticks, in the shell that runs it.
BUSY = f"""
    echo 'echo $1 >{FIRE}/ticks; kill -WINCH $$; usleep 1000' >/tmp/busy
"""


class FilterTest(GuestTest):
    modules = MODULES

    def run_script(self, script: str) -> list[int]:
        """The numbers that it prints."""
        return [int(word) for word in self.guest.check(BUSY + script).split()]

    def ticks(self, trace: Trace) -> dict[int, int]:
        return Counter(event.pid for event in events_of(trace, "e.name = 'test_tick'"))

    def assert_only(self, trace: Trace, ticks: dict[int, int], outsider: int) -> None:
        """The outsider ran, and only the CPU lanes show it."""
        trace.assert_clean()
        self.assertEqual(self.ticks(trace), ticks)
        for name in "sys_enter", "signal_generate":
            pids = {event.pid for event in events_of(trace, f"e.name = '{name}'")}
            self.assertLessEqual(set(ticks), pids)
            self.assertNotIn(outsider, pids)
        self.assertGreater(trace.value(
            f"select count(*) from sched join thread using (utid) where tid = {outsider}"), 0)
        self.assertEqual(trace.value("""
            select count(*) from (select ts + dur - lead(ts) over (partition by cpu order by ts) as gap
                                  from sched) where gap != 0"""), 0)


class Threads(FilterTest):
    def test_pid_on_record(self) -> None:
        inside, outside = self.run_script(f"""
            mkfifo /tmp/go /tmp/done
            sh -c 'read go </tmp/go; set 3; . /tmp/busy; sh /tmp/busy 9; echo >/tmp/done' &
            echo $!
            pbtrace record {OUT} -e {EVENTS} -p $! -- \
                sh -c 'echo $$; echo >/tmp/go; read done </tmp/done; set 5; . /tmp/busy'""")
        trace = self.trace()
        self.assert_only(trace, {inside: 3}, outside)
        self.assertIn(outside, trace.column(f"""
            select waker.tid from thread_state s join thread using (utid)
            join thread waker on waker.utid = s.waker_utid where thread.tid = {inside}"""))

    def test_follow(self) -> None:
        outside, parent, grandchild = self.run_script(f"""
            mkfifo /tmp/go /tmp/done
            sh -c 'read go </tmp/go; set 5; . /tmp/busy; echo >/tmp/done' &
            echo $!
            echo 'echo $$; set 2; . /tmp/busy' >/tmp/grandchild
            pbtrace record {OUT} -e {EVENTS} -F -- sh -c '
                echo $$; set 3; . /tmp/busy
                (sh /tmp/grandchild; true)
                echo >/tmp/go; read done </tmp/done'""")
        self.assert_only(self.trace(), {parent: 3, grandchild: 2}, outside)

    def test_pids_in_sysfs_change_while_recording(self) -> None:
        inside, outside, later = self.run_script(f"""
            echo $$ | tee {SESSION}/pids
            echo {EVENTS} >{SESSION}/set_event
            set 3; . /tmp/busy
            sh -c 'echo $$; set 5; . /tmp/busy'
            ! echo 4000000 >{SESSION}/pids
            [ "$(cat {SESSION}/pids)" = $$ ]
            echo >{SESSION}/pids
            sh -c 'echo $$; set 7; . /tmp/busy'
            echo 0 >{SESSION}/enable
            pbtrace drain {OUT}""")
        self.assert_only(self.trace(), {inside: 3, later: 7}, outside)

    def test_cgroup(self) -> None:
        self.addCleanup(self.guest.run, "rmdir /sys/fs/cgroup/box/inner /sys/fs/cgroup/box")
        self.guest.check("mkdir -p /sys/fs/cgroup/box/inner")
        for path in "/box", "box", "/sys/fs/cgroup/box/":
            outside, inside = self.run_script(f"""
                pbtrace record {OUT} -e {EVENTS} --cgroup {path} -- sh -c '
                    echo $$; set 5; . /tmp/busy
                    sh -c "echo \\$\\$ | tee /sys/fs/cgroup/box/inner/cgroup.procs; set 3; . /tmp/busy"
                    true'""")
            trace = self.trace()
            self.assert_only(trace, {inside: 3}, outside)
        paths = {row["cgroup_id"]: row["path"] for row in fields_of(trace, "cgroup_path")}
        self.assertEqual({paths[row["cgroup_id"]] for row in fields_of(trace, "task_context")
                          if row["pid"] == inside}, {"/box/inner"})

    def test_a_thread_that_moves_is_shown_in_each_cgroup(self) -> None:
        self.addCleanup(self.guest.run, "rmdir /sys/fs/cgroup/one /sys/fs/cgroup/two")
        mover, = self.run_script(f"""
            cd /sys/fs/cgroup
            mkdir one two
            pbtrace record {OUT} -e sched_switch -- taskset 1 sh -c '
                echo $$
                for cgroup in one two .; do usleep 1000; echo 0 >$cgroup/cgroup.procs; done'""")
        trace = self.trace()
        paths = {row["cgroup_id"]: row["path"] for row in fields_of(trace, "cgroup_path")}
        seen = [paths.get(row["cgroup_id"], "/") for row in fields_of(trace, "task_context")
                if row["pid"] == mover]
        self.assertEqual(list(dict.fromkeys(seen)), ["/one", "/two", "/"])

    def test_two_containers_have_host_ids(self) -> None:
        self.run_script(f"""pbtrace record {OUT} -e test_tick -- \
            sh -c 'unshare -pf sh /tmp/busy 3; unshare -pf sh /tmp/busy 5'""")
        trace = self.trace()
        inner = {row["pid"]: row["ns_pid"] for row in fields_of(trace, "task_context")}
        self.assertEqual([(inner[pid], count) for pid, count in self.ticks(trace).items()],
                         [(1, 3), (1, 5)])

    def test_a_pid_is_read_in_the_namespace_of_the_caller(self) -> None:
        (self.guest.out / "inner").write_text(f"""
            mkfifo /tmp/go /tmp/done
            sh -c 'read go </tmp/go; set 3; . /tmp/busy; echo >/tmp/done' &
            echo $!
            pbtrace record {OUT} -e {EVENTS} -p $! -- \
                sh -c 'echo >/tmp/go; read done </tmp/done; set 5; . /tmp/busy'""")
        local, = self.run_script("unshare -pf --mount-proc sh -e /out/inner")
        trace = self.trace()
        trace.assert_clean()
        (host, count), = self.ticks(trace).items()
        self.assertEqual(count, 3)
        self.assertNotEqual(host, local)
        self.assertEqual({row["ns_pid"] for row in fields_of(trace, "task_context")
                          if row["pid"] == host}, {local})


class Cpus(FilterTest):
    def test_on_record(self) -> None:
        self.run_script(f"""pbtrace record {OUT} -e {EVENTS} -C 1 -- \
            sh -c 'taskset 1 sh /tmp/busy 5; taskset 2 sh /tmp/busy 3'""")
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual(list(self.ticks(trace).values()), [3])
        self.assertEqual(trace.column("""select distinct cpu from ftrace_event
            where name in ('sched_switch', 'sys_enter', 'signal_generate')"""), [1])

    def test_no_thread_runs_through_the_time_that_its_cpu_was_left_out(self) -> None:
        self.run_script(f"""
            taskset -p 1 $$ >/dev/null
            echo sched:sched_switch test_events:test_tick >{SESSION}/set_event
            taskset 2 sh -c 'usleep 1000; echo 0 >{SESSION}/cpus'
            echo 1 >{FIRE}/ticks
            echo >{SESSION}/cpus
            taskset 2 sh -c 'usleep 1000'
            echo 0 >{SESSION}/enable
            pbtrace drain {OUT}""")
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual(trace.column("""
            select tid from sched s join thread using (utid), ftrace_event tick
            where tick.name = 'test_tick' and s.cpu = 1 and tick.ts between s.ts and s.ts + s.dur"""),
            [0])


class FieldTests(FilterTest):
    def test_on_record(self) -> None:
        self.run_script(f"""
            pbtrace record {OUT} -e kmem:kmalloc -f 'bytes_req > 200 && comm ~ "st*"' \
                -e test_numbers -f 's32 < 0 || u8 & 0x80' -f 'dev == 259:70000 && s64 != -1' \
                -e test_texts -f 'pointed ~ "*or*" && relative ~ "!s*" || fixed == ""' \
                -- sh -c 'stir /tmp; echo 1 >{FIRE}/kinds'""")
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual([row["s64"] for row in fields_of(trace, "test_numbers")],
                         [200, -70000, 2**63 - 1])
        self.assertEqual([row["dynamic"] for row in fields_of(trace, "test_texts")],
                         ["", "twelve bytes and more"])
        self.assertGreater(min(row["bytes_req"] for row in fields_of(trace, "kmalloc")), 200)
        self.assertEqual(trace.column("""select distinct thread.name from ftrace_event e
            join thread using (utid) where e.name = 'kmalloc'"""), ["stir"])

    def test_the_cpu_lanes_are_whole_or_absent(self) -> None:
        record = f"pbtrace record {OUT} -e %s -- stir /tmp"
        self.guest.check(record % "sched_switch,sched_waking -f 'comm == stir'")
        trace = self.trace()
        trace.assert_clean()
        self.assertGreater(trace.value("select count(distinct utid) from sched"), 2)

        self.guest.check(record % "sched_switch -f 'next_comm == stir'")
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual({row["next_comm"] for row in fields_of(trace, "sched_switch")}, {"stir"})
        self.assertEqual(trace.value("select count(*) from sched"), 0)

    def test_a_bad_filter_leaves_the_old_one(self) -> None:
        own_file = f"{SESSION}/events/signal/signal_generate/filter"
        self.guest.check(f"""
            echo 'sig == 28' >{own_file}
            echo 'test_events:test_tick n >= 3' >{SESSION}/set_filter
            echo signal:signal_generate test_events:test_tick >{SESSION}/set_event""")
        for write, message in (
                (f"echo 'sig == 1 && nope > 2' >{own_file}", "position 13 .*no such field"),
                (f"echo 'test_events:test_tick n >' >{SESSION}/set_filter",
                 "position 4 .*expected a value")):
            self.assertNotEqual(self.guest.run(write).status, 0)
            self.assertRegex(self.guest.check(f"cat {SESSION}/error"), message)
        kept = self.run_script(f"""
            [ "$(cat {own_file})" = 'sig == 28' ]
            sh /tmp/busy 5
            echo 0 >{SESSION}/enable
            cat {SESSION}/stats/events
            pbtrace drain {OUT}""")
        self.assertEqual(kept, [3])
        self.assertEqual([row["n"] for row in fields_of(self.trace(), "test_tick")], [3, 4])

    def test_record_names_what_is_wrong(self) -> None:
        for options, message in (
                ("-e kmalloc -f 'bytes_req >> 1'", "kmem:kmalloc at position 12 .*expected a number"),
                ("-e kmalloc -f 'bytes_req > 1' -f '(ptr'", "position 5 .*expected one of"),
                ("-e kmalloc -f 'bytes > 1'", "position 1 .*no such field"),
                ("-e syscall:read -f 'ret < x'", "position 7 .*expected a number"),
                ("-p 4000000", "no process or thread has pid 4000000"),
                ("-p one", "'one' is not a pid"),
                ("-C 9", "'9' is not a list of CPUs.* 0-1"),
                ("--cgroup /nowhere", "no cgroup '/nowhere'")):
            with self.subTest(options):
                status, _, stderr = self.guest.run(f"pbtrace record {OUT} {options} -- true")
                self.assertNotEqual(status, 0)
                self.assertRegex(stderr, rf"^pbtrace: .*{message}.*\n$")
                self.assertFalse((self.guest.out / "trace.pftrace").exists())
