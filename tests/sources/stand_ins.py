"""Stand-ins for S3 and a History Server, on loopback, that fail when a test tells them to."""
import hashlib
import hmac
import http.server
import io
import json
import re
import threading
import urllib.parse
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from xml.sax.saxutils import escape


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    cut_after: int | None = None


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "StandIn"

    def do_GET(self) -> None:
        self.server.requests.append((self.path, self.headers, self.client_address))
        reply = self.server.answer(self)
        reply = self.server.fault(self, reply) or reply
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": str(len(reply.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[:reply.cut_after])
        self.close_connection = reply.cut_after is not None

    def log_message(self, *_: Any) -> None:
        pass


class StandIn(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[tuple[str, Any, Any]] = []
        # May give another reply in place of the right one.
        self.fault: Callable[[Request, Reply], Reply | None] = lambda request, reply: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: Any) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: Any) -> None:
        """A client may hang up in the middle of a reply."""

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def asked_for(self, ending: str) -> list[Any]:
        """The headers of each request whose path ends so."""
        return [headers for path, headers, _ in self.requests if path.endswith(ending)]


def s3_error(status: int, code: str, quoting: str = "", **headers: str) -> Reply:
    return Reply(status, f"<Error><Code>{code}</Code><Message>{escape(quoting)}</Message></Error>".encode(),
                 {name.replace("_", "-"): value for name, value in headers.items()})


class S3(StandIn):
    """One bucket, "logs". It checks signatures as strictly as AWS documents them."""
    KEY, SECRET, PAGE = "TESTKEYID", "test/secret+key", 3

    def __init__(self) -> None:
        super().__init__()
        self.objects: dict[str, bytes] = {}
        self.region, self.token, self.public = "us-east-1", "", False
        self.variables = {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": self.KEY,
                          "AWS_SECRET_ACCESS_KEY": self.SECRET}

    def answer(self, request: Request) -> Reply:
        url = urllib.parse.urlsplit(request.path)
        path, query = urllib.parse.unquote(url.path), dict(urllib.parse.parse_qsl(url.query, keep_blank_values=True))
        if refusal := self.refusal(request, path, query):
            return refusal
        bucket, _, key = path[1:].partition("/")
        if bucket != "logs":
            return s3_error(404, "NoSuchBucket")
        return self.object(key, request.headers) if key else self.listing(query)

    def refusal(self, request: Request, path: str, query: dict[str, str]) -> Reply | None:
        given = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
                             request.headers.get("Authorization", ""))
        if not given:
            return None if self.public else s3_error(403, "AccessDenied")
        key, scope, names, signature = given.groups()
        if key != self.KEY:
            return s3_error(403, "InvalidAccessKeyId")
        if scope.split("/")[1] != self.region:
            return s3_error(301, "PermanentRedirect", x_amz_bucket_region=self.region)
        unsigned = {name.lower() for name in request.headers if name.lower().startswith("x-amz-")} - {*names.split(";")}
        canonical = "\n".join([
            "GET", urllib.parse.quote(path),
            urllib.parse.urlencode(sorted(query.items()), quote_via=urllib.parse.quote),
            *(f"{name}:{request.headers[name]}" for name in names.split(";")), "", names,
            request.headers.get("x-amz-content-sha256", "absent")])
        signer = f"AWS4{self.SECRET}".encode()
        signed = f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n"
        for part in [*scope.split("/"), signed + hashlib.sha256(canonical.encode()).hexdigest()]:
            signer = hmac.digest(signer, part.encode(), "sha256")
        if unsigned or signer.hex() != signature:
            return s3_error(403, "SignatureDoesNotMatch", canonical)
        if request.headers.get("x-amz-security-token", "") != self.token:
            return s3_error(400, "ExpiredToken", canonical)
        return None

    def listing(self, query: dict[str, str]) -> Reply:
        after = query.get("continuation-token", "").removeprefix("+/=")
        keys = sorted(key for key in list(self.objects) if key.startswith(query["prefix"]) and key > after)
        page = "".join(f"<Contents><Key>{escape(key)}</Key><Size>{len(self.objects[key])}</Size>"
                       "<LastModified>2026-01-01T00:00:00.000Z</LastModified></Contents>" for key in keys[:self.PAGE])
        if len(keys) > self.PAGE:
            page += ("<IsTruncated>true</IsTruncated>"
                     f"<NextContinuationToken>+/={escape(keys[self.PAGE - 1])}</NextContinuationToken>")
        return Reply(body=f"<ListBucketResult>{page}</ListBucketResult>".encode())

    def object(self, key: str, headers: Any) -> Reply:
        if key not in self.objects:
            return s3_error(404, "NoSuchKey")
        body = self.objects[key]
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        if headers.get("If-Match", tag) != tag:
            return s3_error(412, "PreconditionFailed")
        if "Range" not in headers:
            return Reply(200, body, {"ETag": tag})
        start = int(headers["Range"].removeprefix("bytes=").removesuffix("-"))
        return Reply(206, body[start:], {"ETag": tag, "Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"})


class HistoryServer(StandIn):
    """Behind a gateway, at /spark."""

    def __init__(self) -> None:
        super().__init__()
        self.url += "/spark"
        self.logs: dict[str, bytes] = {}
        self.authorization: str | None = None

    def answer(self, request: Request) -> Reply:
        if request.headers["Authorization"] != self.authorization:
            return Reply(401)
        if request.path == "/spark/api/v1/applications":
            listing = [{"id": name, "attempts": [{"lastUpdatedEpoch": len(log)}]} for name, log in self.logs.items()]
            return Reply(body=json.dumps(listing).encode())
        name = request.path.removeprefix("/spark/api/v1/applications/").removesuffix("/logs")
        if name not in self.logs:
            return Reply(404)
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(name, self.logs[name])
        return Reply(body=packed.getvalue())
