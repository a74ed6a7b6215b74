"""verify_advice.py SKEWSCOPE [CASE...]: records each job, follows the advice of its finding, and runs it again.

A case passes when the rows are the same, the job is faster, and the rule no longer warns. The cases are the CASES of
every advice_cases_*.py, and `verify_advice.py --list` names them. Prints a Markdown table.
"""
import contextlib
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

# Two runs of one job on a shared host differ by less.
MIN_SAVED_SHARE = 0.25
COMMON = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.host": "localhost",
          "spark.driver.memory": "2g", "spark.log.level": "OFF", "spark.master": "local[2]"}


def all_cases():
    files = sorted(Path(__file__).parent.glob("advice_cases_*.py"))
    return [case for file in files for case in importlib.import_module(file.stem).CASES]


@contextlib.contextmanager
def session(case, logs, changes=None):
    logs.mkdir()
    conf = COMMON | {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(logs)}
    spark = SparkSession.builder.appName(case.name).config(map=conf | case.conf | (changes or {})).getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def timed(job, *arguments):
    start = time.monotonic()
    return job(*arguments), time.monotonic() - start


def findings_in(skewscope, case, logs):
    output = subprocess.check_output([skewscope, "analyze", "--format", "json", logs])
    return [finding for finding in json.loads(output)["applications"][0]["findings"] if finding["rule"] == case.rule]


def verify(skewscope, case, folder):
    """Whether the case passed, and its cells in the table."""
    with session(case, folder / "prepare-log") as spark:
        case.prepare(spark, folder)
    with session(case, folder / "job-log") as spark:
        rows, before_s = timed(case.job, spark, folder)
    findings = findings_in(skewscope, case, folder / "job-log")
    fix = next((fix for finding in findings for fix in finding["fixes"] if fix["kind"] == case.fix), None)
    if fix is None:
        return False, ["not offered", f"{before_s:.1f}", "", ""]
    with session(case, folder / "advised-log", fix["settings"]) as spark:
        advised_rows, after_s = timed(case.advised, spark, folder, fix)
    warns = any(finding["severity"] != "info" for finding in findings_in(skewscope, case, folder / "advised-log"))
    same = bool(rows) and rows == advised_rows
    passed = same and not warns and after_s <= (1 - MIN_SAVED_SHARE) * before_s
    return passed, ["yes" if same else "no", f"{before_s:.1f}", f"{after_s:.1f}", "yes" if warns else "no"]


def main():
    cases = all_cases()
    if sys.argv[1:] == ["--list"]:
        print("\n".join(case.name for case in cases))
        return
    skewscope, names = Path(sys.argv[1]).resolve(), sys.argv[2:]
    if unknown := set(names) - {case.name for case in cases}:
        sys.exit(f"no such case: {', '.join(unknown)}")
    os.environ.update(SPARK_HOME=str(Path(pyspark.__file__).parent), SPARK_LOCAL_IP="127.0.0.1",
                      PYSPARK_PYTHON=sys.executable)
    print("| Job | Rule | Fix | Same rows | Before, s | After, s | Still warns |")
    print("|---|---|---|---|--:|--:|---|")
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # The JVM keeps its first session's settings for all later ones.
        SparkSession.builder.config(map=COMMON).getOrCreate().stop()
        for case in cases:
            if names and case.name not in names:
                continue
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                passed, cells = verify(skewscope, case, Path(folder))
            failed += not passed
            row = " | ".join([case.name, f"`{case.rule}`", f"`{case.fix}`", *cells])
            print(f"| {row} |" + ("" if passed else " FAILED"), flush=True)
    sys.exit(f"{failed} failed" if failed else 0)


if __name__ == "__main__":
    main()
