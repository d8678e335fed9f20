# SPDX-License-Identifier: GPL-2.0
"""Recording for long, on big machines, and beside isolated CPUs."""

import re

from harness import Machine, Trace
from record_support import RecordTest, closing, marks

LONG = 3600


class Volume(RecordTest):
    def test_silent_loss(self) -> None:
        self.check_silent_loss(1000000, LONG)

    def test_short_lived_tasks(self) -> None:
        self.check_short_lived_tasks(3000, LONG)


class Latency(RecordTest):
    machine = Machine(cpus=1, icount=True)

    def test_one_delay_in_a_minute_of_load(self) -> None:
        self.check_delay_is_caught(60, LONG)


class EightCpus(RecordTest):
    # On a small host, many emulated CPUs cannot boot together in the time allowed.
    machine = Machine(cpus=8, append="maxcpus=1")

    def record(self, options: str, ending: str) -> Trace:
        """The recorder finds several batches waiting, on all the CPUs."""
        cpus = int(self.machine.cpus)
        self.marks = list(range(3200 // cpus)) * cpus
        self.sh(f"""
            for cpu in $(seq {cpus - 1}); do echo 1 > /sys/devices/system/cpu/cpu$cpu/online; done
            start taskset -c 0-{cpus - 1} pbtrace record {options} -b 2M -e sched_switch
            await 'ls . /tmp | grep -q trace'
            stall
            for cpu in $(seq 0 {cpus - 1}); do taskset -c $cpu repeat mark {3200 // cpus} 4000; done
            kill -CONT $R
            {ending}""", LONG)
        return self.joined(*self.files())

    def assert_whole(self, trace: Trace) -> None:
        self.assert_stands_alone(trace)
        self.assertEqual(trace.value("""select count(distinct cpu) from sched join thread using (utid)
                                        where name = 'repeat'"""), self.machine.cpus)
        self.assertEqual(marks(trace), self.marks)

    def test_each_has_a_lane_and_several_threads_drain(self) -> None:
        trace = self.record("--own-syscalls -e syscall:io_uring_enter",
                            "await '[ $(stat -c %s trace.pftrace) -gt 12000000 ]'; finish")
        self.assert_whole(trace)
        self.assertGreater(trace.value("""
            select count(distinct utid) from ftrace_event
            where name = 'sys_exit' and extract_arg(arg_set_id, 'ret') > 0"""), 1)

    def test_compressed_and_rotated(self) -> None:
        self.assert_whole(self.record("--compress --rotate-size 20K", "finish"))
        self.assertGreater(len(self.files()), 3)

    def test_a_kill_leaves_no_hole(self) -> None:
        """Not in /out: 9p puts a write that a kill interrupts at the wrong offset."""
        trace = self.record("-o /tmp/trace", """
            until [ $(stat -c %s /tmp/trace) -gt 4000000 ]; do :; done
            kill -9 $R; wait $R || true
            cp /tmp/trace .""")
        trace.assert_clean()
        self.assertNotIn(bytes(1024), trace.path.read_bytes())
        self.assertGreater(len(marks(trace)), 900)


class ManyCpus(EightCpus):
    machine = Machine(cpus=64, append="maxcpus=1")


class TwoNodes(RecordTest):
    machine = Machine(cpus="2,sockets=2", qemu_args=" ".join(
        f"-object memory-backend-ram,id=ram{n},size=1G -numa node,cpus={n},memdev=ram{n}" for n in (0, 1)))

    def test_each_ring_is_on_the_node_of_its_cpu(self) -> None:
        before_0, before_1, after_0, after_1 = self.numbers("""
            used() { awk '/MemUsed/ { print $4 }' /sys/devices/system/node/node[01]/meminfo; }
            echo 204800 >$D/buffer_kb
            used
            taskset 1 sh -c "echo sched_switch >$D/set_event"
            used""")
        for taken in after_0 - before_0, after_1 - before_1:
            self.assertAlmostEqual(taken, 204800, delta=20000)


class IsolatedCpu(RecordTest):
    machine = Machine(cpus=4, append="nohz_full=3 isolcpus=3")

    def test_gets_no_interrupt_and_no_reader(self) -> None:
        # The timer's own ticks go on if the kernel cannot stop them, so they are left out.
        *allowed, before, after = self.sh("""
            calls() { awk '/^ *(CAL|IWI|RES|TLB|IPI[0-9]+):/ { n += $5 } END { print n }' /proc/interrupts; }
            taskset 8 repeat spin 0 &
            start taskset f pbtrace record -b 1M
            await 'test -s trace.pftrace'
            taskset 8 true
            sleep 2
            before=$(calls)
            for round in 1 2 3 4 5; do repeat mark 100 4000; sleep 1; done
            awk '/Cpus_allowed_list/ { print $2 }' /proc/$R/task/*/status
            echo $before $(calls)
            finish""", LONG).split()
        self.assertEqual(set(allowed), {"0-2"})
        self.assertEqual(after, before)
        trace = self.trace()
        ran = trace.column("select name from sched join thread using (utid) where cpu = 3")
        self.assertIn("repeat", ran)
        self.assertEqual([name for name in ran if re.match("pbtrace|iou-", name)], [])


class TracingItself(RecordTest):
    machine = Machine(cpus=1, icount=True, disks_mb=(256,))

    def test_growth_is_small_and_flat(self) -> None:
        self.addCleanup(self.sh, "umount /mnt")
        start, middle, end = self.numbers("""
            modprobe ext4
            mke2fs /dev/vda >/dev/null
            mount -t ext4 -o sync /dev/vda /mnt
            start pbtrace record -e raw_syscalls,sched,block -o /mnt/trace
            for pause in 40 30 30; do sleep $pause; stat -c %s /mnt/trace; done
            finish
            cp /mnt/trace trace.pftrace""", LONG)
        print(f"# grew by {middle - start} and then {end - middle} bytes in 30 s")
        self.assertLess(end - start, 2 << 20)
        self.assertLess(end - middle, 1.5 * (middle - start))
        trace = self.trace()
        trace.assert_clean()
        own = "utid in (select utid from thread where name = 'pbtrace')"
        self.assertGreater(trace.value(f"select count(*) from sched where {own}"), 100)
        self.assertEqual(trace.value(
            f"select count(*) from ftrace_event where name glob 'sys_e*' and {own}"), 0)
        self.assertGreater(trace.value("select count(*) from ftrace_event where name glob 'block_*'"), 60)


class TooBigToOpen(RecordTest):
    machine = Machine(cpus=1)
    MARKS = 1100000  # of 4000 bytes: past 4 GiB

    def record(self, options: str) -> None:
        """Each round fits the ring, and waits until the file has most of it."""
        self.sh(f"""
            start pbtrace record -e sched_switch -b 64M {options}
            for round in $(seq {self.MARKS // 10000}); do
                repeat mark 10000 4000
                await 'grep -q poll /proc/$R/wchan'
            done
            [ $(peak_memory $R) -lt 16384 ]
            finish""", LONG)
        self.assertEqual(closing(self.said()).lost, 0)

    def test_one_file(self) -> None:
        self.record("")
        self.assertGreater((self.guest.out / "trace.pftrace").stat().st_size, 1 << 32)
        # Perfetto cannot load this much. The tool must, in far less memory than that.
        summary = self.sh("ulimit -d 262144; TMPDIR=/out pbtrace summary trace.pftrace", LONG)
        self.assertRegex(summary.replace(",", ""), rf"print +{self.MARKS}\b|\b{self.MARKS} .*print")

    def test_rotated(self) -> None:
        self.record("--rotate-size 32M --keep 2")
        self.assertGreater(int(re.search(r"in (\d+) files", self.said())[1]), 128)
        self.assertEqual(len(self.files()), 2)
        found = []
        for name in self.files():
            self.assert_stands_alone(trace := self.trace(name))
            found += marks(trace)
        self.assertEqual(found, [n % 10000 for n in range(self.MARKS - len(found), self.MARKS)])
