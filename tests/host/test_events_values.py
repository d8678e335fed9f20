# SPDX-License-Identifier: GPL-2.0
"""Each kind of field, probes, system calls, and modules that come and go."""

import os
import re
import struct

from events_support import FIRE, MODULES, OUT, SESSION, TRACEFS, events_of, fields_of
from harness import KERNEL, GuestTest, Trace

COMPAT = 1 << 29
ARM64 = KERNEL.endswith("arm64")


class EventsTest(GuestTest):
    modules = MODULES

    def record(self, arguments: str) -> Trace:
        self.guest.check(f"pbtrace record {OUT} {arguments}")
        trace = self.trace()
        trace.assert_clean()
        return trace


class Fields(EventsTest):
    def test_every_kind(self) -> None:
        trace = self.record(f"-e test_events -- sh -c 'echo 1 >{FIRE}/kinds'")
        trace.decode_raw()
        numbers = fields_of(trace, "test_numbers")
        code = int(self.guest.check("grep -w fire_nested /proc/kallsyms")[:16], 16) - 2**64
        self.assertEqual([row["s64"] for row in numbers], [0, 1, -1, 200, -70000, -2**63, 2**63 - 1])
        self.assertEqual(numbers[4], {
            "s8": -112, "u8": 144, "s16": -4464, "u16": 61072, "s32": -70000, "u32": 2**32 - 70000,
            "s64": -70000, "u64": -70000, "truth": 1, "pointer": -70000, "function": code,
            "dev": os.makedev(259, 70000)})

        texts = fields_of(trace, "test_texts")
        for row, text in zip(texts, ["", "short", "twelve bytes and more", "x" * 1500], strict=True):
            self.assertEqual(row, {"fixed": text[:12], "dynamic": text, "relative": text,
                                   "pointed": text[:256], "null": "0x0"})

        fixed = {"signeds": "{1,-2,2147483647}", "unsigneds": "{1,4294967294,2147483647}",
                 "bytes": "01000000fe", "whole": "01000000feffffffffffff7f00000080",
                 "bits": "{3,18446744073709551615}", "cpus": "0-1"}
        self.assertEqual(fields_of(trace, "test_arrays"), [
            fixed | {"ints": "{}", "halves": "{}"},
            fixed | {"ints": "{1,-2}", "halves": "{1,0,65534,65535}"}])
        self.assertEqual(fields_of(trace, "test_addresses"), [{
            "saddr": "32.1.13.184", "gw4": "32.1.13.184", "daddr_v6": "2001:db8::1",
            "addr": "[2001:db8::1]:443", "lladdr": "0a0001bb".ljust(64, "0")}])
        self.assertEqual(fields_of(trace, "test_wide"), [
            {f"f{n}": -n for n in range(10, 40)} |
            {"more": " ".join([*(f"f{n}={-n}" for n in range(40, 50)), "last=end"])}])

    def test_functions_have_names_and_tracks_lose_no_field(self) -> None:
        trace = self.record("-e timer:hrtimer_expire_entry,kmem:kmalloc,sock,signal -- stir /tmp")
        self.assertIn("it_real_fn", {row["function"]
                                     for row in fields_of(trace, "hrtimer_expire_entry")})
        self.assertRegex(self.guest.check("pbtrace report /out/trace.pftrace"),
                         r"kmalloc.* call_site=[a-z_]\w+\+0x")
        states = events_of(trace, "e.name glob 'inet_sock_set_state*'")
        for event, extra in zip(states[::2], states[1::2], strict=True):
            self.assertEqual((extra.name, extra.ts), (f"{event.name}_extra", event.ts))
        # The kernels that are compiled for the tests have no IPv6.
        has_ipv6 = not self.guest.run("test -e /proc/net/if_inet6").status
        self.assertEqual("::1" in {event.fields.get("daddr_v6") for event in states}, has_ipv6)
        self.assertEqual(trace.value("select count(*) from slice where name glob 'TCP_ESTAB*'"),
                         4 if has_ipv6 else 2)

    def test_a_return_address_is_never_one_of_ours(self) -> None:
        """A filter has the record filled in further from the tracepoint."""
        if KERNEL in ("6.1", "6.1-rt"):  # where no event has one
            self.assertEqual(self.guest.check("pbtrace list -n sock | grep -c data_ready || :"), "0\n")
            return
        for options in "", "-f 'family == 2'":
            self.guest.check(f"pbtrace record {OUT} -e sk_data_ready {options} -- stir /tmp")
            lines = self.guest.check("pbtrace report -e sk_data_ready /out/trace.pftrace").splitlines()
            self.assertEqual([line for line in lines if "[pbtrace]" in line], [])
            self.assertRegex("\n".join(lines), r" ip=(tcp|sock|udp|__)")

    def test_list_shows_routes_and_fields(self) -> None:
        listed = self.guest.check("pbtrace list sched_waking test_tick")
        self.assertRegex(listed, r"sched:sched_waking +compiled .*pid_t pid, int prio")
        self.assertRegex(listed, r"test_events:test_tick +general +int n\n")
        self.guest.check(f"""
            pbtrace list -n '*' | sort >/tmp/ours
            sort {TRACEFS}/available_events | cmp - /tmp/ours""")


