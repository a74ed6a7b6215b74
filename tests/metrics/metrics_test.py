"""The service's /metrics and the examples, as promtool and a real Prometheus see them."""
import json
import re
import shutil
import subprocess
import tempfile
import unittest
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from programs import ROOT, fetch, free_port, log_of, reports, running, serving, wait_until

EXAMPLES = ROOT / "examples/prometheus"
LOGS = [log_of(run) for run in ("null-key", "even-join", "hot-key-out-of-memory")]


def empty_run(number: int, name: str) -> str:
    return json.dumps({"Event": "SparkListenerApplicationStart", "App ID": f"app-{number}", "App Name": name,
                       "Timestamp": 1000 + number}) + '\n{"Event":"SparkListenerApplicationEnd","Timestamp":9000}\n'


class MetricsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.logs = self.scratch / 'logs "of\\\nall"'
        self.logs.mkdir()

    def serve(self, logs: int) -> str:
        """Gives the service's address, once it has imported so many logs."""
        url = self.enterContext(serving(self.logs)).url
        wait_until(lambda: f'skewscope_imports{{status="done"}} {logs}\n' in fetch(url + "/metrics").decode())
        return url

    def scrape(self, url: str) -> Callable[[str], list[Any]]:
        """Starts Prometheus on the example's settings, and gives a function that queries it."""
        settings = (EXAMPLES / "prometheus.yml").read_text().replace("interval: 1m", "interval: 1s")
        (self.scratch / "prometheus.yml").write_text(settings.replace("127.0.0.1:8080", url.removeprefix("http://")))
        shutil.copy(EXAMPLES / "rules.yml", self.scratch)
        address = f"127.0.0.1:{free_port()}"
        self.enterContext(running("prometheus", f"--config.file={self.scratch}/prometheus.yml",
                                  f"--storage.tsdb.path={self.scratch}/series", f"--web.listen-address={address}",
                                  stderr=subprocess.DEVNULL))
        return lambda query: json.loads(
            fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(query)}"))["data"]["result"]

    def test_promtool_accepts_the_examples_and_their_alerts_fire(self) -> None:
        subprocess.run(["promtool", "check", "config", EXAMPLES / "prometheus.yml"], check=True)
        subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("rules_test.yml")], check=True)

    def test_prometheus_sees_the_reports_figures(self) -> None:
        for log in LOGS:
            shutil.copy(log, self.logs)
        url = self.serve(len(LOGS))
        self.assertEqual(json.loads(fetch(url + "/healthz")), {"status": "ok"})
        text = fetch(url + "/metrics").decode()
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        query = self.scrape(url)
        wait_until(lambda: query('ALERTS{alertstate="firing"}'))

        def value(expression: str) -> float:
            (sample,) = query(expression)
            return float(sample["value"][1])

        [report] = reports(LOGS[0])
        null_key = '{pipeline="null-key"}'
        self.assertEqual(value("skewscope_pipeline_duration_seconds" + null_key), report["durationMs"] / 1000)
        self.assertEqual(value("skewscope_pipeline_recoverable_seconds" + null_key), report["recoverableMs"] / 1000)
        join = report["stages"][6]
        self.assertAlmostEqual(value("skewscope_pipeline_skew_ratio" + null_key), join["durationRatio"], 3)
        self.assertEqual(value('skewscope_pipeline_findings{pipeline="null-key",rule="hot-key"}'), 1)
        self.assertEqual(query('skewscope_pipeline_findings{pipeline="even-join"}'), [])
        self.assertEqual(value('skewscope_runs{outcome="succeeded"}'), 2)
        self.assertEqual(query("skewscope_watch_up == 1")[0]["metric"]["directory"], str(self.logs))
        failed = query('ALERTS{alertname="SparkPipelineFailed"}')
        self.assertEqual([alert["metric"]["pipeline"] for alert in failed], ["hot-key-out-of-memory"])
        self.assertTrue(query('ALERTS{alertname="SparkPipelineHasCriticalFinding"}'))

        for panel in json.loads((EXAMPLES / "grafana-dashboard.json").read_text())["panels"]:
            self.assertTrue(query(panel["targets"][0]["expr"].replace("$pipeline", ".*")), panel["title"])
        served = set(re.findall(r"# TYPE (\w+)", text))
        self.assertLessEqual(set(re.findall(r"skewscope_\w+", (EXAMPLES / "rules.yml").read_text())), served)
        self.assertEqual(set(re.findall(r"skewscope_\w+", (ROOT / "docs/metrics.md").read_text())), served)

    def test_only_the_latest_pipelines_have_series(self) -> None:
        # Digits would count as a counter, and so as one pipeline.
        names = [f'job "{first}\\{second}"' for first in "ghijklmnopqrstu" for second in "ghijklmnopqrst"]
        (self.logs / "all").write_text("".join(empty_run(number, name) for number, name in enumerate(names)))
        text = fetch(self.serve(1) + "/metrics").decode()
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        self.assertIn("skewscope_pipelines 210\n", text)
        self.assertEqual(text.count("skewscope_pipeline_failed{"), 200)


if __name__ == "__main__":
    unittest.main()
