"""Input and output on a real S3 server."""

import gzip
import io
import socket
import socketserver
import threading
import urllib.request
from contextlib import suppress
from select import select

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows

from shotgun_dist import ShotgunError
from shotgun_dist.cli import main
from shotgun_dist.corpus.storage import Location, PassingFault
from shotgun_dist.engine import rounds

TEXTS = make_texts(20)


@pytest.fixture
def corpus(bucket):
    table = io.BytesIO()
    pq.write_table(pa.table({"text": TEXTS}), table)
    files = {
        "a [1].jsonl": json_lines(TEXTS),
        "b.json.gz": gzip.compress(json_lines(TEXTS)),
        "deep/c.parquet": table.getvalue(),
        ".hidden.txt": b"Never read.",
        "deep/": b"",
    }
    for name, data in files.items():
        bucket.fs.call_s3("put_object", Bucket=bucket.name, Key=f"in/{name}", Body=data)
    return f"{bucket.url}/in/"


class Line(socketserver.BaseRequestHandler):
    """Passes traffic on to the S3 server, except that it hangs up on whatever `cut` picks."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.target)) as upstream, suppress(OSError):
            while True:
                for side in select([self.request, upstream], [], [])[0]:
                    if not (data := side.recv(2**16)) or self.server.cut(data):
                        return
                    (upstream if side is self.request else self.request).sendall(data)


@pytest.fixture
def line(s3_server, bucket, monkeypatch):
    # Without the libraries' own retries, each cut reaches the job at once.
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    monkeypatch.setattr(rounds, "PAUSES", (0, 0, 0))
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Line) as server:
        server.target, server.daemon_threads = s3_server, True
        server.options = {
            **bucket.options,
            "endpoint_url": f"http://127.0.0.1:{server.server_address[1]}",
            "config_kwargs": {"retries": {"total_max_attempts": 1}},
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def assert_equals_a_local_output(corpus, bucket, tmp_path):
    assert annotate(corpus, tmp_path / "clean", storage_options=bucket.options)["documents"] == 60
    for table in ("", "/_documents", "/_errors"):
        assert rows(f"{bucket.name}/out{table}", bucket.fs) == rows(f"{tmp_path}/clean{table}")


def test_a_job_runs_grows_and_starts_afresh_in_a_bucket(corpus, bucket, tmp_path, monkeypatch, capsys):
    for name, option in (("ENDPOINT_URL", "endpoint_url"), ("ACCESS_KEY_ID", "key"), ("SECRET_ACCESS_KEY", "secret")):
        monkeypatch.setenv(f"AWS_{name}", bucket.options[option])
    out = f"{bucket.url}/out"
    assert annotate(f"{corpus}*.gz", out, shard_words=200)["documents"] == 20
    assert annotate(corpus, out, shard_words=200)["passed_over"] == {}
    assert_equals_a_local_output(corpus, bucket, tmp_path)
    assert rows(f"{bucket.name}/out", bucket.fs)[0]["source"] == f"{corpus}a [1].jsonl"
    assert main(["report", out, "-o", str(tmp_path / "page.html")]) == 0

    bucket.fs.pipe_file(f"{bucket.name}/in/a [1].jsonl", json_lines(TEXTS).replace(b"bank", b"tank"))
    with pytest.raises(ShotgunError, match="has changed"):
        annotate(corpus, out)
    assert annotate(corpus, out, overwrite=True)["annotations"] == len(rows(f"{bucket.name}/out", bucket.fs))


@pytest.mark.parametrize("remote", [False, True])
def test_the_first_creator_of_a_file_wins(bucket, tmp_path, remote):
    folder = Location.parse(bucket.url if remote else tmp_path, bucket.options)
    assert [(folder / "manifest").create(data, folder) for data in (b"first", b"second")] == [b"first", b"first"]


def test_passing_faults_are_retried(corpus, bucket, line, tmp_path):
    # Once each: the download of an archive, a read in a file's middle, and the upload of a shard's last part.
    marks = [b"-000000-000001.parquet", b"bytes=1199-", b"-000002.parquet"]
    line.cut = lambda data: any(mark in data and not marks.remove(mark) for mark in list(marks))
    summary = annotate(corpus, f"{bucket.url}/out", storage_options=line.options, shard_words=200)
    assert marks == [] and summary["rejected"] == 0
    assert_equals_a_local_output(corpus, bucket, tmp_path)


def test_a_broken_connection_stops_the_job_and_a_rerun_finishes_it(corpus, bucket, line, tmp_path):
    line.cut = lambda data: data.startswith(f"PUT /{bucket.name}/out/part-".encode()) and b"-000002.parquet" in data
    with pytest.raises(PassingFault, match="run the same command to resume"):
        annotate(corpus, f"{bucket.url}/out", storage_options=line.options, shard_words=200)
    assert rows(f"{bucket.name}/out", bucket.fs) and not bucket.fs.exists(f"{bucket.name}/out/_summary.json")
    annotate(corpus, f"{bucket.url}/out", storage_options=bucket.options)
    assert_equals_a_local_output(corpus, bucket, tmp_path)


def command(capsys, bucket, *arguments):
    options = [f"--storage-option={name}={value}" for name, value in bucket.options.items()]
    status = main(["annotate", "--method", "first-sense", *options, *map(str, arguments)])
    return status, "".join(capsys.readouterr())


def test_a_wrong_bucket_is_named(corpus, bucket, capsys):
    for arguments in (("s3://no-such/in", "-o", f"{bucket.url}/out"), (corpus, "-o", "s3://no-such/out")):
        status, printed = command(capsys, bucket, *arguments)
        assert status == 1 and "s3://no-such/" in printed and "bucket's name" in printed and printed.count("\n") == 1
    assert not bucket.fs.exists("no-such")


def test_wrong_credentials_are_named_but_never_shown(corpus, bucket, capsys, tmp_path):
    def check_credentials_after(requests):
        url = f"{bucket.options['endpoint_url']}/moto-api/reset-auth"
        urllib.request.urlopen(urllib.request.Request(url, requests, {"Content-Type": "text/plain"})).close()

    check_credentials_after(b"0")
    try:
        status, printed = command(capsys, bucket, corpus, "-o", tmp_path / "out")
    finally:
        check_credentials_after(b"inf")
    assert status == 1 and f"{bucket.url}/in" in printed and "credentials" in printed and printed.count("\n") == 1

    status, more = command(capsys, bucket, corpus, "-o", tmp_path / "out")
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert status == 0
    for secret in (bucket.options["key"], bucket.options["secret"]):
        assert secret not in printed + more and secret.encode() not in stored


def test_secrets_are_struck_from_a_librarys_message(bucket):
    location = Location.parse(bucket.url, bucket.options)
    with pytest.raises(ShotgunError) as caught, location.guard("read"):
        raise OSError(f"refused {bucket.options['secret']} at https://me:pw@host/file?sig=abc&x=1")
    assert "refused *** at https://host/file." in str(caught.value)
