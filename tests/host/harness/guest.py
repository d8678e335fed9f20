# SPDX-License-Identifier: GPL-2.0
"""A running QEMU guest that takes shell scripts, by way of tools/guest/agent."""

import re
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .paths import BUILD, KERNEL, TOOLS

SPLAT = re.compile("|".join((TOOLS / "splats").read_text().splitlines()))
# Timeouts are written for a distribution kernel; instrumented ones are slower.
SLOWDOWN = 5 if KERNEL in ("debug", "kcsan") else 1
BOOT_SECONDS = 120


class GuestError(AssertionError):
    """The guest's kernel warned or crashed, or a script did not end in time."""


@dataclass(frozen=True)
class Machine:
    """The hardware and the kernel command line of a guest."""

    cpus: int | str = 2  # QEMU's -smp, such as "2,maxcpus=255"
    memory: str = "2G"
    append: str = ""
    icount: bool = False  # one guest nanosecond is one instruction
    disks_mb: tuple[int, ...] = ()  # blank disks: /dev/vda, /dev/vdb, ...
    qemu_args: str = ""


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


def _excerpt(splat: re.Match[str]) -> str:
    """The log from the line where the splat begins."""
    start = splat.string.rfind("\n", 0, splat.start()) + 1
    return splat.string[start:start + 12000]


class Guest:
    """Boots on creation. Its /out is the host's folder `out`."""

    def __init__(self, machine: Machine = Machine()) -> None:
        self.machine = machine
        self._folder = tempfile.TemporaryDirectory(prefix="pbtrace-guest-")
        self._work = Path(self._folder.name)
        self.out = self._work / "out"
        self._socket, agent = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        with agent, open(self._work / "vm.log", "wb") as log:
            self._vm = subprocess.Popen(
                self._command(agent.fileno()), pass_fds=[agent.fileno()],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._socket.settimeout(BOOT_SECONDS * SLOWDOWN)
        try:
            self._read_line()
        except OSError as error:
            raise self._abandon(f"the guest did not boot ({error})") from None

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._vm.poll() is None

    def run(self, script: str, timeout: float = 120) -> Result:
        """Runs a busybox sh script as root in /root.

        Its background jobs go on after it returns. Bytes that are not UTF-8
        travel as surrogates, as in os.fsdecode(). A timeout ends the guest.
        """
        request = script.encode(errors="surrogateescape") + b"\n"
        self._socket.settimeout(timeout * SLOWDOWN)
        try:
            self._socket.sendall(b"%d\n%s" % (len(request), request))
            status, *sizes = map(int, self._read_line().split())
            stdout, stderr = (self._replies.read(size).decode(errors="surrogateescape")
                              for size in sizes)
        except OSError as error:
            raise self._abandon(f"no reply ({error}) to:\n{script}") from None
        return Result(status, stdout, stderr)

    def check(self, script: str, timeout: float = 120) -> str:
        """Runs a script under `set -e`, insists on success and returns its output."""
        status, stdout, stderr = self.run(f"set -e\n{script}", timeout)
        if status:
            raise AssertionError(f"exit status {status} from:\n{script}\n{stdout}{stderr}")
        return stdout

    def console(self) -> str:
        """The kernel's messages since boot, from warnings up."""
        return self._read_log("console")

    def assert_no_splat(self) -> None:
        """Fails, and ends the guest, if its kernel has warned. Clears dmesg."""
        # The console can lag behind dmesg, and a test can clear dmesg.
        for log in (self.run("dmesg -c").stdout, self.console()):
            if splat := SPLAT.search(log):
                self._stop()
                raise GuestError(f"the kernel reported a problem:\n{_excerpt(splat)}")

    def close(self) -> None:
        self._stop()
        self._replies.close()
        self._socket.close()
        self._folder.cleanup()

    def _command(self, agent_fd: int) -> list[str | Path]:
        machine = self.machine
        qemu = (f"-chardev socket,id=agent,fd={agent_fd} "
                f"-device virtserialport,chardev=agent,nr=3 {machine.qemu_args}")
        for index, size in enumerate(machine.disks_mb):
            with open(self._work / f"disk{index}", "wb") as disk:
                disk.truncate(size << 20)
            qemu += f" -drive file={disk.name},format=raw,if=virtio,cache=unsafe"
        return [TOOLS / "vm", "-n", "-k", KERNEL, "-b", BUILD, "-o", self.out,
                "-l", self._work / "console", "-c", str(machine.cpus), "-m", machine.memory,
                "-a", machine.append, "-q", qemu, *(["-i"] if machine.icount else []), "agent"]

    def _read_line(self) -> bytes:
        if line := self._replies.readline():
            return line
        raise ConnectionError("QEMU exited")

    def _read_log(self, name: str) -> str:
        path = self._work / name
        return path.read_text(errors="replace") if path.exists() else ""

    def _stop(self) -> None:
        self._vm.terminate()
        self._vm.wait()

    def _abandon(self, reason: str) -> GuestError:
        self._stop()
        console = self.console()
        splat = SPLAT.search(console)
        log = _excerpt(splat) if splat else console[-4000:] + self._read_log("vm.log")
        return GuestError(f"{reason}\n{log}")
