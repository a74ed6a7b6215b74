"""digest-job, from the tarball, on a Spark with two executor processes. scripts/test-spark runs it."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import FIXTURES, ROOT, reports, serving

ROLLED = FIXTURES / "formats/eventlog_v2_local-1798909433669"


class DigestJob(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.logs, self.digests = self.folder / "event logs", self.folder / "digests"
        [tarball] = ROOT.glob("build/skewscope-*.tar.gz")
        subprocess.run(["tar", "-xf", tarball, "--strip-components=1", "-C", self.folder], check=True)

    def submit(self) -> tuple[int, list[str]]:
        # The job sees a Hadoop file system with a scheme of its own, and no local path.
        done = subprocess.run(
            [self.folder / "digest-job", "viewfs://site/data/event logs", "viewfs://site/data/digests",
             "--master", "local-cluster[2,1,1024]", "--conf", "spark.ui.enabled=false",
             "--conf", "spark.driver.host=127.0.0.1", "--conf", f"spark.local.dir={self.folder}",
             "--conf", f"spark.hadoop.fs.viewfs.mounttable.site.link./data={self.folder.as_uri()}"],
            cwd=self.folder, capture_output=True, text=True, timeout=600,
            env=os.environ | {"SPARK_SCALA_VERSION": "2.13", "SPARK_HOME": str(self.spark_home())})
        self.assertIn(" digested, ", done.stdout, done.stderr[-5000:])
        print(done.stdout)
        return done.returncode, done.stdout.splitlines()

    def spark_home(self) -> Path:
        """A local cluster keeps its executors' folders in SPARK_HOME, so it gets one that is thrown away."""
        home = self.folder / "spark"
        if not home.exists():
            shutil.copytree(Path(os.environ["SPARK_HOME"], "bin"), home / "bin")
            (home / "jars").symlink_to(Path(os.environ["SPARK_HOME"], "jars"))
        return home

    def test_logs_become_digests_with_the_same_reports(self) -> None:
        shutil.copytree(FIXTURES / "labelled", self.logs / "team",
                        ignore=shutil.ignore_patterns("*.json", "null-key.*"))
        shutil.copytree(ROLLED, self.logs / ROLLED.name)
        expected = reports(self.logs)
        (self.logs / "bad").write_bytes(b"This is no log.\n" * 100_000)
        (self.logs / "being-written.inprogress").write_bytes(b"")
        # Hadoop fails to read a file that does not match its checksum file.
        checksums = self.logs / "team/.even-join.zstd.crc"
        checksums.write_bytes(b"crc\0" + (512).to_bytes(4) + bytes(4096))

        status, lines = self.submit()
        self.assertEqual((status, lines[-1]), (1, f"{len(expected) - 1} digested, 0 done before, 1 refused, 1 failed"))
        self.assertRegex(lines[-3], "^refused .*/bad: bad is not a Spark event log")
        self.assertRegex(lines[-2], "^failed .*/even-join.zstd: .*Checksum")
        written = {file: file.stat().st_mtime_ns for file in self.digests.rglob("*.digest")}

        checksums.unlink(missing_ok=True)
        status, lines = self.submit()
        self.assertEqual((status, lines[-1]), (0, f"1 digested, {len(expected) - 1} done before, 1 refused, 0 failed"))
        self.assertEqual({file: file.stat().st_mtime_ns for file in written}, written)
        self.assertEqual(list(self.digests.rglob("*.partial*")), [])

        with serving(self.digests) as service:
            service.await_watch(state="watching", logs=len(expected), refused=0)
            self.assertEqual([service.report(report) for report in expected], expected)


if __name__ == "__main__":
    unittest.main(verbosity=2)
