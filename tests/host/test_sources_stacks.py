# SPDX-License-Identifier: GPL-2.0
"""CPU samples, stacks on events, and why threads block."""

from collections import Counter

import sources
from harness import Trace
from sources import DEFAULT, RECORD, SAVE, stacks

HOT = "thread.name glob 'hot*'"
CALLERS = "main;hot_outer;hot_middle"
SPIN = f"{CALLERS};hot_spin"


def share(seen: Counter[str], *parts: str) -> float:
    return sum(n for stack, n in seen.items() if all(p in stack for p in parts)) / seen.total()


class StackTest(sources.SourceTest):
    def assert_spinning(self, trace: Trace) -> None:
        self.assertNotIn("no stack", stacks(trace))
        self.assertGreater(share(stacks(trace, HOT), SPIN), 0.8, stacks(trace, HOT))


class Counted(StackTest):
    machine = sources.COUNTED

    def test_a_flame_graph_of_processes_that_have_exited(self) -> None:
        self.guest.check(f"{RECORD} -e sched_switch --sample 4kHz -- sh -c 'hot user 50; hot32 user 50'")
        trace = self.clean_trace()
        for name in ("hot", "hot32"):
            seen = stacks(trace, f"thread.name = '{name}'")
            self.assertAlmostEqual(seen.total(), 200, delta=10)
            self.assertGreater(share(seen, SPIN), 0.9, seen)
        self.assertEqual(trace.column("""
            select distinct mapping.name from stack_profile_frame frame
            join stack_profile_mapping mapping on mapping.id = frame.mapping
            where frame.name = 'hot_spin' and length(build_id) = 40 order by 1"""),
            ["/usr/bin/hot", "/usr/bin/hot32"])
        # A stack is written once, and then its id.
        self.assertLess(trace.decode_raw().count("\n    7 {"), 100)

    def test_kernel_frames_lie_under_their_user_callers(self) -> None:
        self.guest.check(f"{RECORD} -e sample=10000 -- sh -c 'hot kernel 20; hot remap 20'")
        seen = stacks(self.clean_trace(), HOT)
        for call in ("vfs_read", "mprotect_fixup"):
            self.assertGreater(share(seen, call), 0.3, seen)
            # mprotect() holds the lock that would let us look its caller up. The thread
            # also makes both calls before it reaches main().
            self.assertAlmostEqual(share(seen, "main;hot_outer;", call), share(seen, call), delta=0.01)
        self.assertEqual(share(seen, "hrtimer_interrupt"), 0)
        # That is the padding before a function.
        self.assertEqual(share(seen, "__pfx_"), 0)

    def test_a_replaced_program_lends_no_names(self) -> None:
        self.guest.check(f"""
            cp /usr/bin/hot /tmp; echo sample=4000 >{DEFAULT}/set_event
            /tmp/hot user 10
            cp /usr/bin/block_load /tmp/new; mv /tmp/new /tmp/hot; {SAVE}""")
        self.assertEqual(self.clean_trace().column("""
            select distinct coalesce(frame.name, '') from stack_profile_frame frame
            join stack_profile_mapping mapping on mapping.id = frame.mapping
            where mapping.name = '/tmp/hot'"""), [""])

    def test_a_program_on_an_overlay_has_its_own_path(self) -> None:
        self.addCleanup(self.guest.run, "umount /mnt")
        self.guest.check(f"""
            cd /tmp; mkdir lower upper work; cp /usr/bin/hot lower
            modprobe overlay
            mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work /mnt
            echo sample=4000 >{DEFAULT}/set_event; /mnt/hot user 20; {SAVE}""")
        self.assertEqual(self.clean_trace().column("""
            select distinct mapping.name from stack_profile_frame frame
            join stack_profile_mapping mapping on mapping.id = frame.mapping
            where frame.name = 'hot_spin'"""), ["/mnt/hot"])

    def test_wrapped_rings_have_their_names(self) -> None:
        self.guest.check(f"""
            echo 256 >{DEFAULT}/buffer_kb; echo ring >{DEFAULT}/mode
            echo sample=50000 >{DEFAULT}/set_event
            hot user 220
            echo 0 >{DEFAULT}/enable
            pbtrace snapshot -o /out/trace.pftrace
            echo >{DEFAULT}/set_event
            pbtrace snapshot -o /out/later.pftrace""")
        for name in ("trace.pftrace", "later.pftrace"):
            trace = self.clean_trace(name)
            self.assert_spinning(trace)
            self.assertLess(stacks(trace).total(), self.stats()[0])

    def test_rotated_pieces_have_their_names(self) -> None:
        self.guest.check(f"{RECORD} -b 256K -e sample=50000 --rotate-size 64K -- hot user 170")
        pieces = sorted(path.name for path in self.guest.out.iterdir())
        self.assertGreater(len(pieces), 3)
        for piece in pieces[-3:-1]:
            self.assert_spinning(self.clean_trace(piece))

    def test_lost_samples_are_counted(self) -> None:
        self.guest.check(f"""
            echo 256 >{DEFAULT}/buffer_kb; echo $$ >{DEFAULT}/pids; echo 1 >{DEFAULT}/follow
            echo sample=50000 >{DEFAULT}/set_event; hot user 200; {SAVE}""")
        kept, lost = self.stats()
        self.assertGreater(lost, 0)
        self.assertAlmostEqual(kept + lost, 10000, delta=1000)
        self.assertEqual(stacks(self.clean_trace("trace.pftrace", *sources.LOSS)).total(), kept)

    def test_the_function_in_which_a_thread_slept(self) -> None:
        self.addCleanup(self.guest.run, "rmmod null_blk")
        wchans = self.guest.check(f"""
            modprobe null_blk irqmode=2 completion_nsec=1000000000
            {RECORD} -e sched_process_exit --blocked -- sh -c '
                dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4096 count=1 & reader=$!
                sleep 1 & sleeper=$!
                usleep 500000
                for pid in $reader $sleeper; do echo $pid $(cat /proc/$pid/wchan); done
                wait'""").splitlines()
        trace = self.clean_trace()
        for line, state, io_wait, call in zip(wchans, "DS", (1, 0), ("vfs_read", "nanosleep"),
                                              strict=True):
            pid, wchan = line.split()
            self.assertEqual(trace.query(f"""
                select state, io_wait, blocked_function from thread_state join thread using (utid)
                where tid = {pid} and dur > 9e8"""), [(state, io_wait, wchan)])
            self.assertGreater(share(stacks(trace, f"tid = {pid}"), "[blocked];", call, wchan), 0)
            self.assertIn(f"caller={wchan} io_wait={io_wait}",
                          self.guest.check("pbtrace report /out/trace.pftrace"))
        # Every sleep has its own reason.
        self.assertEqual(trace.value("""
            select count(*) from thread_state
            where state in ('S', 'D', 'I') and blocked_function is null and ts between
                (select min(ts) from perf_sample) and (select max(ts) from perf_sample)"""), 0)


