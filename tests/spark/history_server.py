"""Skewscope against Spark's own History Server. scripts/test-spark runs it."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import FIXTURES, fetch, free_port, log_of, reports, running, serving, skewscope, wait_until

ROLLED = FIXTURES / "formats/eventlog_v2_local-1798909433669"


def as_attempt(run: str, application: str, attempt: str) -> list[bytes]:
    """The run's lines, as YARN would name it."""
    lines = subprocess.run(["zstd", "-dc", log_of(run)], capture_output=True, check=True).stdout.splitlines(True)
    at = next(at for at, line in enumerate(lines) if b"SparkListenerApplicationStart" in line)
    lines[at] = json.dumps(json.loads(lines[at]) | {"App ID": application, "App Attempt ID": attempt},
                           separators=(",", ":")).encode() + b"\n"
    return lines


class RealHistoryServer(unittest.TestCase):
    logs: Path
    url: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.logs = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROLLED, cls.logs / ROLLED.name)
        for run in ("even-join", "null-key-spark24"):
            shutil.copy(log_of(run), cls.logs)
        for attempt, run in (("1", "executor-lost"), ("2", "task-retry")):
            (cls.logs / f"application_1_0001_{attempt}").write_bytes(
                b"".join(as_attempt(run, "application_1_0001", attempt)))

        port = free_port()
        cls.url = f"http://127.0.0.1:{port}"
        settings = {"fs.logDirectory": cls.logs, "ui.port": port, "fs.update.interval": "1s"}
        cls.enterClassContext(running(
            f"{os.environ['SPARK_HOME']}/bin/spark-class", "org.apache.spark.deploy.history.HistoryServer",
            env=os.environ | {"SPARK_HISTORY_OPTS": " ".join(f"-Dspark.history.{k}={v}" for k, v in settings.items())},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        wait_until(lambda: fetch(f"{cls.url}/api/v1/applications").count(b'"completed" : true') == 5)

    def test_all_its_applications_give_the_reports_of_their_files(self) -> None:
        self.assertEqual(reports(self.url), reports(self.logs))

    def test_an_application_or_attempt_by_the_address_of_its_page(self) -> None:
        attempts = sorted(self.logs.glob("application_1_0001_*"))
        self.assertEqual(reports(f"{self.url}/history/application_1_0001/jobs/"), reports(*attempts))
        self.assertEqual(reports(f"{self.url}/history/application_1_0001/2/stages/"), reports(attempts[1]))
        for missing, cause in (("absent", "was not found"), ("application_1_0001/3", "is no attempt")):
            done = skewscope("analyze", f"{self.url}/history/{missing}")
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

    def test_watching_it_as_an_application_starts_grows_and_ends(self) -> None:
        lines = as_attempt("window", "application_1_0002", "1")
        log = self.logs / "application_1_0002_1.inprogress"
        with serving(self.url) as service:
            service.await_watch(state="watching", logs=5)
            for report in reports(self.logs):
                self.assertEqual(service.report(report), report)
            for start, end in ((0, len(lines) // 2), (len(lines) // 2, -1), (-1, None)):
                with log.open("ab") as file:
                    file.writelines(lines[start:end])
                if end is None:
                    log = log.rename(log.with_suffix(""))
                [report] = reports(log)
                self.assertEqual(report["completed"], end is None)
                wait_until(lambda: service.report(report) == report)


if __name__ == "__main__":
    unittest.main(verbosity=2)
