"""S3 and History Server sources, when things go wrong."""
import base64
import json
import tempfile
import threading
import unittest
from dataclasses import replace
from pathlib import Path
from typing import Any

from programs import FIXTURES, Variables, log_of, reports, serving, skewscope, tiny_log, wait_until
from stand_ins import S3, HistoryServer, Reply, Request, s3_error

ROLLED = FIXTURES / "formats/eventlog_v2_local-1798909433669"
RUNNING = FIXTURES / "running/local-1798909433669.zstd.inprogress"
LOG = log_of("null-key")


class SourceTest(unittest.TestCase):
    def setUp(self) -> None:
        self.s3 = self.enterContext(S3())
        self.history = self.enterContext(HistoryServer())
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.s3.objects["spark/run"] = LOG.read_bytes()

    def refusal(self, path: str, variables: Variables | None = None) -> str:
        done = skewscope("analyze", path, variables=self.s3.variables if variables is None else variables)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        return done.stderr

    def assert_reads_the_log(self, variables: Variables | None = None, path: str = "s3://logs/spark/") -> None:
        self.assertEqual(reports(path, variables=variables or self.s3.variables), reports(LOG))


class Reading(SourceTest):
    def test_a_prefix_is_a_folder_listed_page_by_page_over_one_connection(self) -> None:
        self.s3.objects = {f"spark/day=1/a b+c&é/{ROLLED.name}/{part.name}": part.read_bytes()
                           for part in ROLLED.iterdir()}
        self.s3.objects |= {"spark/": b"", "spark/day=1_$folder$": b"", "spark/.staging/log": tiny_log(1),
                            "spark-other/log": tiny_log(2)}
        self.assert_reads_the_log(path="s3a://logs/spark")
        self.assertEqual(len({client for _, _, client in self.s3.requests}), 1)

    def test_an_object_is_read_without_the_right_to_list(self) -> None:
        self.s3.fault = lambda request, _: s3_error(403, "AccessDenied") if "list-type" in request.path else None
        self.assert_reads_the_log(path="s3://logs/spark/run")
        self.assertIn("needs s3:ListBucket", self.refusal("s3://logs/spark"))

    def test_a_broken_read_resumes_where_it_stopped(self) -> None:
        piece = len(LOG.read_bytes()) // 3 + 1
        self.s3.fault = lambda _, reply: replace(reply, cut_after=piece) if len(reply.body) > piece else None
        # Progress renews the attempts.
        self.assert_reads_the_log(self.s3.variables | {"AWS_MAX_ATTEMPTS": "2"})
        self.assertEqual([headers["Range"] for headers in self.s3.asked_for("/run")],
                         [None, f"bytes={piece}-", f"bytes={2 * piece}-"])

    def test_an_object_that_changes_is_not_spliced(self) -> None:
        def cut_and_change(request: Request, reply: Reply) -> Reply | None:
            if not request.path.endswith("/run") or reply.status != 200:
                return None
            self.s3.objects["spark/run"] = log_of("even-join").read_bytes()
            return replace(reply, cut_after=50_000)
        self.s3.fault = cut_and_change
        self.assertIn("s3://logs/spark/run changed while it was being read", self.refusal("s3://logs/spark/"))

    def test_passing_faults_are_tried_again_and_lasting_ones_are_named(self) -> None:
        faults = [s3_error(503, "SlowDown"), Reply(200, b"<ListBucketResult/>", cut_after=9), None, Reply(500)]
        self.s3.fault = lambda *_: faults.pop(0) if faults else None
        self.assert_reads_the_log()
        self.s3.requests.clear()
        self.s3.fault = lambda *_: s3_error(503, "SlowDown")
        self.assertIn("SlowDown", self.refusal("s3://logs/spark/", self.s3.variables | {"AWS_MAX_ATTEMPTS": "2"}))
        self.assertEqual(len(self.s3.requests), 2)

    def test_what_is_missing_is_named(self) -> None:
        self.assertIn("s3://other/spark is in a bucket that does not exist", self.refusal("s3://other/spark"))
        self.assertIn("s3://logs/spa does not exist", self.refusal("s3://logs/spa"))
        self.s3.fault = lambda *_: Reply(body=b"<html>Welcome</html>")
        self.assertIn("Check the endpoint", self.refusal("s3://logs/"))


