"""The real executable, as a command and as a service on a free port, for the benchmarks."""
import contextlib
import http.client
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SKEWSCOPE = os.environ.get("SKEWSCOPE", str(ROOT / "build/skewscope"))


class Service:
    def __init__(self, pid: int, port: int) -> None:
        self.pid, self.port = pid, port

    def request(self, path: str, body: Any = None, method: str = "") -> tuple[int, bytes]:
        """A path without a leading slash is under /api/v1/."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, blocksize=1 << 20)) as connection:
            connection.request(method or ("POST" if body else "GET"), os.path.join("/api/v1", path), body)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def timed(self, path: str, body: Any = None, method: str = "") -> tuple[bytes, float]:
        """The reply, which must be a success, and the milliseconds it took."""
        started = time.monotonic()
        status, text = self.request(path, body, method)
        if status >= 300:
            sys.exit(f"{path}: {text.decode()}")
        return text, (time.monotonic() - started) * 1000

    def ask(self, path: str, body: Any = None) -> Any:
        return json.loads(self.timed(path, body)[0])

    def imported(self, number: int) -> Any:
        wait_until(lambda: self.ask(f"imports/{number}")["finishedEpoch"])
        state = self.ask(f"imports/{number}")
        return state if state["status"] == "done" else sys.exit(state["error"])

    def upload(self, body: Any) -> Any:
        return self.imported(self.ask("imports", body)["id"])

    def watch(self) -> Any:
        return self.ask("watches")["items"][0]

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def memory_mb(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def peak_memory_mb(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def wait_until(holds: Callable[[], Any], pause_s: float = 0.02) -> None:
    while not holds():
        time.sleep(pause_s)


def percentile_99(values: list[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.99) - 1]


def command_ms(*arguments: object, rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        started = time.monotonic()
        subprocess.run([SKEWSCOPE, *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
        times.append((time.monotonic() - started) * 1000)
    return statistics.median(times)


@contextlib.contextmanager
def serving(db: Path, *options: Any) -> Iterator[Service]:
    command = [SKEWSCOPE, "serve", "--db", db, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"SKEWSCOPE_LOG": "error"}) as process:
        assert process.stdout
        try:
            yield Service(process.pid, int(process.stdout.readline().rsplit(b":", 1)[1]))
        finally:
            process.terminate()