class Parallel(StackTest):
    def test_stacks_on_events_of_both_routes(self) -> None:
        self.guest.check(f"""
            {RECORD} -F -e sched_process_fork --stacks -e sched_process_exit \\
                -e kprobe:vfs_write,fib_table_lookup --stacks -- \\
                sh -c '/bin/true; echo >/tmp/file; ping -c 1 127.0.0.1 >/dev/null'""")
        trace = self.clean_trace()
        seen = stacks(trace)
        roots = Counter(stack.split(";")[0] for stack in seen.elements())
        self.assertEqual(set(roots),
                         {"sched:sched_process_fork", "kprobe:vfs_write", "fib:fib_table_lookup"})
        self.assertEqual(roots["sched:sched_process_fork"], trace.value(
            "select count(*) from ftrace_event where name = 'sched_process_fork'"))
        # Nothing of the tracer is left on top.
        self.assertEqual({stack.split(";")[-1] for stack in seen},
                         {"kernel_clone", "vfs_write", "fib_table_lookup"})

    def test_stacks_follow_filters_and_the_choice_of_events(self) -> None:
        self.guest.check(f"""
            echo stacks >{DEFAULT}/set_event
            echo 'signal:signal_generate sig == 28' >{DEFAULT}/set_filter
            kill -WINCH $$
            echo signal_generate >{DEFAULT}/set_event
            kill -WINCH $$; kill -URG $$; kill -WINCH $$
            echo '!signal_generate' >{DEFAULT}/set_event
            kill -WINCH $$; {SAVE}""")
        seen = stacks(self.clean_trace())
        self.assertEqual((seen.total(), share(seen, "signal:signal_generate;", "sys_kill")), (2, 1))

    def test_all_three_keep_to_a_cgroup(self) -> None:
        self.addCleanup(self.guest.run, "rmdir /sys/fs/cgroup/inside")
        self.guest.check(f"""
            mkdir /sys/fs/cgroup/inside
            {RECORD} --cgroup /inside -e sched_switch --stacks --blocked --sample 1000 -- sh -c '
                hot32 user 100
                sh -c "echo 0 >/sys/fs/cgroup/inside/cgroup.procs; usleep 1000; exec hot user 100"'""")
        trace = self.clean_trace()
        self.assertEqual(trace.value("select count(distinct perf_session_id) from perf_sample"), 3)
        self.assertLessEqual(set(trace.column("select name from perf_sample join thread using (utid)")),
                             {"hot", "usleep"})

    def test_sampling_follows_hotplug_and_the_chosen_cpus(self) -> None:
        online = "/sys/devices/system/cpu/cpu1/online"
        self.guest.check(f"""
            timers() {{ grep -c on_tick /proc/timer_list || true; }}
            echo 0 >{online}
            echo 0 >{DEFAULT}/cpus; echo sample >{DEFAULT}/set_event
            echo 1 >{DEFAULT}/cpus
            [ $(timers) = 0 ]
            for i in 1 2; do echo 1 >{online}; echo 0 >{online}; done
            echo 1 >{online}
            taskset 1 hot user 100; taskset 2 hot user 1000; {SAVE}
            [ $(timers) = 0 ]""")
        trace = self.clean_trace()
        self.assertEqual(trace.column(f"""select distinct cpu from perf_sample
                                          join thread using (utid) where {HOT}"""), [1])
        self.assertGreater(share(stacks(trace), SPIN), 0)

    def test_a_real_time_thread_that_is_sampled_holds_up_no_other(self) -> None:
        """It spins until a sibling has mapped memory, with no throttle to break a deadlock."""
        throttle = "/proc/sys/kernel/sched_rt_runtime_us"
        self.addCleanup(self.guest.run, f"echo 950000 >{throttle}")
        self.guest.check(f"echo -1 >{throttle}; taskset 1 {RECORD} -e sample=1000 -- spin_for_mmap")
        self.assertGreater(stacks(self.clean_trace(), "thread.name = 'spin_for_mmap'").total(), 0)

    def test_bad_options_are_refused(self) -> None:
        for rate in ("0", "-5", "fast", "50001", "99k", "1.5", "18446744073709551617"):
            self.assert_refused(f"{RECORD} -e sched_process_exec --sample={rate} -- true",
                                f"'{rate}' is not a rate from 1 to 50000 Hz")
        self.assert_refused(f"{RECORD} -e sample --stacks -- true", "follows no kernel event")
        self.assert_refused(f"{RECORD} -e kfree,stacks=kmalloc -- true", "none of the events that are on")
        self.assert_refused(f"{RECORD} -e blocked=1 -- true", "takes no configuration")
        self.assertEqual(list(self.guest.out.iterdir()), [])