class Credentials(SourceTest):
    def profile_files(self, config: str, credentials: str = "") -> Variables:
        (self.folder / ".aws").mkdir(exist_ok=True)
        (self.folder / ".aws/config").write_text(config)
        (self.folder / ".aws/credentials").write_text(credentials)
        return {"HOME": str(self.folder)}

    def test_a_session_token_is_signed_and_the_region_is_corrected(self) -> None:
        self.s3.token, self.s3.region = "session/token==", "eu-west-1"
        self.assert_reads_the_log(self.s3.variables | {"AWS_SESSION_TOKEN": self.s3.token})

    def test_a_profile_gives_key_region_and_endpoint(self) -> None:
        self.s3.region = "eu-north-1"
        home = self.profile_files(
            f"[default]\nendpoint_url = {self.history.url}\n[profile team]\nservices = own\nregion = eu-north-1\n"
            f"[services own]\ns3 =\n  endpoint_url = {self.s3.url}\n",
            f"# keys\r\n[team]\r\naws_access_key_id={S3.KEY}\r\naws_secret_access_key = {S3.SECRET}\r\n")
        self.assert_reads_the_log(home | {"AWS_PROFILE": "team"})
        self.assertEqual(len(self.s3.requests), 2)
        absent = home | {"AWS_PROFILE": "absent", "AWS_ENDPOINT_URL": self.s3.url}
        self.assertIn('profile "absent", which was not found', self.refusal("s3://logs/", absent))

    def test_a_credential_process_is_asked_again_when_its_key_expires(self) -> None:
        self.s3.token = "new"
        for token in ("old", "new"):
            (self.folder / token).write_text(json.dumps(
                {"Version": 1, "AccessKeyId": S3.KEY, "SecretAccessKey": S3.SECRET, "SessionToken": token,
                 "Expiration": "2999-01-01T00:00:00+00:00"}))
        process = f"cd {self.folder} && cat old && mv new old 2> /dev/null || test -e old"
        self.assert_reads_the_log(
            self.profile_files(f"[default]\nendpoint_url = {self.s3.url}\ncredential_process = {process}\n"))
        self.assertEqual([headers["x-amz-security-token"] for _, headers, _ in self.s3.requests], ["old", "new", "new"])

    def test_without_credentials_only_a_public_bucket_is_read(self) -> None:
        anonymous = {"AWS_ENDPOINT_URL": self.s3.url}
        self.assertIn("No credentials were found", self.refusal("s3://logs/spark/", anonymous))
        self.assertEqual(len(self.s3.requests), 1)
        self.s3.public = True
        self.assert_reads_the_log(anonymous)

    def test_a_refusal_names_its_cause_and_no_secret(self) -> None:
        wrong = self.s3.variables | {"AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_SESSION_TOKEN": "hunter3"}
        role = self.profile_files(f"[default]\nendpoint_url = {self.s3.url}\nrole_arn = arn:aws:iam::1:role/r\n")
        cases: list[tuple[str, Variables, str]]
        cases = [("s3://logs/spark", wrong, "(SignatureDoesNotMatch). Check the secret key in the environment"),
                 ("s3://logs/", wrong | {"AWS_SECRET_ACCESS_KEY": ""}, "only half of an AWS key"),
                 ("s3://logs/", role, "credential_process = aws configure export-credentials"),
                 ("s3a://KEY:hunter2/x@logs/spark", wrong, "Credentials go in the AWS variables"),
                 (self.history.url.replace("://", "://me:hunter2@"), {}, "access is denied (HTTP 401)"),
                 ("http://127.0.0.1:1/hunter2@127.0.0.1", {}, "is not a valid URL")]
        for path, variables, cause in cases:
            with self.subTest(path):
                message = self.refusal(path, variables)
                self.assertIn(cause, message)
                self.assertNotIn("hunter", message)


