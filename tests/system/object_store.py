"""A server on loopback that serves a folder by ranges, as S3 does, and that can be made to misbehave.

As a program it takes the folder and a latency in seconds, and prints its URL.
"""

import hashlib
import hmac
import random
import re
import ssl
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

KEY, SECRET = "TESTKEY", "the/tests+own-secret"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def is_signed(self):
        """By version 4 of AWS's signatures."""
        found = re.search(
            r"Credential=(\w+)/(.+), ?SignedHeaders=(.+), ?Signature=(\w+)", self.headers["Authorization"] or ""
        )
        if not found:
            return False
        key, scope, names, signature = found.groups()
        headers = "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";"))
        request = "\n".join(["GET", self.path, "", headers, names, self.headers["x-amz-content-sha256"]])
        text = ["AWS4-HMAC-SHA256", self.headers["x-amz-date"], scope, hashlib.sha256(request.encode()).hexdigest()]
        digest = f"AWS4{SECRET}".encode()
        for part in [*scope.split("/"), "\n".join(text)]:
            digest = hmac.digest(digest, part.encode(), "sha256")
        return key == KEY and signature == digest.hex()

    def answer(self, status, body, headers=(), cut_short=False):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if cut_short else body)
        self.close_connection = cut_short

    def do_GET(self):
        store = self.server
        time.sleep(store.latency)
        url = urlsplit(self.path)
        path = store.folder / unquote(url.path).lstrip("/")
        store.requests.append(url.path)
        fault = store.random.choice(["failed", "throttled", "cut"]) if store.random.random() < store.faults else None
        store.faults_made += fault is not None
        if (store.needs_key and not self.is_signed()) or url.query != store.query:
            return self.answer(403, f"<Code>SignatureDoesNotMatch</Code>{self.path}{self.headers}".encode())
        if time.monotonic() < store.busy_until:
            store.refusals += 1
            return self.answer(429, b"", [("Retry-After", "1")])
        if fault in ("failed", "throttled"):
            return self.answer(500 if fault == "failed" else 503, b"<Code>SlowDown</Code>")
        if not path.is_file():
            return self.answer(404, b"<Code>NoSuchKey</Code>")
        if not store.takes_ranges:
            return self.answer(200, path.read_bytes())
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        with open(path, "rb") as file:
            file.seek(first)
            body = file.read(last + 1 - first)
        store.bytes_sent += len(body)
        place = f"bytes {first}-{first + len(body) - 1}/{path.stat().st_size}"
        version = f'"{int(len(store.requests) > store.changes_after)}"'
        self.answer(206, body, [("Content-Range", place), ("ETag", version)], fault == "cut")


class Store(ThreadingHTTPServer):
    request_queue_size = 128
    latency = faults = faults_made = bytes_sent = busy_until = refusals = 0
    changes_after = float("inf")  # requests
    needs_key = False
    takes_ranges = True
    query = ""
    certificate = None  # a file with its key too

    def __init__(self, folder, **settings):
        super().__init__(("127.0.0.1", 0), Handler)
        self.__dict__.update(settings, folder=Path(folder), requests=[], random=random.Random(1))
        self.url = f"http://127.0.0.1:{self.server_port}"
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate)
            self.socket, self.url = context.wrap_socket(self.socket, True), self.url.replace("http", "https")

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serving(folder, **settings):
    with Store(folder, **settings) as store:
        threading.Thread(target=store.serve_forever, args=[0.01]).start()
        try:
            yield store
        finally:
            store.shutdown()


if __name__ == "__main__":
    with Store(sys.argv[1], latency=float(sys.argv[2]), needs_key=True) as server:
        print(server.url, KEY, SECRET, flush=True)
        server.serve_forever()
