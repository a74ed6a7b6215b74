#!/usr/bin/env python3
"""Times the service on one stage of many tasks: importing it, and reading it after a restart.

Usage: bench/service.py [TASKS]   The log is grown from a real run's events, in a temporary folder.
"""
import contextlib
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from large_logs import ROOT, SAMPLE, last, run_of, template

SKEWSCOPE = os.environ.get("SKEWSCOPE", str(ROOT / "build/skewscope"))
READS = ["report", "stages/0/0/taskSummary", "stages/0/0/taskList?sortBy=-runtime"]


@contextlib.contextmanager
def serving(db: Path) -> Iterator[http.client.HTTPConnection]:
    command = [SKEWSCOPE, "serve", "--db", str(db), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        try:
            port = int(process.stdout.readline().rsplit(":", 1)[1])
            yield http.client.HTTPConnection("127.0.0.1", port, blocksize=1 << 20)
        finally:
            process.terminate()


def ask(service: http.client.HTTPConnection, path: str, body: Any = None) -> tuple[Any, float]:
    """The reply, and the milliseconds it took."""
    started = time.monotonic()
    service.request("POST" if body else "GET", "/api/v1/" + path, body)
    reply = service.getresponse()
    text = reply.read()
    took_ms = (time.monotonic() - started) * 1000
    if reply.status >= 300:
        sys.exit(f"{path}: {text.decode()}")
    return json.loads(text), took_ms


def measure(folder: Path, tasks: int) -> None:
    log, db = folder / "log", folder / "history.db"
    with log.open("wb") as file:
        file.write(template(*SAMPLE[:SAMPLE.index(last("ApplicationStart")) + 1])())
        file.writelines(run_of(1, tasks))
        file.write(template(last("ApplicationEnd"))())
    started = time.monotonic()
    subprocess.run([SKEWSCOPE, "analyze", "--format", "json", log], stdout=subprocess.DEVNULL, check=True)
    print(f"analyze, {log.stat().st_size / 1e9:.1f} GB: {time.monotonic() - started:.2f} s")

    with serving(db) as service, log.open("rb") as body:
        state, upload_ms = ask(service, "imports", body)
        while not state["finishedEpoch"]:
            time.sleep(0.05)
            state, _ = ask(service, f"imports/{state['id']}")
    print(f"upload: {upload_ms / 1000:.2f} s; then stored in {(state['finishedEpoch'] - state['createdEpoch']) / 1000} s")

    with serving(db) as service:
        run = "applications/" + state["applications"][0]["id"]
        print(f"loading the run after a restart: {ask(service, run + '/environment')[1]:.0f} ms")
        for path in READS:
            first, *later = (ask(service, f"{run}/{path}")[1] for _ in range(201))
            print(f"{path}: {first:.0f} ms, then {sorted(later)[197]:.1f} ms at the 99th percentile")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
