# SPDX-License-Identifier: GPL-2.0
"""What people type, right and wrong, and what becomes of their files."""

from record_support import PRELUDE, RecordTest, marks

REFUSALS = {
    "record -e sched_swich": "sched_swich.*sched_switch",
    "record -e ''": "-e needs events",
    "record -e sched_switch -f 'nonsense > 1'": "nonsense",
    "record -b 8": "'8' is not a size.*512K",
    "record -b -1M": "not a size",
    "record -b 0K": "not a size",
    "record -b 99999999999999999999G": "not a size",
    "record -b 3G": "memory available; choose a smaller buffer",
    "record -b 1T": "from 256 KiB to 4 GiB",
    "record -d soon": "'soon' is not a time.*250ms",
    "record -d 0": "above 0",
    "record -d": "-d needs a value",
    "record --frobnicate": "bad option --frobnicate",
    "record -o ''": "-o needs the name",
    "record -o /nowhere/trace": "/nowhere/trace: No such file.*-o",
    "record -o /proc/trace --ring": "cannot create /proc/trace",
    "record -o /tmp": "/tmp is a folder",
    "record -o /tmp/ --rotate-size 1M": "/tmp/ is a folder",
    "record -o /dev/null --rotate-time 1s": "cannot rotate",
    "record -o - --rotate-size 1M": "cannot rotate",
    "record -- no-such-program": "cannot run no-such-program",
    "record --ring -- no-such-program": "cannot run no-such-program",
    "record -F": "something to follow",
    "record --keep 3": "add --rotate-size",
    "record --ring --keep 0": "from 1 to",
    "record --trigger mark": "add --ring",
    "record --ring --rotate-time 1s": "leave out",
    "record --ring --trigger mark -o -": "numbered files",
    "record --ring --trigger wakeup": "'wakeup > 20ms'",
    "record --ring --trigger 'wakeup > soon'": "not a time",
    "record --ring --trigger 'latency > 5ms'": "'wakeup > 20ms'",
    "record --ring --trigger sched_swich": "sched_switch",
    "record --ring --trigger sched": "name one",
    "record --ring --trigger 'sched_switch if nonsense == 1'": "nonsense",
    "drain -s nobody": "no session 'nobody'",
    "drain trace.pftrace": "unexpected 'trace.pftrace'",
    "snapshot": "holds nothing",
    "mark": "needs TEXT",
    "recrod": "no command 'recrod'",
}


class BadInput(RecordTest):
    def assert_refused(self, command: str, reason: str) -> None:
        """One line, a non-zero exit, no session left and no file changed."""
        _, after, said = self.guest.run(f"""{PRELUDE}
            cd /home/user
            echo precious > trace.pftrace
            {command} && echo succeeded
            ls $S 2>/dev/null | grep -vx default
            ls -A
            cat trace.pftrace
            rm trace.pftrace""")
        self.assertEqual(after, "trace.pftrace\nprecious\n")
        self.assertRegex(said, rf"\Apbtrace: [^\n]*{reason}[^\n]*\n\Z")

    def test_options(self) -> None:
        for arguments, reason in REFUSALS.items():
            with self.subTest(arguments):
                self.assert_refused(f"pbtrace {arguments}", reason)

    def test_module_not_loaded(self) -> None:
        self.sh("rmmod pbtrace")
        for command in ("record", "drain", "snapshot", "status", "mark x"):
            self.assert_refused(f"pbtrace {command}", "not loaded.*(insmod|status)")

    def test_not_root(self) -> None:
        for command in ("record", "drain", "mark x"):
            self.assert_refused(f"su user -c 'pbtrace {command}'", "root")

    def test_version_mismatch(self) -> None:
        self.assert_refused("future_tool", r"version 99 .* module version \d+; install matching")

    def test_second_drain(self) -> None:
        self.sh("echo 1 > $D/events/sched/enable; start pbtrace drain")
        self.assert_refused("pbtrace drain", r"pid \d+ is already draining")

    def test_trace_is_not_poured_onto_a_terminal(self) -> None:
        screen = self.sh("on_terminal never pbtrace record -o - || echo refused")
        self.assertRegex(screen, r"^pbtrace: .* is a terminal.*\r\nrefused\n$")


class GoodInput(RecordTest):
    def test_sizes(self) -> None:
        sizes = {"512K": 512, "512k": 512, "1M": 1024, "1MiB": 1024, "1mb": 1024, "1.5M": 1536,
                 " 2 M ": 2048, "4K": 256}
        self.assertEqual(self.numbers("\n".join(
            f"pbtrace record -e sched_switch -b '{size}' -- sh -c \"cat $S/record.*/buffer_kb\""
            for size in sizes)), list(sizes.values()))

    def test_times(self) -> None:
        for option, least in (("-d 1", 1), ("-d0.2s", 0.2), ("--duration=200ms", 0.2),
                              ("-d '200 MS'", 0.2), ("-d .005m", 0.3)):
            before, _, after, _ = self.sh(f"""
                cat /proc/uptime; pbtrace drain {option}; cat /proc/uptime""").split()
            self.assertGreaterEqual(float(after) - float(before) + 0.01, least, option)

    def test_triggers(self) -> None:
        self.assertEqual(self.sh("""
            pbtrace record --ring --trigger 'Wakeup>9.5s' --trigger ' syscall > 2m if id == 0' \\
                --trigger 'sched_process_exit if pid == 1' --trigger MARK \\
                -- sh -c "cat $S/record.*/triggers"
            """).splitlines(), ["Wakeup> 9500000000ns", "syscall > 120000000000ns if id == 0",
                                "sched:sched_process_exit if pid == 1", "MARK"])


