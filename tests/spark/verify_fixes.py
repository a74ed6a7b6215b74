"""verify_fixes.py SKEWSCOPE [CASE...]: runs each case, pastes in the code that Skewscope offers, and runs it again.

A fix passes when its PySpark, SQL and Scala give the same rows as the job did, the largest task is shorter, and the
time saved is within a quarter of the prediction, if it has one. Prints a Markdown table.
"""
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyspark
from fix_cases import CASES, pause
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

TOLERANCE = 0.25
SPARK_HOME = Path(pyspark.__file__).parent


class Tables:
    def __init__(self, spark, folder):
        self.spark, self.folder = spark, folder

    def __call__(self, name):
        return self.spark.read.parquet(str(self.folder / name))


@contextlib.contextmanager
def session(case, folder):
    """Yields the tables in a new application, whose log goes to folder/log."""
    logs = folder / "log"
    logs.mkdir(exist_ok=True)
    for old in logs.iterdir():
        old.unlink()
    conf = {
        "spark.eventLog.enabled": "true", "spark.eventLog.dir": str(logs), "spark.eventLog.rolling.enabled": "false",
        "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.host": "localhost",
        "spark.driver.memory": "6g", "spark.log.level": "OFF",
    }
    spark = SparkSession.builder.master(f"local[{case.slots}]").config(map=conf).getOrCreate()
    for key, value in case.conf.items():
        spark.conf.set(key, value)
    try:
        yield Tables(spark, folder)
    finally:
        spark.stop()


def run_timed(case, frame):
    start = time.monotonic()
    case.rest(pause, frame).write.format("noop").mode("overwrite").save()
    return (time.monotonic() - start) * 1000


def checksum(case, frame):
    rows = case.rest(lambda same: same.withColumn("paused", F.lit("")), frame).drop("paused")
    rows = rows.toDF(*(f"c{at}" for at in range(len(rows.columns))))
    digest = F.xxhash64(F.to_json(F.struct("*"))).cast("decimal(38)")
    return tuple(rows.agg(F.count("*"), F.sum(digest)).first())


def report_of(skewscope, folder):
    output = subprocess.check_output([skewscope, "analyze", "--format", "json", folder / "log"])
    return json.loads(output)["applications"][0]


def largest_task_ms(report):
    return max(stage["taskSummary"]["duration"][-1] for stage in report["stages"] if stage["taskSummary"])


def code_in(fix, language):
    return next((snippet["code"] for snippet in fix["snippets"] if snippet["language"] == language), None)


def given_names(code):
    return re.findall(r"^\S+ (\w+_df): your DataFrame", code, re.MULTILINE)


def apply_pyspark(case, fix, read):
    code = code_in(fix, "pyspark")
    names = {"spark": read.spark} | {name: case.skewed(read) for name in given_names(code)}
    exec(code, names)
    return names["result"] if "result" in names else case.skewed(read)


def apply_sql(case, fix, read):
    code = code_in(fix, "sql")
    for name in given_names(code):
        case.skewed(read).createOrReplaceTempView(name)
    if fix["settings"]:
        for statement in code.splitlines():
            read.spark.sql(statement.rstrip(";"))
        return case.skewed(read)
    return read.spark.sql(code)


def finished(case, fix, frame):
    return case.then.get(fix["kind"], lambda same: same)(frame)


def run_scala(case, fixes, folder):
    """Writes each fix's result to folder/scala-KIND, in one shell."""
    blocks = []
    for fix in fixes:
        code = code_in(fix, "scala")
        given = "".join(f'val {name} = spark.read.parquet("{folder}/given")\n' for name in given_names(code))
        blocks.append(f'locally {{\n{given}{code}\nresult.write.parquet("{folder}/scala-{fix["kind"]}")\n}}\n')
    (folder / "fixes.scala").write_text("".join(blocks))
    shell = subprocess.run([SPARK_HOME / "bin/spark-shell", "--master", "local[2]", "--driver-memory", "6g",
                            "--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=localhost"],
                           cwd=folder, input=":load fixes.scala\n:quit\n", text=True, stdout=subprocess.PIPE,
                           stderr=subprocess.STDOUT, check=True)
    assert all((folder / f"scala-{fix['kind']}").exists() for fix in fixes), shell.stdout[-3000:]


