#!/usr/bin/env python3
"""record_parameters.py API: saves in fixtures/answers/parameters what Spark's History Server says to each request.

API is the address of a History Server 4.1.2 over fixtures/labelled, such as http://127.0.0.1:18080/api/v1.
"""
import gzip
import json
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

ANSWERS = Path(__file__).resolve().parents[2] / "fixtures/answers"
REQUESTS = {
    "task-retry": [
        "/jobs/4", "/jobs/99", "/jobs/x", "/jobs?status=bogus", "/jobs?status=unknown", "/jobs?status=SUCCEEDED",
        "/stages/99", "/stages/99/0", "/stages/6/5", "/stages/x", "/stages?status=bogus", "/stages?details=maybe",
        "/stages/5", "/stages/6/0", "/stages/6/0?details=false", "/stages/6/0?taskStatus=failed",
        "/stages?details=true&taskStatus=failed", "/stages?taskStatus=failed", "/stages/4/0?withSummaries=true",
        "/stages/4?withSummaries=true&details=false&quantiles=0.9,0.1",
        "/stages/5/0/taskSummary", "/stages/5/0/taskSummary?quantiles=0.99,0.01,0.333",
        "/stages/6/0/taskSummary?quantiles=a", "/stages/99/0/taskSummary", "/stages/99/0/taskList",
        "/stages/6/0/taskList", "/stages/6/0/taskList?offset=195", "/stages/6/0/taskList?offset=999",
        "/stages/6/0/taskList?offset=-1&length=1", "/stages/6/0/taskList?sortBy=runtime&length=60",
        "/stages/6/0/taskList?sortBy=-runtime&offset=90&length=60", "/stages/6/0/taskList?sortBy=DECREASING_RUNTIME",
        "/stages/6/0/taskList?status=failed", "/stages/6/0/taskList?status=success&offset=15&length=4",
        "/stages/6/0/taskList?sortBy=x", "/stages/6/0/taskList?length=x", "/stages/6/0/taskList?status=x",
        "/sql", "/sql/2", "/sql/99", "/sql/x", "/sql?offset=1&length=1", "/sql/2?details=false&planDescription=false",
        "/environment",
    ],
    "hot-key-out-of-memory": [
        "/jobs?status=failed", "/jobs?status=running&status=succeeded", "/stages?status=failed",
        "/stages?status=complete&status=skipped", "/stages/3?details=false", "/stages/3/3/taskList?status=killed",
        "/stages/2/0?withSummaries=true", "/executors", "/allexecutors",
    ],
}


def ask(url: str) -> Any:
    """The reply's JSON, or the status of an error."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        return error.code


for run, paths in REQUESTS.items():
    name = f"{run}.zstd.json.gz"
    root = json.loads(gzip.decompress((ANSWERS / name).read_bytes()))["root"]
    answer = {"root": root, "replies": {path: ask(sys.argv[1] + root + path) for path in paths}}
    (ANSWERS / "parameters" / name).write_bytes(gzip.compress(json.dumps(answer).encode(), mtime=0))
