# SPDX-License-Identifier: GPL-2.0
"""pbtrace open with a local copy of Perfetto's UI, which needs chromium and micromamba."""

import http.server
import os
import queue
import subprocess
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness import TOOLS
from test_read_open import OpenTest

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


class Browser(OpenTest):
    def local_ui(self) -> Path:
        subprocess.run([TOOLS / "deps", "browser"], check=True)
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
