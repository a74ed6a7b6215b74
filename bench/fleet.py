#!/usr/bin/env python3
"""Points the service at a whole site's logs, and times the import, the scans and the queries meanwhile.

The logs are real runs' events under new ids, names and times, about 150 KB each. Exits with 1 if a target is missed.
"""
import argparse
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from service import ROOT, SKEWSCOPE, Service, percentile_99, serving, wait_until

# The two smallest real runs, of 141 and 185 KB. Both have findings.
SAMPLES = ["labelled/one-big-gzip", "labelled/one-big-gzip", "recorded/coalesce-to-one"]
PIPELINES, USERS, MINUTE_MS = 2000, 50, 60_000
QUERIES = {
    "list": ["runs", "runs?sort=recoverableMs", "runs?offset=5000", "runs?user=user7", "applications?limit=50",
             "pipelines", "imports", "watches"],
    "search": ["runs?q=orders_bb", "runs?q=_0004242", "runs?q=no-such-run", "runs?q=waited"],
    "dashboard": ["fleet/totals", "fleet/totals?by=day&from=MONTH_AGO", "fleet/totals?by=pipeline", "fleet/fixes",
                  "findings", "stages", "pipelines/NAME/series"],
}
QUERY_PAUSE_S = 0.05


def log_maker(sample: str) -> Callable[[int, int], bytes]:
    """A function from a run's number and end to its log."""
    text = subprocess.run(["zstd", "-dc", ROOT / f"fixtures/{sample}.zstd"], capture_output=True, check=True).stdout
    start = json.loads(next(line for line in text.splitlines() if b"SparkListenerApplicationStart" in line))
    pieces = re.split(rb"(?<=[:\"])(1[78]\d{11})(?=[,}\"])", text.replace(b"%", b"%%"))
    times = [int(piece) for piece in pieces[1::2]]
    form = b"%d".join(pieces[::2])

    def make(number: int, end_ms: int) -> bytes:
        shift = end_ms - max(times)
        name = "orders_" + "".join(chr(ord("a") + int(digit)) for digit in str(number % PIPELINES))
        return ((form % tuple(at + shift for at in times))
                .replace(start["App ID"].encode(), application_id(number).encode())
                .replace(f':"{start["App Name"]}"'.encode(), f':"{name}"'.encode())
                .replace(f'"User":"{start["User"]}"'.encode(), f'"User":"user{number % USERS}"'.encode()))
    return make


def application_id(number: int) -> str:
    return f"application_1700000000000_{number:07}"


class Site:
    """A folder of logs, of which one ended every minute until now. Number 0 is the newest."""

    def __init__(self, folder: Path, rolled: bool) -> None:
        self.folder, self.rolled = folder, rolled
        self.makers = [log_maker(sample) for sample in SAMPLES]
        self.now_ms = int(time.time() * 1000)

    def text(self, number: int, end_ms: int) -> bytes:
        return self.makers[number % len(self.makers)](number, end_ms)

    def write(self, number: int, end_ms: int) -> Path:
        name = application_id(number)
        place = file = self.folder / name
        if self.rolled:
            place = self.folder / f"eventlog_v2_{name}"
            place.mkdir()
            (place / f"appstatus_{name}").touch()
            file = place / f"events_1_{name}"
        (self.folder / ".arriving").write_bytes(self.text(number, end_ms))
        os.utime(self.folder / ".arriving", ns=(end_ms * 10**6, end_ms * 10**6))
        (self.folder / ".arriving").rename(file)
        return file

    def fill(self, count: int) -> None:
        if (self.folder / ".filled").exists():
            return
        self.folder.mkdir(parents=True)
        for number in range(count):
            self.write(number, self.now_ms - (number + 1) * MINUTE_MS)
        os.sync()
        (self.folder / ".filled").touch()


def seconds_until_listed(service: Service, number: int, since: float) -> float:
    wait_until(lambda: service.request("applications/" + application_id(number))[0] == 200)
    return time.monotonic() - since


def next_scan(service: Service) -> Any:
    last = service.watch()["lastScanEpoch"]
    wait_until(lambda: service.watch()["lastScanEpoch"] != last, 0.1)
    return service.watch()


class Results:
    def __init__(self) -> None:
        self.missed = False

    def add(self, what: str, value: float, unit: str, under: float | None = None, over: float | None = None) -> None:
        holds = (under is None or value < under) and (over is None or value >= over)
        target = f"under {under}" if under else f"at least {over}" if over else ""
        print(f"{what:<52}{value:>9.2f} {unit:<8}{target}{'' if holds else '  MISSED'}", flush=True)
        self.missed |= not holds