class GeneralRoute(EventsTest):
    def test_what_perf_drops_is_counted(self) -> None:
        stats = self.guest.check(f"""
            echo test_events:test_tick test_events:test_outer >{SESSION}/set_event
            for mask in 1 2; do
                taskset $mask sh -c 'echo 100 >{FIRE}/ticks; echo 7 >{FIRE}/nested'
            done
            echo 0 >{SESSION}/enable
            cat {SESSION}/stats/events {SESSION}/stats/lost
            pbtrace drain {OUT}""")
        # Under kCFI nothing can be counted, as Documentation/events.md says.
        lost = 0 if KERNEL == "clang" else 14
        self.assertEqual(stats.split(), ["214", str(lost)])
        self.assertEqual(self.trace().query("""select cpu, count(*) from ftrace_event
            where name = 'test_tick' group by cpu"""), [(0, 100), (1, 100)])

    def test_a_traced_module_stays_until_its_events_are_off(self) -> None:
        self.guest.check(f"""
            echo test_events:test_numbers sched:sched_process_exec >{SESSION}/set_event
            echo 1 >{FIRE}/kinds""")
        self.assertNotEqual(self.guest.run("rmmod test_events").status, 0)
        self.guest.check(f"""
            for round in 1 2 3 4 5; do
                echo '!test_events' >{SESSION}/set_event
                rmmod test_events
                insmod test_events.ko
                echo test_events:test_numbers >{SESSION}/set_event
                echo 1 >{FIRE}/kinds
            done
            echo '!test_events' >{SESSION}/set_event
            rmmod test_events
            echo 0 >{SESSION}/enable
            pbtrace drain {OUT}""")
        self.trace().assert_clean()
        self.assertEqual(len(fields_of(self.trace(), "test_numbers")), 42)
        self.assertEqual(self.guest.check("pbtrace report /out/trace.pftrace")
                         .count("function=fire_nested"), 42)

    def test_an_event_that_cannot_be_attached_is_named(self) -> None:
        missing = self.guest.run(f"pbtrace record {OUT} -e test_tock -- true")
        self.assertRegex(missing.stderr, "no event matches 'test_tock'.*test_events:test_tick")
        if not ARM64:
            self.assertIn("could not attach irq_vectors:irq_work_exit", self.guest.run(
                f"pbtrace record {OUT} -e 'irq_work_*' -- true").stderr)


