#!/usr/bin/env python3
"""Times `analyze` on logs of 1 GB and of 10 GB. It needs 10 GB of disk, and as much memory for the page cache."""
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from large_logs import run_of, streaming_batches, write_log
from service import SKEWSCOPE

SHAPES: dict[str, Callable[[int], Iterable[bytes]]] = {
    "One stage": lambda gb: run_of(1, 116_000 * gb),
    "Stages of 400 tasks": lambda gb: run_of(290 * gb, 400),
    "Streaming batches of 16 tasks": lambda gb: streaming_batches(5700 * gb),
}


def seconds_and_mb(log: Path) -> tuple[float, float]:
    started = time.monotonic()
    process = subprocess.Popen([SKEWSCOPE, "analyze", "--format", "json", log], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - started, usage.ru_maxrss / 1024


def main() -> None:
    print("| Log | 1 GB | 10 GB | Time | Memory |\n|---|--:|--:|--:|--:|")
    for name, events in SHAPES.items():
        medians = []
        for gb in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                log = write_log(Path(folder, "log"), events(gb))
                os.sync()
                medians.append(sorted(seconds_and_mb(log) for _ in range(5))[2])
        cells = [f"{seconds:.2f} s, {mb:,.0f} MB" for seconds, mb in medians]
        cells += [f"{large / small:.1f}×" for small, large in zip(*medians)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