def query_until_imported(service: Service) -> dict[str, list[float]]:
    took_ms: dict[str, list[float]] = defaultdict(list)
    wait_until(lambda: service.ask("runs")["items"])
    pipeline = service.ask("runs")["items"][0]["pipeline"]
    month_ago = str(int(time.time() * 1000) - 30 * 24 * 60 * MINUTE_MS)
    for path in itertools.cycle(itertools.chain(*QUERIES.values())):
        body, ms = service.timed(path.replace("NAME", pipeline).replace("MONTH_AGO", month_ago))
        took_ms[path].append(ms)
        if path == "watches" and json.loads(body)["items"][0]["state"] == "watching":
            break
        time.sleep(QUERY_PAUSE_S)
    return took_ms


def pass_the_backlog(service: Service, site: Site, count: int, results: Results) -> None:
    began = time.monotonic()
    service.ask("imports", site.text(count, site.now_ms))
    results.add("an upload is visible after", seconds_until_listed(service, count, began), "s", under=5)
    # Just after a scan, which is the worst moment.
    next_scan(service)
    began = time.monotonic()
    file = site.write(count + 1, site.now_ms)
    results.add("a new log is visible after", seconds_until_listed(service, count + 1, began), "s", under=5)
    file.unlink()
    if site.rolled:
        for marker in file.parent.iterdir():
            marker.unlink()
        file.parent.rmdir()


def measure(site: Site, watched: Path, count: int, db: Path, results: Results) -> None:
    began = time.monotonic()
    with serving(db, "--watch", watched) as service:
        if watched == site.folder:
            results.add("the newest log is visible after", seconds_until_listed(service, 0, began), "s", under=5)
            pass_the_backlog(service, site, count, results)
        took_ms = query_until_imported(service)
        seconds = time.monotonic() - began
        runs = service.ask("runs")["total"]
        if runs < count:
            sys.exit(f"only {runs} of {count} logs were imported")
        results.add(f"{runs} runs imported in {seconds:.0f} s", runs / seconds, "runs/s", over=200)
        for kind, paths in QUERIES.items():
            times = [each for path in paths for each in took_ms[path]]
            results.add(f"{kind}, 99th percentile of {len(times)} meanwhile", percentile_99(times), "ms", under=50)
            for path in paths:
                results.add(f"  {path}", percentile_99(took_ms[path]), "ms")
        results.add("an idle rescan, the slowest of 3", max(next_scan(service)["lastScanMs"] for _ in range(3)) / 1000,
                    "s", under=2)
        print(f"the service took {service.cpu_seconds():.0f} s of CPU, {service.peak_memory_mb():.0f} MB at its peak")
    results.add("the database, for each run", db.stat().st_size / runs / 1000, "KB")

    with serving(db, "--watch", watched) as service:
        while (watch := service.watch())["state"] == "scanning":
            time.sleep(0.05)
        results.add("the first scan after a restart", watch["lastScanMs"] / 1000, "s", under=2)
        results.add("logs that it queued again", watch["waiting"], "", under=1)


def digest(site: Site, count: int, digests: Path, results: Results) -> None:
    began = os.times()
    subprocess.run([SKEWSCOPE, "digest", site.folder, "--output", digests, "--threads", "1"], check=True)
    results.add("CPU time to digest a log", (sum(os.times()[2:4]) - sum(began[2:4])) / count * 1000, "ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100_000, help="how many; 100,000 take 16 GB of disk")
    parser.add_argument("--rolled", action="store_true", help="a rolling folder for each, as Spark 4 writes them")
    parser.add_argument("--digests", action="store_true", help="digest them first, and import the digests")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the logs there for the next run")
    options = parser.parse_args()
    results = Results()
    with tempfile.TemporaryDirectory() as scratch:
        layout = f"{'rolled' if options.rolled else 'files'}-{options.logs}"
        site = Site(Path(options.keep or scratch, layout), options.rolled)
        site.fill(options.logs)
        watched = Path(scratch, "digests") if options.digests else site.folder
        if options.digests:
            digest(site, options.logs, watched, results)
        measure(site, watched, options.logs, Path(scratch, "history.db"), results)
    sys.exit(results.missed)


if __name__ == "__main__":
    main()
