#!/usr/bin/env python3
"""Streams the largest logs that must work through a pipe into `skewscope analyze`, and prints time and memory.

Usage: bench/large_logs.py [tasks|stages|line]...   Each log is grown from a real run's events, and never stored.
"""
import fcntl
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from service import ROOT, SKEWSCOPE

TASKS, STAGES, LINE_BYTES = 5_000_000, 100_000, 256 << 20
Event = dict[str, Any]

# The sample's last query: a join, whose stage 6 has 200 tasks.
SAMPLE: list[Event] = [json.loads(line) for line in subprocess.run(
    ["zstd", "-dc", ROOT / "fixtures/labelled/null-key.zstd"], capture_output=True, check=True).stdout.splitlines()]


def last(kind: str) -> Event:
    return next(event for event in reversed(SAMPLE) if event["Event"].endswith(kind))


def join_tasks(kind: str) -> list[Event]:
    events = [event for event in SAMPLE if event["Event"].endswith(kind) and event["Stage ID"] == 6]
    return sorted(events, key=lambda event: event["Task Info"]["Index"])


def template(*events: Event) -> Callable[..., bytes]:
    """The events' lines, as a function of their ids and their stage's size."""
    text = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events).replace("%", "%%")
    for keys, name in (("Task ID", "task"), ("Index|Partition ID", "index"), ("Stage ID|Job ID|executionId", "stage"),
                       ("Number of Tasks", "size")):
        text = re.sub(f'"({keys})":\\d+', f'"\\1":%({name})d', text)
    text = re.sub(r'"Stage IDs":\[[^]]*', '"Stage IDs":[%(stage)d', text)
    text = re.sub(r'(execution\.id":")\d+', r"\1%(stage)d", text)
    return lambda **ids: (text % ids).encode()


def run_of(stages: int, size: int) -> Iterator[bytes]:
    """Each stage has a job and a query of its own."""
    job = last("JobStart") | {"Stage Infos": [last("StageSubmitted")["Stage Info"]]}
    opening = template(last("SQLExecutionStart"), job, last("StageSubmitted"))
    closing = template(last("StageCompleted"), last("JobEnd"), last("SQLExecutionEnd"))
    tasks = [template(start, end) for start, end in zip(join_tasks("TaskStart"), join_tasks("TaskEnd"))]
    for stage in range(stages):
        yield opening(stage=stage, size=size)
        for index in range(size):
            yield tasks[index % len(tasks)](stage=stage, task=stage * size + index, index=index)
        yield closing(stage=stage, size=size)


def adaptive_queries(queries: int, updates: int) -> Iterator[bytes]:
    """Each has one stage, and a plan that is a union of 40 copies of the sample's."""
    start = last("SQLExecutionStart")
    update = {key: start[key] for key in ("Event", "executionId", "physicalPlanDescription", "sparkPlanInfo")}
    update["Event"] = update["Event"].replace("ExecutionStart", "AdaptiveExecutionUpdate")
    plan = update["sparkPlanInfo"] | {"nodeName": "Union", "children": [update["sparkPlanInfo"]] * 40}
    replanned = template(update | {"sparkPlanInfo": plan,
                                   "physicalPlanDescription": update["physicalPlanDescription"] * 40})
    for at, events in enumerate(run_of(queries, 200)):
        yield events
        if at % 202 == 0:
            yield replanned(stage=at // 202) * updates


def streaming_batches(batches: int) -> Iterator[bytes]:
    for events in run_of(batches, 16):
        yield events.replace(b'"Properties":{', b'"Properties":{"sql.streaming.queryId":"orders",')


def whole_log(events: Iterable[bytes]) -> Iterator[bytes]:
    yield template(*SAMPLE[:SAMPLE.index(last("ApplicationStart")) + 1])()
    yield from events
    yield template(last("ApplicationEnd"))()


def write_log(path: Path, events: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(whole_log(events))
    return path


def long_line() -> Iterator[bytes]:
    query = last("SQLExecutionStart")
    plan = json.dumps(query["physicalPlanDescription"])[1:-1].encode()
    before, after = json.dumps(query | {"physicalPlanDescription": "PLAN"}).encode().split(b"PLAN", 1)
    yield before
    yield from [plan] * (LINE_BYTES // len(plan) + 1)
    yield after + b"\n"
    yield from run_of(1, 200)


def measure(name: str, events: Iterator[bytes], expected: tuple[int, int]) -> None:
    started = time.monotonic()
    with tempfile.TemporaryFile() as report:
        command = [SKEWSCOPE, "analyze", "--format", "json", "-"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=report, bufsize=1 << 20)
        assert process.stdin
        with process.stdin as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
            sent = sum(map(pipe.write, whole_log(events)))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if status:
            sys.exit(f"{name}: skewscope failed")
        report.seek(0)
        counts = [int(count) for count in re.findall(rb'"numCompleteTasks":(\d+)', report.read())]
    if (len(counts), sum(counts)) != expected:
        sys.exit(f"{name}: {len(counts)} stages and {sum(counts)} tasks reported, {expected} sent")
    print(f"{name}: {sent / 1e9:.1f} GB in {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
          f"{usage.ru_maxrss / 1024:.0f} MB", flush=True)


CASES = {"line": (long_line(), (1, 200)), "tasks": (run_of(1, TASKS), (1, TASKS)),
         "stages": (run_of(STAGES, 4), (STAGES, STAGES * 4))}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        measure(case, *CASES[case])