class Probes(EventsTest):
    READS = "dd if=/dev/zero of=/dev/null bs=77 count=50"

    def tearDown(self) -> None:
        self.assertEqual(self.guest.check(f"cat {TRACEFS}/dynamic_events"), "")

    def test_kprobe_and_kretprobe(self) -> None:
        trace = self.record(f"-F -e kprobe:vfs_read -e kretprobe:vfs_read -f 'ret == 77' "
                            f"-e syscall:read -- {self.READS}")
        self.assertEqual(len(fields_of(trace, "vfs_read_return")), 50)
        self.assertEqual(len(fields_of(trace, "vfs_read")),
                         trace.value("select count(*) from slice where name = 'sys_read'"))

    def test_kretprobe_with_many_sleepers(self) -> None:
        trace = self.record("""-F -e kretprobe:vfs_read -f 'ret == 7' -- sh -c '
            mkfifo /tmp/fifo; exec 3<>/tmp/fifo
            for i in $(seq 30); do
                dd bs=7 count=1 of=/dev/null <&3 2>/dev/null &
                until grep -q pipe_read /proc/$!/wchan; do usleep 1000; done
            done
            head -c 210 /dev/zero >&3; wait'""")
        self.assertEqual(len(fields_of(trace, "vfs_read_return")), 30)

    def test_a_bad_function_is_refused(self) -> None:
        for name in "no_such_function", "vfs_read+4", "f" * 300:
            status, _, stderr = self.guest.run(f"pbtrace record {OUT} -e kprobe:{name} -- true")
            self.assertNotEqual(status, 0)
            self.assertRegex(stderr, rf"^pbtrace: .*{re.escape(name[:20])}.*\n$")

    def test_a_glob_leaves_the_kprobes_of_another_session_alone(self) -> None:
        self.guest.check(f"echo kprobe:vfs_read >{SESSION}/set_event")
        self.assertEqual(self.guest.check("pbtrace list -n | grep -c ^kprobes: || true"), "0\n")
        self.assertNotEqual(self.guest.run(f"echo 'kprobes:*' >{SESSION}/set_event").status, 0)
        self.guest.check(f"echo >{SESSION}/set_event")

    def test_probes_made_in_tracefs(self) -> None:
        offset = self.guest.check("probed --offset").strip()
        self.guest.check(f"""
            echo "p:mine/opened do_sys_openat2 path=+0(\\$arg2):ustring" >{TRACEFS}/kprobe_events
            echo "r:mine/doubled /usr/bin/probed:{offset} got=\\$retval:s32" >{TRACEFS}/uprobe_events
            pbtrace record -o /out/probes -F -e mine -- sh -c "calls; probed"
            echo >{TRACEFS}/dynamic_events""")
        trace = self.trace("probes")
        self.assertIn("/calls/open", {row["path"] for row in fields_of(trace, "opened")})
        self.assertEqual([row["got"] for row in fields_of(trace, "doubled")], [-2, 0, 2])


