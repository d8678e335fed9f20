# SPDX-License-Identifier: GPL-2.0
"""The flight recorder: rings, snapshots and triggers."""

from harness import Machine
from record_support import RecordTest, causes, closing, marks, slices, stat


class Snapshots(RecordTest):
    machine = Machine(disks_mb=(32,))

    def test_wrapped_ring(self) -> None:
        self.sh("""
            echo ring > $D/mode
            echo 1024 > $D/buffer_kb
            for events in sched irq workqueue; do echo 1 > $D/events/$events/enable; done
            for name in first second; do
                for cpu in 1 2; do
                    taskset $cpu sh -c 'repeat spawn 5; repeat mark 800 4000'
                done
                repeat spawn 20
                name_threads gone-$name >/dev/null
                pbtrace snapshot -o $name
            done
            [ $(cat $D/stats/lost) = 0 ]""")
        for name in ("first", "second"):
            trace = self.trace(name)
            self.assert_stands_alone(trace)
            self.assertEqual(trace.column(f"""select process.name from thread
                join process using (upid) where thread.name = 'gone-{name}'"""), ["name_threads"])
            self.assertIn("rcu", " ".join(trace.column("""
                select distinct name from sched join thread using (utid) where tid between 1 and 50""")))
            self.assertGreater(stat(trace, "ftrace_cpu_overrun_delta"), 1000)
            covered = trace.value("select ts from slice where name = 'all CPUs covered'")
            first = trace.column("select min(ts) from ftrace_event where name = 'print' group by ucpu")
            self.assertEqual(len(first), 2)
            self.assertGreater(covered, min(first))
            self.assertEqual(trace.value(f"""select count(*) from ftrace_event
                where name = 'print' and ts > {covered} and ts < {max(first)}"""), 0)

    def test_snapshots_leave_no_gap(self) -> None:
        self.sh("""
            start pbtrace record --ring -e sched_switch
            sh -c 'repeat mark 30000; touch /tmp/done' &
            until [ -e /tmp/done ]; do pbtrace snapshot -s $(basename $OWN) -o /tmp/copy; done
            finish""")
        self.assertEqual(closing(self.said()).lost, 0)
        self.assertEqual(marks(self.trace()), list(range(30000)))

    def test_snapshot_of_a_ring_that_is_being_overwritten(self) -> None:
        self.sh("""
            echo ring > $D/mode
            echo 256 > $D/buffer_kb
            echo sched:sched_switch > $D/set_event
            taskset 2 repeat mark 0 100 &
            await '[ $(cat $D/stats/overwritten) -gt 0 ]'
            taskset 1 pbtrace snapshot
            kill $!
            [ $(cat $D/stats/lost) = 0 ]""")
        trace = self.trace()
        trace.decode_raw()
        self.assert_stands_alone(trace)
        self.assert_consecutive(marks(trace))

    def test_a_stalled_disk_costs_neither_the_past_nor_new_events(self) -> None:
        """The ring is overwritten before the file can be made."""
        self.addCleanup(self.guest.run, "fsfreeze --unfreeze /mnt; umount /mnt")
        lost, = self.numbers("""
            modprobe ext4; mke2fs /dev/vda >/dev/null; mount -t ext4 /dev/vda /mnt
            echo ring > $D/mode; echo 4096 > $D/buffer_kb; echo sched_process_exec > $D/set_event
            taskset 1 repeat mark 1500 4000
            usleep 200000
            fsfreeze --freeze /mnt
            pbtrace snapshot -o /mnt/trace & R=$!
            await "grep -q 'State:.D' /proc/$R/status && [ \$(ls /proc/$R/task | wc -l) = 2 ]"
            for i in $(seq 100); do
                [ $(ls /proc/$R/task | wc -l) = 2 ] || break
                taskset 1 repeat mark 8 4000; usleep 50000
            done
            taskset 1 repeat mark 1200 4000
            fsfreeze --unfreeze /mnt
            wait $R
            cp /mnt/trace trace.pftrace
            [ $(ls -A /mnt | grep -vc lost+found) = 1 ]
            cat $D/stats/lost""")
        found = marks(self.trace())
        self.assertEqual((lost, found), (0, list(range(1500 - len(found), 1500))))
        self.assertGreater(len(found), 700)

    def test_a_quiet_ring_is_saved_as_a_pipe_gets_it(self) -> None:
        """The file is written from the mapping, and the pipe from a copy."""
        self.sh("""
            echo ring > $D/mode; echo sched_process_exec > $D/set_event
            taskset 1 repeat mark 3000 4000
            echo 0 > $D/enable
            usleep 200000
            pbtrace snapshot -o file
            pbtrace snapshot -o - | cat > pipe""")
        found = marks(self.trace("file"))
        self.assertGreater(len(found), 1900)
        self.assertEqual(found, list(range(3000 - len(found), 3000)))
        self.assertEqual(marks(self.trace("pipe")), found)

    def test_snapshot_of_a_full_stream_tells_of_the_loss(self) -> None:
        self.assertRegex(self.sh("""
            echo 256 > $D/buffer_kb
            echo sched:sched_switch > $D/set_event
            repeat mark 300 4000
            pbtrace snapshot 2>&1"""), r"has dropped \d+ events")

    def test_sigusr2(self) -> None:
        self.sh("""
            start pbtrace record --ring
            pbtrace mark before
            [ -z "$(ls)" ]
            kill -USR2 $R
            saved trace.0001.pftrace
            pbtrace mark after
            finish""")
        self.assertEqual(self.files(), ["trace.0001.pftrace", "trace.pftrace"])
        snapshot, final = map(self.trace, self.files())
        self.assertEqual(causes(snapshot), ["SIGUSR2"])
        self.assertEqual((slices(snapshot, "before"), slices(snapshot, "after")), (1, 0))
        self.assertEqual((slices(final, "before"), slices(final, "after")), (1, 1))

    def test_ring_into_a_named_pipe(self) -> None:
        self.assertEqual(self.sh("""
            mkfifo /tmp/pipe
            cat /tmp/pipe > trace.pftrace &
            start pbtrace record --ring -o /tmp/pipe
            repeat mark 10
            kill -USR2 $R
            await 'grep -q "no snapshot" /tmp/said'
            finish
            wait
            ls /tmp"""), "pipe\nsaid\n")
        self.assertEqual(marks(self.trace()), list(range(10)))


