# SPDX-License-Identifier: GPL-2.0
"""pbtrace open, on loopback only."""

import http.client
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

from harness import TOOL
from read_support import traces
from read_support.case import ReadTest

ORIGIN = "http://127.0.0.1:1"
NO_DESKTOP = {key: value for key, value in os.environ.items()
              if key not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")}


class OpenTest(ReadTest):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.write(traces.busy_machine(seed=11, steps=500), "my trace&#.pftrace")

    def start(self, *options: str, **environment: str) -> tuple[subprocess.Popen, str]:
        """The tool, and what it prints up to the link."""
        tool = self.enterContext(subprocess.Popen(
            [TOOL, "open", *options, self.path], env=NO_DESKTOP | environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True))
        self.addCleanup(self.stop, tool)
        output = ""
        while "url=" not in output:
            line = tool.stdout.readline()
            self.assertTrue(line, f"no link in: {output}")
            output += line
        return tool, output

    def stop(self, tool: subprocess.Popen) -> None:
        """Its process group, which holds any browser that it started."""
        try:
            os.killpg(tool.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass


class Server(OpenTest):
    def request(self, path: str, origin: str | None, method: str = "GET") -> tuple:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        self.addCleanup(connection.close)
        connection.request(method, path, headers={"Origin": origin} if origin else {})
        reply = connection.getresponse()
        return reply.status, reply.getheader("Access-Control-Allow-Origin"), reply.read()

    def test_one_file_goes_once_to_one_origin(self) -> None:
        tool, output = self.start("--port", "0", "--origin", ORIGIN.upper() + "/ui/")
        self.port = int(re.search(r"ssh -N -L 9001:127\.0\.0\.1:(\d+) \S+\n", output)[1])
        path = re.search(r"/ui/#!/\?url=http://127\.0\.0\.1:9001(/\w{32}/[\w.]+)&", output)[1]
        self.assertIn(f" 0100007F:{self.port:04X} 00000000:0000 0A", Path("/proc/net/tcp").read_text())
        self.enterContext(socket.create_connection(("127.0.0.1", self.port)))  # stays silent

        for other in None, "null", ORIGIN + "0", ORIGIN[:-2]:
            self.assertEqual(self.request(path, other), (403, None, b""))
        for other in "/", "/" + path.split("/")[2], path + "/../x", path[:-1]:
            self.assertEqual(self.request(other, ORIGIN), (404, None, b""))
        self.assertEqual(self.request(path, ORIGIN, "POST"), (404, None, b""))
        self.assertEqual(self.request(path, ORIGIN, "OPTIONS"), (200, ORIGIN, b""))
        self.assertEqual(self.request(path, ORIGIN), (200, ORIGIN, self.path.read_bytes()))
        self.assertEqual(tool.wait(60), 0)

    def test_the_usual_link_is_to_perfettos_site(self) -> None:
        _, output = self.start("--port", "0", "--no-browser")
        self.assertIn(" https://ui.perfetto.dev/#!/?url=http://127.0.0.1:9001/", output)

    def test_refusals(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.assertIn("already in use", self.refusal(
                "open", "-n", "--port", str(taken.getsockname()[1]), self.path))
        self.assertIn("regular file", self.refusal("open", "-n", "-", input=self.path.read_bytes()))
        self.assertIn("http://", self.refusal("open", "-n", "--origin", "localhost", self.path))
