"""Skewscope against a real S3 server with authentication on. scripts/test-s3 runs it."""
import contextlib
import json
import os
import secrets
import select
import socket
import socketserver
import subprocess
import tempfile
import threading
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import botocore.config
import botocore.exceptions
import botocore.session

from programs import FIXTURES, Variables, free_port, log_of, only, reports, running, serving, skewscope, tiny_log
from programs import wait_until

MANY = 2100  # three pages
RIGHTS = {"admin": ["Admin", "Read", "Write", "List"], "reader": ["Read:logs", "List:logs"], "lister": ["List:logs"]}
SECRETS = {name: secrets.token_urlsafe(24) for name in RIGHTS}


@contextlib.contextmanager
def seaweedfs() -> Iterator[int]:
    """Gives the port of its S3 gateway."""
    parts = ("master", "volume", "filer", "s3")
    ports = {f"-{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRETS[name]}], "actions": rights}
            for name, rights in RIGHTS.items()]}))
        with running(os.environ["WEED"], "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3",
                     "-s3.config=s3.json", "-master.telemetry=false", "-master.volumeSizeLimitMB=64",
                     "-s3.port.iceberg=0",
                     *(f"{flag}={port}" for flag, port in ports.items()),
                     cwd=folder, env=only({}), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                yield ports["-s3.port"]
            finally:
                server.kill()  # it would wait many seconds for peers that it does not have


@contextlib.contextmanager
def store_with_bucket() -> Iterator[tuple[int, Any]]:
    """Gives the port, and a client that may write to the bucket "logs"."""
    with seaweedfs() as port:
        client = botocore.session.get_session().create_client(
            "s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", aws_access_key_id="admin",
            aws_secret_access_key=SECRETS["admin"], config=botocore.config.Config(proxies={}))

        def make_bucket() -> Any:
            with contextlib.suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                return client.create_bucket(Bucket="logs")
        wait_until(make_bucket)
        yield port, client


def variables_for(port: int, name: str = "reader") -> Variables:
    return {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_ACCESS_KEY_ID": name,
            "AWS_SECRET_ACCESS_KEY": SECRETS[name]}


class CuttingProxy(socketserver.ThreadingTCPServer):
    """Drops each connection once it has carried so many bytes of replies."""
    daemon_threads = True

    def __init__(self, port: int, allowance: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.allowance, self.cuts = port, allowance, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client: Any, _: Any) -> None:
        left = self.allowance
        with socket.create_connection(("127.0.0.1", self.port)) as store, contextlib.suppress(OSError):
            while left:
                sender = select.select([client, store], [], [])[0][0]
                if not (data := sender.recv(left)):
                    return
                (store if sender is client else client).sendall(data)
                left -= len(data) if sender is store else 0
            self.cuts += 1


class RealS3(unittest.TestCase):
    port: int
    client: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.port, cls.client = cls.enterClassContext(store_with_bucket())
        for file in (FIXTURES / "formats").rglob("*"):
            if file.is_file():
                cls.put(f"forms/day=1/a b+c/{file.relative_to(FIXTURES / 'formats')}", file.read_bytes())
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: cls.put(f"many/app-{number}", tiny_log(number)), range(MANY)))

    @classmethod
    def put(cls, key: str, body: bytes) -> None:
        cls.client.put_object(Bucket="logs", Key=key, Body=body)

    def signed_in(self, name: str = "reader") -> Variables:
        return variables_for(self.port, name)

    def test_every_form_gives_the_report_of_the_local_file(self) -> None:
        for form in (FIXTURES / "formats").iterdir():
            with self.subTest(form.name):
                self.assertEqual(reports(f"s3a://logs/forms/day=1/a b+c/{form.name}", variables=self.signed_in()),
                                 reports(form))

    def test_more_than_a_page_of_objects_with_a_profile(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config").write_text(f"[profile spark]\nendpoint_url = http://127.0.0.1:{self.port}\n")
            Path(folder, "keys").write_text(
                f"[spark]\naws_access_key_id = reader\naws_secret_access_key = {SECRETS['reader']}\n")
            found = reports("s3://logs/many", variables={
                "AWS_PROFILE": "spark", "AWS_CONFIG_FILE": f"{folder}/config",
                "AWS_SHARED_CREDENTIALS_FILE": f"{folder}/keys"})
        self.assertLessEqual({f"app-{number}" for number in range(MANY)}, {report["id"] for report in found})

    def test_reads_resume(self) -> None:
        plain = subprocess.run(["zstd", "-dc", log_of("null-key")], capture_output=True, check=True).stdout
        self.put("plain", plain)
        with CuttingProxy(self.port, len(plain) // 7) as proxy:
            through = self.signed_in() | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{proxy.server_address[1]}"}
            self.assertEqual(reports("s3://logs/plain", variables=through), reports(log_of("null-key")))
            self.assertGreaterEqual(proxy.cuts, 7)
            proxy.shutdown()

    def test_denied_and_missing_are_told_apart(self) -> None:
        reader = self.signed_in()
        cases = [("logs/many", {"AWS_ENDPOINT_URL": reader["AWS_ENDPOINT_URL"]}, "No credentials were found"),
                 ("logs/many", reader | {"AWS_SECRET_ACCESS_KEY": "wrong"}, "Check the secret key"),
                 ("logs/many", reader | {"AWS_ACCESS_KEY_ID": "nobody"}, "does not know the key"),
                 ("logs/forms", self.signed_in("lister"), "needs s3:GetObject"),
                 ("logs/absent", reader, "s3://logs/absent does not exist"),
                 ("absent/logs", self.signed_in("admin"), "a bucket that does not exist")]
        for path, variables, cause in cases:
            with self.subTest(cause):
                done = skewscope("analyze", f"s3://{path}", variables=variables)
                self.assertEqual(done.returncode, 2)
                self.assertIn(cause, done.stderr)

    def test_a_watched_prefix(self) -> None:
        with serving("s3://logs/many", variables=self.signed_in()) as service:
            service.await_watch(state="watching", logs=MANY)
            self.put("many/late", log_of("even-join").read_bytes())
            service.await_watch(logs=MANY + 1)
            [report] = reports(log_of("even-join"))
            self.assertEqual(service.report(report), report)
            self.assertNotIn(SECRETS["reader"].encode(), service.everything_kept())


if __name__ == "__main__":
    unittest.main(verbosity=2)