class Triggers(RecordTest):
    machine = Snapshots.machine

    def test_each_kind_rearming_and_the_bound_on_files(self) -> None:
        self.sh("""
            start pbtrace record --ring -b 256K --after 0 --keep 5 -e sched_switch \\
                --trigger 'sched_process_exit if comm == "culprit"' \\
                --trigger 'syscall > 300ms if comm == "usleep"' \\
                --trigger 'mark if buf ~ "*slow*"'
            echo dropped > $OWN/fire;              saved trace.0001.pftrace
            name_threads innocent; /bin/usleep 1; pbtrace mark quick
            name_threads culprit;                  saved trace.0002.pftrace
            /bin/usleep 300001;                    saved trace.0003.pftrace
            pbtrace mark slow request;             saved trace.0004.pftrace
            echo from the session > $OWN/fire;     saved trace.0005.pftrace
            echo from the top > $P/fire;           saved trace.0006.pftrace
            finish""")
        expected = [r"sched_process_exit .* in culprit \(", r"usleep \(\d+\) spent \d{6,} us",
                    r"^mark .* in pbtrace \(", "^from the session$", "^from the top$"]
        names = [f"trace.000{number}.pftrace" for number in range(2, 7)]
        self.assertEqual(self.files(), [*names, "trace.pftrace"])
        self.assertEqual(self.said().count("triggered by"), 6)
        for name, pattern in zip(names, expected):
            with self.trace(name) as trace:
                self.assert_stands_alone(trace)
                (cause,) = causes(trace)
                self.assertRegex(cause, pattern)

    def test_time_after_outlasts_sigusr2_and_is_saved_at_exit(self) -> None:
        self.sh("""
            start pbtrace record --ring --trigger mark --after 1h
            pbtrace mark cause
            kill -USR2 $R
            saved trace.0001.pftrace
            pbtrace mark effect
            finish""")
        trace = self.trace("trace.0002.pftrace")
        self.assertRegex("".join(causes(trace)), "^mark: ")
        self.assertEqual(trace.column("""select name from slice
            where name in ('cause', 'trigger', 'effect') order by ts"""), ["cause", "trigger", "effect"])

    def test_moment_is_kept_while_the_recorder_is_stalled(self) -> None:
        (lost,) = self.numbers("""
            taskset -p 1 $$ >/dev/null
            start pbtrace record --ring -b 512K -e syscall:getppid -f 'comm == "repeat"' \\
                --trigger 'mark if buf ~ "*moment*"'
            stall
            repeat mark 1000 1000
            pbtrace mark moment
            repeat getppid 50000
            cat $OWN/stats/lost
            kill -CONT $R
            saved trace.0001.pftrace
            repeat mark 1000 1000
            [ $(cat $OWN/stats/lost) = $(sed -n 's/.*events, \\([0-9]*\\) lost.*/\\1/p' /tmp/said) ]
            finish""")
        trace = self.trace("trace.0001.pftrace")
        self.assertEqual(slices(trace, "moment"), 1)
        self.assertGreater(len(marks(trace)), 150)
        self.assert_loss_shown(trace, lost)

    def test_saves_early_rather_than_lose_the_moment(self) -> None:
        self.sh("""
            start pbtrace record --ring -b 1M --trigger 'mark if buf ~ "*moment*"' --after 1h
            pbtrace mark moment
            until grep -q trace.0001 /tmp/said; do repeat mark 20 4000; done
            finish""")
        self.assertIn("saving early", self.said())
        self.assertEqual(slices(self.trace("trace.0001.pftrace"), "moment"), 1)

    def test_sysfs_session_keeps_its_moment_for_snapshot(self) -> None:
        self.sh("""
            echo ring > $D/mode
            echo 256 > $D/buffer_kb
            echo sched:sched_switch > $D/set_event
            echo 'mark if buf ~ "*moment*"' > $D/triggers
            pbtrace mark moment
            repeat mark 500 4000
            pbtrace snapshot -o /nowhere/trace || pbtrace snapshot
            lost=$(cat $D/stats/lost)
            repeat mark 500 4000
            [ $(cat $D/stats/lost) = $lost ]""")
        trace = self.trace()
        self.assertEqual(slices(trace, "moment"), 1)
        self.assertEqual(len(causes(trace)), 1)


class Latency(RecordTest):
    machine = Machine(cpus=1, icount=True)

    def test_delay_is_caught_with_its_culprit(self) -> None:
        self.check_delay_is_caught(3)
