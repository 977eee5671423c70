"""Servers on loopback that stand in for the clouds, and a gateway that adds what they lack."""

import http.client
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from corpus.helpers import free_port, is_listening, wait_until


@contextmanager
def running(command, port, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, str(port)], **quiet, **options) as server:
        try:
            wait_until(lambda: is_listening(port), server)
            yield port
        finally:
            server.kill()


def gcs_emulator():
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--in-memory", "--host", "127.0.0.1", "--port"]
    return running(command, free_port())


def azurite(environment):
    if not shutil.which("azurite-blob"):
        pytest.skip("azurite-blob, from npm's azurite, is not on PATH")
    options = "--disableTelemetry --inMemoryPersistence --skipApiVersionCheck --silent --blobHost 127.0.0.1 --blobPort"
    return running(["azurite-blob", *options.split()], free_port(), env=environment)


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # S3's clients wait for a 100 Continue.

    def respond(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(f"{self.command} {self.path}")
        status, headers, body = self.server.answer(self)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers, "Connection": "close"}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = respond

    def forward(self, port):
        """The answer of the server at `port`."""
        connection = http.client.HTTPConnection("127.0.0.1", port)
        del self.headers["Expect"]
        try:
            connection.request(self.command, self.path, self.body, dict(self.headers))
            response = connection.getresponse()
            headers = {name.title(): value for name, value in response.getheaders()}
            return response.status, {**headers, "Transfer-Encoding": None}, response.read()
        finally:
            connection.close()

    def file(self, content):
        """The answer of a web server that has `content`, and knows ranges."""
        if not (wanted := self.headers.get("Range")):
            return 200, {}, content
        first, last = map(int, wanted.removeprefix("bytes=").split("-"))
        return 206, {}, content[first : last + 1]

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer):
    """A web server whose `answer(request)` gives status, headers and body. It has a `url`, and requests `seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        server.answer, server.seen, server.url = answer, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
