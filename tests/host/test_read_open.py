# SPDX-License-Identifier: GPL-2.0
"""pbtrace open, on loopback only, and with a local copy of Perfetto's UI."""

import http.client
import http.server
import os
import queue
import re
import signal
import socket
import subprocess
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness import TOOL, TOOLS
from read_support import traces
from read_support.case import ReadTest

ORIGIN = "http://127.0.0.1:1"
NO_DESKTOP = {key: value for key, value in os.environ.items()
              if key not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")}

# Runs in the UI: reports how many scheduler slices it has loaded.
PROBE = b"""
const timer = setInterval(async () => {
  if (!window.globals?.state?.engine?.ready) return;
  clearInterval(timer);
  const engine = [...globals.engines.values()][0];
  const result = await engine.query('select count(*) as n from sched');
  fetch('/loaded/' + result.firstRow({n: 0}).n);
}, 200);
"""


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


class Browser(OpenTest):
    def local_ui(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "perfetto-oracle"
        ui = Path(os.environ.get("TP_CACHE", cache)) / "ui-v47.0"
        if not ui.exists():
            subprocess.run([TOOLS / "ui-shot", self.path, self.folder / "ui.png"], check=True)
        return ui

    def serve_ui(self, loaded: queue.Queue) -> str:
        """Also the browser's proxy, which forwards nothing, so no other host can be reached."""
        ui = self.local_ui()

        class Handler(http.server.SimpleHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urlsplit(self.path)
                self.path = url.path
                if url.netloc not in ("", urlsplit(origin).netloc):
                    self.send_error(403)
                elif url.path.startswith("/loaded/"):
                    loaded.put(int(unquote(url.path).rpartition("/")[2]))
                    self.reply(b"", "text/plain")
                elif url.path == "/":
                    self.reply((ui / "index.html").read_bytes() +
                               b"<script>" + PROBE + b"</script>", "text/html")
                else:
                    super().do_GET()

            def reply(self, body: bytes, kind: str) -> None:
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments: object) -> None:
                pass

        server = self.enterContext(http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), lambda *arguments: Handler(*arguments, directory=ui)))
        origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return origin

    def test_the_ui_loads_the_trace(self) -> None:
        loaded: queue.Queue = queue.Queue()
        origin = self.serve_ui(loaded)
        browser = self.folder / "browser"
        browser.write_text(f"""#!/bin/sh
            exec chromium --headless --remote-debugging-pipe --no-sandbox --disable-gpu \\
                --disable-dev-shm-usage --no-first-run --disable-background-networking \\
                --disable-component-update --user-data-dir={self.folder}/profile \\
                --proxy-server={origin} '--proxy-bypass-list=<-loopback>;127.0.0.1:9001' \\
                '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \\
                "$1" 3<>{self.folder}/idle 4>/dev/null >/dev/null
            """)
        browser.chmod(0o755)
        # A headless browser stays only while its control pipe is open.
        os.mkfifo(self.folder / "idle")
        tool, _ = self.start("--origin", origin, BROWSER=str(browser))
        self.assertEqual(loaded.get(timeout=180),
                         self.perfetto(self.path).value("select count(*) from sched"))
        self.assertEqual(tool.wait(60), 0)
