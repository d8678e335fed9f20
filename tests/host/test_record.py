# SPDX-License-Identifier: GPL-2.0
"""An ordinary recording, from start to end, as Perfetto shows it."""

import os

from record_support import RecordTest, closing, slices


class Content(RecordTest):
    def test_three_steps(self) -> None:
        self.sh("""
            echo 1 > /sys/kernel/pbtrace/sessions/default/events/sched/enable
            taskset 1 repeat switch 50
            taskset 2 repeat switch 50
            pbtrace drain -d 300ms -o trace.pftrace 2>/tmp/said""")
        trace = self.trace()
        trace.decode_raw()
        self.assert_stands_alone(trace)
        self.assertEqual(closing(self.said()).lost, 0)
        self.assertEqual(trace.column("""select cpu from sched join thread using (utid)
            where name = 'repeat' group by cpu having count(*) >= 100"""), [0, 1])

    def test_n_syscalls_make_n_slices(self) -> None:
        self.sh("pbtrace record -e raw_syscalls -- repeat getppid 12345 2>/tmp/said")
        trace = self.trace()
        trace.assert_clean()
        self.assertEqual(trace.query("""
            select count(*), min(dur) > 0, max(depth) from slice
            join thread_track on thread_track.id = track_id join thread using (utid)
            where slice.name = 'sys_getppid' and thread.name = 'repeat'"""), [(12345, 1, 0)])
        recorded = trace.value("select count(*) from ftrace_event where name glob 'sys_e*'")
        self.assertEqual(closing(self.said()), (recorded, 0))

    def test_default_events(self) -> None:
        self.sh("""pbtrace record -- sh -c '
            taskset 1 repeat switch 200; taskset 2 repeat spawn 3; echo > /out/interrupt
            echo 1 > /proc/sys/vm/stat_refresh'""")
        trace = self.trace()
        self.assert_stands_alone(trace)
        self.assertEqual(trace.column("select distinct cpu from sched order by 1"), [0, 1])
        self.assertGreaterEqual(trace.value("""
            select count(*) from thread_state join thread woken using (utid)
            join thread waker on waker.utid = waker_utid
            where woken.name = 'repeat' and waker.name = 'repeat' and waker.tid != woken.tid
            """), 100)
        self.assertLessEqual({"R", "Running", "S"},
                             set(trace.column("select distinct state from thread_state")))
        names = trace.column("select distinct name from slice where dur > 0")
        self.assertRegex(" ".join(names), r"IRQ \(virtio")
        self.assertTrue({"TIMER", "RCU", "SCHED"} & set(names), names)
        self.assertIn("refresh_vm_stats", names)

    def test_idle_frequency_and_timers(self) -> None:
        self.sh("pbtrace record -e power,timer -- usleep 100000")
        trace = self.trace()
        trace.assert_clean()
        self.assertGreater(slices(trace, "hrtimer_wakeup"), 0)
        self.assertIn("cpuidle", trace.column("select name from cpu_counter_track"))

    def test_short_lived_tasks(self) -> None:
        self.check_short_lived_tasks(150)

    def test_process_that_ends_before_the_header_is_written(self) -> None:
        (pid,) = self.numbers("""
            repeat switch 0 &
            early=$!
            await '[ $(pidof repeat | wc -w) = 2 ]'
            kill -STOP $early
            start_into_full_pipe -e sched_switch
            kill -9 $early
            wait $early || echo $early
            kill $R
            empty_pipe""")
        self.assertEqual(self.trace().value(f"select name from process where pid = {pid}"), "repeat")

    def test_renamed_threads_odd_names_and_exec_from_a_thread(self) -> None:
        names = [b"worker", b"new\nline", b'a"quote', b"\x1b[31mred", b"half\xe2\x82", b"# tracer"]
        words = " ".join(f"'{os.fsdecode(name)}'" for name in names)
        ids = self.numbers(f"pbtrace record -- name_threads {words} -- repeat getppid 1")
        trace = self.trace()
        trace.decode_raw()
        self.assert_stands_alone(trace)
        threads = trace.query("select tid, pid, hex(thread.name) from thread join process using (upid)")
        for tid, pid, name in zip(ids[::2], ids[1::2], names, strict=True):
            self.assertIn((tid, pid, name.hex().upper()), threads)
        self.assertIn((ids[1], ids[1], b"repeat".hex().upper()), threads)
        self.assertEqual(trace.value(f"select name from process where pid = {ids[1]}"), "repeat")
        shown = self.sh("pbtrace report trace.pftrace; pbtrace summary trace.pftrace")
        self.assertIn(r"\x1b[31mred", shown)
        self.assertNotRegex(shown, "[\x1b\udc80-\udcff]")

    def test_odd_file_name_is_shown_escaped(self) -> None:
        said = self.sh("pbtrace record -o '/tmp/a\n\x1b[2J\udce2' -- true 2>&1; ls /tmp/a*2J* >/dev/null")
        self.assertIn(r"in /tmp/a\x0a\x1b[2J\xe2;", said)

    def test_attributes_and_wall_clock(self) -> None:
        boot_id, before, after = self.sh("""
            hostname some-host
            cat /proc/sys/kernel/random/boot_id
            date +%s
            pbtrace record -b 1M -e sched_switch -- true
            date +%s""").split()
        trace = self.trace()
        found = dict(trace.query("""select substr(name, 17), str_value from metadata
                                    where name glob 'trace_attribute.*'"""))
        self.assertEqual(found["hostname"], "some-host")
        self.assertEqual(found["boot_id"], boot_id)
        self.assertEqual(found["command"], "pbtrace record -b 1M -e sched_switch -- true")
        self.assertEqual(found["setting.buffer_kb"], "1024")
        self.assertEqual(found["setting.set_event"], "sched:sched_switch")
        self.assertRegex(found["wall_clock"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
        self.assertIn(trace.value("select to_realtime(min(ts)) / 1000000000 from sched"),
                      range(int(before), int(after) + 1))


class Ending(RecordTest):
    def assert_complete(self, name: str) -> None:
        """Has the last events, and the footer's statistics."""
        trace = self.trace(name)
        trace.assert_clean()
        self.assertEqual(slices(trace, "sys_getppid"), 100)
        self.assertIn("\n  34 {\n    1: 2\n", trace.decode_raw())

    def test_sigterm(self) -> None:
        self.sh("""
            start pbtrace record -e syscall:getppid -f 'comm == "repeat"'
            repeat getppid 100
            finish""")
        self.assertRegex(self.said(), r"^pbtrace: 200 events, 0 lost, \S+ KiB in trace.pftrace; view it")
        self.assert_complete("trace.pftrace")

    def test_sigint_sent_twice_as_timeout_does(self) -> None:
        self.sh("""
            start_into_full_pipe -e syscall:getppid -f 'comm == "repeat"'
            repeat getppid 100
            kill -INT $R
            until grep -q 'ShdPnd:.0*$' /proc/$R/status; do :; done
            kill -INT $R
            empty_pipe""")
        self.assert_complete("trace.pftrace")

    def test_progress_line_and_ctrl_c_on_a_terminal(self) -> None:
        screen = self.sh("on_terminal 'Ctrl-C stops' pbtrace record")
        self.assertRegex(screen, r"^pbtrace: \d+ s, \d+ events, 0 lost, .*; Ctrl-C stops")
        self.assertRegex(screen, r"\r\x1b\[Kpbtrace: \d+ events, 0 lost, .* view it .*\r\n$")
        self.assertEqual(screen.count("\n"), 1)
        self.assertIn("\n  34 {\n    1: 2\n", self.trace().decode_raw())

    def test_command_keeps_its_status_and_streams(self) -> None:
        self.assertEqual(self.sh("""
            echo in | pbtrace record -- sh -c 'cat; exit 7' || echo $?
            pbtrace record sh -c 'kill -9 $$' || echo $?"""), "in\n7\n137\n")

    def test_time_limit_ends_the_command(self) -> None:
        self.sh("pbtrace record -d 100ms -- repeat spin 0; await '! pidof repeat'")

    def test_stopping_a_session_ends_its_drain(self) -> None:
        self.sh("""
            echo 'raw_syscalls:sys_enter comm == "repeat"' > $D/set_filter
            echo raw_syscalls:sys_enter > $D/set_event
            repeat getppid 10
            start pbtrace drain
            repeat getppid 10
            echo 0 > $D/enable
            wait $R""")
        self.assertEqual(slices(self.trace(), "sys_getppid"), 20)
        self.assertEqual(closing(self.sh("pbtrace drain 2>&1")), (0, 0))


class Footprint(RecordTest):
    def test_idle_module_attaches_no_probe(self) -> None:
        idle, busy, idle_again = self.numbers("""
            T=/sys/kernel/tracing
            echo 'p:probes/attach tracepoint_add_func' > $T/kprobe_events
            echo 'p:probes/detach tracepoint_probe_unregister' >> $T/kprobe_events
            echo 1 > $T/events/probes/enable
            attached() { echo $(($(grep -c attach: $T/trace) - $(grep -c detach: $T/trace))); }
            rmmod pbtrace
            echo > $T/trace
            insmod /root/pbtrace.ko
            attached
            echo 1 > $D/events/sched/enable
            attached
            echo 0 > $D/events/sched/enable
            pbtrace record -- true
            attached
            echo 0 > $T/events/probes/enable
            echo > $T/kprobe_events""")
        self.assertEqual((idle, idle_again), (0, 0))
        self.assertGreater(busy, 3)

    def test_idle_module_holds_under_2_mib(self) -> None:
        """All that the kernel has less of, with caches emptied and per-CPU free lists counted."""
        without, loaded, after_use = self.numbers("""
            free_kb() {
                echo 2 > /proc/sys/vm/drop_caches
                for cache in /sys/kernel/slab/*/shrink; do echo 1 > $cache; done
                echo 1 > /proc/sys/vm/stat_refresh
                awk '/pages free/ { n += $3 } /count:/ { n += $2 } END { print n * 4 }' /proc/zoneinfo
            }
            # Memory that is freed late only ever makes a reading too low.
            settled() { for i in 1 2 3; do usleep 200000; free_kb; done | sort -n | tail -1; }
            pbtrace record -o /dev/null -- true
            rmmod pbtrace
            settled
            insmod /root/pbtrace.ko
            settled
            pbtrace record -o /dev/null -- true
            settled""")
        print(f"# idle: {without - loaded} KiB; after a recording: {without - after_use} KiB")
        self.assertIn(without - loaded, range(100, 2048))
        self.assertLess(without - after_use, 2048)

    def test_tool_stays_under_16_mib(self) -> None:
        for options in ("", "--compress"):
            (peak_kb,) = self.numbers(f"""
                start pbtrace record -o /dev/null {options}
                repeat mark 15000 4000
                peak_memory $R
                finish""")
            self.assertIn(peak_kb, range(500, 16384), options)