def check_census(case, finding, read):
    """The census must run, and its top key must hold more rows than the next."""
    with contextlib.redirect_stdout(None):
        from_python = apply_pyspark(case, finding["census"], read).collect()
    assert from_python == apply_sql(case, finding["census"], read).collect(), case.name
    assert from_python[0]["row_count"] >= from_python[-1]["row_count"] > 0, case.name
    if finding["hotKey"] is not None:
        assert str(from_python[0][0]) == finding["hotKey"].replace("NULL", "None"), case.name


def same_rows(case, finding, fixes, folder):
    """For each kind, the languages whose code gave the job's rows, and those that had code."""
    in_scala = [fix for fix in fixes if code_in(fix, "scala")]
    with session(case, folder) as read:
        if any(given_names(code_in(fix, "scala")) for fix in in_scala):
            case.skewed(read).write.parquet(str(folder / "given"))
    run_scala(case, in_scala, folder)
    results = {}
    for fix in fixes:
        with session(case, folder) as read:
            if fix is fixes[0] and "census" in finding:
                check_census(case, finding, read)
            expected = checksum(case, case.skewed(read).where(f"NOT ({case.excluded.get(fix['kind'], 'false')})"))
            frames = {"PySpark": apply_pyspark(case, fix, read), "SQL": apply_sql(case, fix, read)}
            if fix in in_scala:
                frames["Scala"] = read(f"scala-{fix['kind']}")
            same = [name for name, frame in frames.items() if checksum(case, finished(case, fix, frame)) == expected]
            results[fix["kind"]] = same, list(frames)
    return results


def rerun(skewscope, case, fix, folder):
    """The job's time and largest task with the fix."""
    if fix["kind"] == "split-input":  # done once, upstream
        with session(case, folder) as read:
            apply_pyspark(case, fix, read).write.parquet(str(folder / "converted"))
    with session(case, folder) as read:
        frame = read("converted") if fix["kind"] == "split-input" else apply_pyspark(case, fix, read)
        ms = run_timed(case, finished(case, fix, frame))
    return ms, largest_task_ms(report_of(skewscope, folder))


def verify(skewscope, case, folder):
    case.prepare(folder)
    with session(case, folder) as read:
        for name, (rows, columns) in case.tables.items():
            select = [f"{sql} AS `{column}`" for column, sql in columns.items()]
            read.spark.range(0, rows, 1, case.files).selectExpr(*select).write.parquet(str(folder / name))
        # So that the baseline does not pay for compiling what the reruns find compiled.
        checksum(case, case.skewed(read))
    with session(case, folder) as read:
        before_ms = run_timed(case, case.skewed(read))
    report = report_of(skewscope, folder)
    finding = next(finding for finding in report["findings"] if finding.get("dataSkew"))
    offered = {fix["kind"]: fix for fix in finding["fixes"] if fix["snippets"]}
    assert sorted(offered) == sorted(case.kinds), (case.name, finding["title"], list(offered))
    rows = same_rows(case, finding, list(offered.values()), folder)
    for kind, fix in offered.items():
        after_ms, largest_ms = rerun(skewscope, case, fix, folder)
        saved_ms, (same, tried) = before_ms - after_ms, rows[kind]
        error = None if fix["savingMs"] is None else fix["savingMs"] / saved_ms - 1
        passed = same == tried and largest_ms < largest_task_ms(report) and abs(error or 0) <= TOLERANCE
        cells = [case.name, f"`{kind}`", ", ".join(same) or "none",
                 f"{largest_task_ms(report) / 1000:.1f} → {largest_ms / 1000:.1f}",
                 "none" if error is None else f"{fix['savingMs'] / 1000:.1f}", f"{saved_ms / 1000:.1f}",
                 "" if error is None else f"{error:+.0%}"]
        yield passed, f"| {' | '.join(cells)} |"


def main():
    skewscope, names = Path(sys.argv[1]).resolve(), sys.argv[2:]
    if unknown := set(names) - {case.name for case in CASES}:
        sys.exit(f"no such case: {', '.join(unknown)}")
    os.environ.update(SPARK_HOME=str(SPARK_HOME), SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    print("| Job | Fix | Same rows in | Largest task, s | Predicted, s | Saved, s | Error |")
    print("|---|---|---|--:|--:|--:|--:|")
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for case in CASES:
            if names and case.name not in names:
                continue
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                for passed, row in verify(skewscope, case, Path(folder)):
                    failed += not passed
                    print(row + ("" if passed else " FAILED"), flush=True)
    sys.exit(f"{failed} failed" if failed else 0)


if __name__ == "__main__":
    main()