class Files(RecordTest):
    def test_mode_owner_and_old_file(self) -> None:
        self.assertEqual(self.sh("""
            cd /tmp
            umask 0
            echo first > trace.pftrace
            SUDO_UID=1000 SUDO_GID=1000 pbtrace record -- true
            stat -c '%a %U %G' trace.pftrace
            cat trace.pftrace.old
            pbtrace record --rotate-size 1M -- true
            stat -c '%a %U' trace.0001.pftrace
            ls -A"""), "600 user user\nfirst\n600 root\n"
                       "trace.0001.pftrace\ntrace.pftrace\ntrace.pftrace.old\n")

    def test_links_that_another_user_left_are_not_followed(self) -> None:
        self.assertEqual(self.sh("""
            mkdir -m 777 /tmp/shared
            cd /tmp/shared
            echo precious > /tmp/target
            su user -c 'ln -s /tmp/target a; ln -s /tmp/target a.old; ln -s /tmp/absent b
                        ln -s /tmp/target c.0001; mkfifo pipe'
            ln /tmp/target d
            for name in a b 'c --rotate-size 1M' d; do pbtrace record -o $name -- true; done
            pbtrace record -o pipe -- true 2>&1 | grep -o 'belongs to another user'
            stat -c '%F %a %U' a b c.0001 d | uniq
            cat /tmp/target
            ls /tmp"""), "belongs to another user\nregular file 600 root\nprecious\nshared\ntarget\n")

    def test_own_link_is_followed(self) -> None:
        self.sh("ln -s /out/real /tmp/link; pbtrace record -o /tmp/link -- true; test -L /tmp/link")
        self.assertEqual(self.files(), ["real"])


class Failures(RecordTest):
    def test_no_io_uring(self) -> None:
        # Only the first two take it away on every kernel: root may lock any amount.
        ways = {"forbid_io_uring setup": 1, "forbid_io_uring enter": 1, "ulimit -l 0;": 0}
        switch = "/proc/sys/kernel/io_uring_disabled"
        if not self.guest.run(f"test -e {switch}").status:
            self.addCleanup(self.sh, f"echo 0 > {switch}")
            ways[f"echo 2 > {switch};"] = 1
        for index, (way, notices) in enumerate(ways.items()):
            said = self.sh(f"{way} pbtrace record -e sched_switch -o {index} -- repeat mark 500 999 2>&1")
            self.assertEqual(said.count("using plain writes"), notices, way)
            self.assertEqual(said.count("\n"), notices + 1, said)
        trace = self.joined(*self.files())
        trace.decode_raw()
        self.assertEqual(marks(trace), list(range(500)) * len(ways))

    def test_no_thread_for_io_uring(self) -> None:
        """A process that has unshared its pid namespace may start none."""
        self.sh("""
            echo sched_switch >$D/set_event; repeat mark 500 999; echo 0 >$D/enable
            unshare -p pbtrace drain -o /tmp/trace 2>/tmp/said; cp /tmp/trace trace.pftrace""")
        self.assertLessEqual(self.said().count("using plain writes"), 1)
        self.assertEqual(marks(self.trace()), list(range(500)))

    def test_disk_full(self) -> None:
        self.addCleanup(self.sh, "umount /mnt")
        self.sh("mount -t tmpfs -o size=4M tmpfs /mnt")
        for way in ("", "forbid_io_uring setup"):
            said = self.sh(f"""
                start {way} pbtrace record -e sched_switch -o /mnt/trace
                taskset 1 repeat mark 1500 4000
                wait $R || cat /tmp/said
                mv /mnt/trace .
                ls $S""")
            self.assertRegex(said, "/mnt/trace: No space left on device; .* can be opened\ndefault\n$")
            trace = self.trace("trace")
            trace.assert_clean()
            trace.decode_raw()
            self.assertGreater(len(marks(trace)), 900)
            self.assert_consecutive(marks(trace))

    def test_recorder_killed_in_mid_write(self) -> None:
        self.sh("""
            start pbtrace record -e sched_switch -b 32M -o /tmp/trace
            await 'test -s /tmp/trace'
            stall
            taskset 1 repeat mark 6000 4000
            exec 3</tmp/trace
            cat <&3 >/dev/null
            kill -CONT $R
            until read -rn 1 <&3; do :; done
            kill -9 $R
            wait $R || true
            await '[ "$(ls $S)" = default ]'
            await 'rmmod pbtrace'
            cp /tmp/trace .""")
        trace = self.trace("trace")
        trace.assert_clean()
        self.assertNotIn(bytes(1024), trace.path.read_bytes())
        found = marks(trace)
        self.assertEqual(found, list(range(len(found))))

    def test_reader_of_the_pipe_goes_away(self) -> None:
        self.assertRegex(self.sh("""
            { pbtrace record -o - 2>/tmp/said || echo failed >>/tmp/said; } | head -c 1 >/dev/null
            cat /tmp/said; ls $S"""), "^pbtrace: cannot write the trace: Broken pipe\nfailed\ndefault\n$")