class Syscalls(EventsTest):
    def calls(self, arguments: str, program: str = "calls") -> list[str]:
        self.last = self.record(f"-F {arguments} -- {program}")
        return self.last.column("select name from slice where name glob 'sys_*' order by ts")

    def test_by_name_with_paths(self) -> None:
        self.assertEqual(self.calls("-e syscall:openat,syscall:statx,syscall:execve")[-6:], [
            "sys_openat", "sys_openat", "sys_openat", "sys_statx", "sys_execve", "sys_openat"])
        self.assertEqual(self.last.query("""
            select call.name, path.name from slice path, slice call
            where path.name glob '/calls/*' and call.name glob 'sys_*'
              and path.ts between call.ts and call.ts + call.dur order by path.ts"""), [
            ("sys_openat", "/calls/open"), ("sys_openat", "/calls/cold"),
            ("sys_statx", "/calls/stat"), ("sys_execve", "/calls/exec")])

    def test_globs_and_exceptions(self) -> None:
        every = self.calls("-e raw_syscalls")
        self.assertEqual(every.count("sys_getppid"), 1)
        every = every[every.index("sys_write"):]
        for events in "syscall:*", "raw_syscalls":
            some = self.calls(f"-e '{events},!syscall:getppid'")
            self.assertEqual(some[some.index("sys_write"):], [c for c in every if c != "sys_getppid"])
        self.assertEqual(self.calls("-e 'syscall:getp*,syscall:write,!syscall:getpid'")[-2:],
                         ["sys_write", "sys_getppid"])
        self.assertIn("no event is left", self.guest.run(
            f"pbtrace record {OUT} -e 'syscall:read,!syscall:read' -- true").stderr)

    def test_a_filter_holds_for_its_own_calls_only(self) -> None:
        self.calls("-e syscall:openat -f 'ret == -14' -e syscall:statx")
        self.assertEqual([row["ret"] for row in fields_of(self.last, "sys_exit")], [-14, -2])

    def check_arm32_exec(self) -> None:
        """Number 11 is execve to a 32-bit program, and listxattr to the one that it starts."""
        # add r0, pc, #12; mov r1, #0; mov r2, #0; mov r7, #11; svc #0
        code = struct.pack("<5I", 0xe28f000c, 0xe3a01000, 0xe3a02000, 0xe3a0700b, 0xef000000)
        code += b"/usr/bin/calls\0"
        base, start = 0x10000, 84
        header = b"\x7fELF\1\1\1".ljust(16, b"\0") + struct.pack(
            "<2H5I6H8I", 2, 40, 1, base + start, 52, 0, 0x5000000, 52, 32, 1, 0, 0, 0,
            1, 0, base, base, start + len(code), start + len(code), 5, 0x1000)
        (self.guest.out / "arm32").write_bytes(header + code)
        self.guest.check("cp /out/arm32 /tmp; chmod +x /tmp/arm32")
        self.assertNotIn("sys_listxattr", self.calls("-e raw_syscalls", "/tmp/arm32"))
        self.assertEqual(self.last.column("select name from slice where dur < 0"), ["sys_exit_group"])
        self.assertIn({"id": COMPAT | 11, "ret": 0}, fields_of(self.last, "sys_exit"))

    def test_no_call_gets_the_name_of_another(self) -> None:
        names = self.calls("-e raw_syscalls")
        self.assertEqual(names[names.index("sys_getppid") + 1], "sys_openat")
        self.assertLessEqual({-1, 99999}, {row["id"] for row in fields_of(self.last, "sys_enter")})
        if ARM64:
            self.check_arm32_exec()
            return
        self.assertEqual(self.calls("-e raw_syscalls", "calls32")[-1], "sys_execve")
        self.assertIn({"id": COMPAT | 4, "ret": -9}, fields_of(self.last, "sys_exit"))
        # Number 4 is write to a 32-bit program, and stat to a 64-bit one.
        self.calls("-e syscall:stat", "calls32")
        self.assertEqual(fields_of(self.last, "sys_enter"), [])

    def test_an_exec_returns_under_the_id_that_it_began_with(self) -> None:
        names = self.calls("-e raw_syscalls", "calls /usr/bin/calls32 /usr/bin/calls /usr/bin/calls")
        self.assertIn("sys_execveat", names)
        self.assertEqual(self.last.column("select name from slice where dur < 0"), ["sys_exit_group"])
        entered, left = ([row["id"] for row in fields_of(self.last, name)]
                         for name in ("sys_enter", "sys_exit"))
        self.assertEqual(entered[:-1], left[1 - len(entered):])

    def test_the_recorder_leaves_its_own_out(self) -> None:
        own = """select count(*) from ftrace_event e join thread using (utid) join process using (upid)
                 where e.name glob 'sys_e*' and pid = %s"""
        for option, expected in ("", False), ("--own-syscalls", True):
            pid = self.guest.check(f"pbtrace record {OUT} {option} -e raw_syscalls,sys_enter_ioctl "
                                   "-- sh -c 'echo $PPID'")
            self.assertEqual(self.trace().value(own % pid) > 0, expected)