class History(SourceTest):
    def test_a_password_or_token_is_sent_and_never_kept(self) -> None:
        self.history.logs["app-1"] = LOG.read_bytes()
        self.history.authorization = "Bearer hunter2"
        self.assert_reads_the_log({"SKEWSCOPE_HISTORY_TOKEN": "hunter2", "SKEWSCOPE_HISTORY_URL": self.history.url},
                                  self.history.url)
        self.history.authorization = "Basic " + base64.b64encode(b"me:hunter/2").decode()
        with serving(self.history.url.replace("://", "://me:hunter%2F2@")) as service:
            self.assertEqual(service.await_watch(logs=1)["path"], self.history.url)
            self.assertNotIn(b"hunter", service.everything_kept())

    def test_the_token_goes_only_to_the_server_that_is_named_with_it(self) -> None:
        other = self.enterContext(HistoryServer())
        self.history.logs["app-1"], other.logs["app-2"] = tiny_log(1), tiny_log(2)
        self.history.authorization = "Bearer hunter2"
        token = {"SKEWSCOPE_HISTORY_TOKEN": "hunter2"}
        named = token | {"SKEWSCOPE_HISTORY_URL": f"{other.url}-old, {self.history.url}/"}
        done = skewscope("analyze", other.url, self.history.url + "/history/app-0", self.history.url, variables=named)
        self.assertIn("app-0 was not found", done.stderr)
        self.assertEqual(len(self.history.asked_for("app-1/logs")), 1)
        self.assertEqual({headers["Authorization"] for _, headers, _ in other.requests}, {None})

        self.history.requests.clear()
        for owner in ("", other.url, self.history.url.removesuffix("/spark"),
                      self.history.url.replace("http:", "https:")):
            with self.subTest(owner):
                self.assertIn("name this server in SKEWSCOPE_HISTORY_URL",
                              self.refusal(self.history.url, token | {"SKEWSCOPE_HISTORY_URL": owner}))
        self.assertEqual({headers["Authorization"] for _, headers, _ in self.history.requests}, {None})
        self.assertIn("no URL", self.refusal(self.history.url, token | {"SKEWSCOPE_HISTORY_URL": "history"}))

    def test_a_download_that_breaks_off_gives_no_partial_run(self) -> None:
        self.history.logs["app-1"] = LOG.read_bytes()
        self.history.fault = lambda request, reply: replace(reply, cut_after=50_000) if "logs" in request.path else None
        self.assertIn("/history/app-1 cannot be read", self.refusal(self.history.url))

    def test_a_redirect_is_not_followed_and_another_server_is_told_apart(self) -> None:
        self.history.fault = lambda *_: Reply(302, headers={"Location": self.s3.url})
        self.assertIn("redirects", self.refusal(self.history.url))
        self.assertEqual(self.s3.requests, [])
        self.history.fault = lambda *_: Reply(body=b"<html>Sign in</html>")
        self.assertIn("did not answer as a History Server does", self.refusal(self.history.url))

    def test_a_restarted_history_server_is_not_downloaded_again(self) -> None:
        self.history.logs["app-1"] = tiny_log(1)
        with serving(self.history.url) as service:
            service.await_watch(logs=1)
            self.history.logs = {"app-2": tiny_log(2)}
            wait_until(lambda: service.get("runs")["total"] == 2)
            self.history.logs = {f"app-{number}": tiny_log(number) for number in (1, 2, 3)}
            service.await_watch(logs=3)
        self.assertEqual(len(self.history.asked_for("app-1/logs")), 1)


class Watching(SourceTest):
    def test_a_bucket_gives_what_arrives_and_grows_and_a_restart_reads_nothing_again(self) -> None:
        self.s3.objects.clear()
        whole = reports(LOG)[0]
        with serving("s3a://logs/spark", variables=self.s3.variables, folder=self.folder) as service:
            self.assertEqual(service.await_watch(state="watching")["path"], "s3://logs/spark/")
            self.s3.objects["spark/run"] = RUNNING.read_bytes()
            self.assertFalse(wait_until(lambda: service.report(whole))["completed"])
            self.s3.objects["spark/run"] = LOG.read_bytes()
            wait_until(lambda: service.report(whole) == whole)
            service.await_watch(state="watching", logs=1)
        self.s3.requests.clear()
        self.s3.objects[f"spark/{ROLLED.name}/events_1_app-1"] = tiny_log(1)
        with serving("s3://logs/spark/", variables=self.s3.variables, folder=self.folder) as service:
            service.await_watch(state="watching", logs=2)
            self.assertNotIn(S3.SECRET.encode(), service.everything_kept())
        self.assertEqual(self.s3.asked_for("/run"), [])

    def test_a_log_that_could_not_be_had_is_tried_again_and_a_stray_is_not(self) -> None:
        self.s3.objects["spark/notes"] = b"not a log"
        self.s3.fault = lambda request, _: s3_error(403, "AccessDenied") if request.path.endswith("/run") else None
        with serving("s3://logs/spark", variables=self.s3.variables) as service:
            wait_until(lambda: "s3:GetObject" in str(service.get("imports?status=failed")))
            wait_until(lambda: len(self.s3.asked_for("/run")) >= 3)
            self.s3.fault = lambda *_: None
            service.await_watch(logs=1, refused=1)
            self.assertEqual((service.folder / "log").read_text().count("s3:GetObject"), 1)
        self.assertEqual(len(self.s3.asked_for("/notes")), 1)

    def test_a_source_that_is_down_is_shown_and_recovers(self) -> None:
        self.s3.fault = lambda *_: s3_error(403, "AccessDenied")
        with serving("s3://logs/spark", variables=self.s3.variables) as service:
            self.assertIn("s3:ListBucket", service.await_watch(state="error")["error"])
            self.s3.fault = lambda *_: None
            service.await_watch(state="watching", logs=1, error=None)

    def test_a_store_that_hangs_holds_up_neither_other_sources_nor_the_stop(self) -> None:
        released = threading.Event()
        self.addCleanup(released.set)

        def hang(request: Request, _: Any) -> None:
            if "list-type" not in request.path:
                released.wait()
        self.s3.fault = hang
        self.s3.objects = {f"spark/{number}.log": tiny_log(number) for number in range(20)}
        with serving(self.folder, "s3://logs/spark", variables=self.s3.variables) as service:
            wait_until(lambda: len(self.s3.asked_for(".log")) == 8)
            (self.folder / "log").write_bytes(tiny_log(99))
            service.await_watch(logs=1)
        self.assertEqual(len(self.s3.asked_for(".log")), 8)


if __name__ == "__main__":
    unittest.main()
