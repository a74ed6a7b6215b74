#!/usr/bin/env python3
"""Keeps the service under a mixed load, and fails if its memory or its open descriptors keep growing.

Usage: bench/soak.py [MINUTES]   The default is 30.
"""
import http.server
import itertools
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from service import ROOT, Service, serving, wait_until

LOGS = [subprocess.check_output(["zstd", "-dc", log]) for log in sorted(ROOT.glob("fixtures/labelled/*.zstd"))]
RUN_READS = ["report", "stages?details=true", "sql", "allexecutors", "views/overview", "views/report.html"]
READS = ["runs?q=key", "findings?format=csv", "stages", "fleet/fixes", "pipelines", "incidents", "/metrics", "/app.js"]


class Webhook(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(random.choice([204, 204, 204, 503]))
        self.end_headers()


def one_round(service: Service, logs: Path, number: int) -> None:
    def renamed(name: str) -> bytes:
        return re.sub(rb'"App ID":"[^"]*', f'"App ID":"{name}-{number}'.encode(), random.choice(LOGS), count=1)

    text, growing = renamed("watched"), logs / f"{number}.inprogress"
    growing.write_bytes(text[:len(text) // 2])
    service.upload(renamed("uploaded"))
    service.ask("imports", b"no log")
    with socket.create_connection(("127.0.0.1", service.port)) as vanishing:
        vanishing.sendall(b"POST /api/v1/imports HTTP/1.1\r\nContent-Length: 100\r\n\r\nhalf")
    for path in RUN_READS:
        service.timed(f"applications/uploaded-{number}/{path}")
        service.timed(f"applications/uploaded-{random.randint(max(0, number - 199), number)}/{path}")
    for path in READS:
        service.timed(path)
    time.sleep(0.3)
    with growing.open("ab") as log:
        log.write(text[len(text) // 2:])
    growing.rename(logs / str(number))
    if number >= 200:
        service.timed(f"applications/uploaded-{number - 200}", method="DELETE")
        (logs / str(number - 200)).unlink()


def main() -> None:
    seconds = 60 * float(sys.argv[1] if sys.argv[1:] else 30)
    random.seed(1)
    receiver = http.server.HTTPServer(("127.0.0.1", 0), Webhook)
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "logs").mkdir()
        # A small cache is full within minutes, so that growth after that is a leak.
        (folder / "settings.toml").write_text("[server]\ncache_mib = 32\npoll_seconds = 0.2\nwatch = ['logs']\n")
        with serving(folder / "soak.db", "--config", folder / "settings.toml",
                     "--webhook", f"http://127.0.0.1:{receiver.server_port}/") as service:
            wait_until(lambda: service.watch()["lastScanEpoch"])
            sixths: list[list[tuple[float, int]]] = [[] for _ in range(6)]
            started = time.monotonic()
            for number in itertools.count():
                if (sixth := int(6 * (time.monotonic() - started) / seconds)) >= 6:
                    break
                one_round(service, folder / "logs", number)
                sixths[sixth].append((service.memory_mb(), len(os.listdir(f"/proc/{service.pid}/fd"))))
    memory, descriptors = ([statistics.median(sample[at] for sample in part) for part in sixths] for at in (0, 1))
    print(f"{number} rounds. Medians of each sixth: MB {[round(mb) for mb in memory]}, descriptors {descriptors}")
    if memory[-1] > 1.1 * memory[2] or descriptors[-1] > descriptors[2] + 4:
        sys.exit("it kept growing")


if __name__ == "__main__":
    main()
