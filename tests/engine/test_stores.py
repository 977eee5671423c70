"""Where stores differ: Google Cloud Storage and Azure on emulators, S3 under a policy, web servers and hf://."""

import base64
import gzip
import json
import os
import pickle
import uuid
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write
from engine.emulators import azurite, gcs_emulator, serving

from shotgun_dist import ShotgunError
from shotgun_dist.corpus.listing import expand
from shotgun_dist.corpus.storage import Location, PassingFault, StorageError

os.environ["NO_GCE_CHECK"] = "true"  # Or gcsfs may ask the metadata address where it runs.

CONTENT = json_lines(make_texts(20))
ACCOUNT, KEY = "tests", base64.b64encode(b"the emulator's key").decode()


@pytest.fixture(scope="module")
def gcs_port():
    with gcs_emulator() as port:
        yield port


@pytest.fixture(scope="module")
def azure_port():
    with azurite({**os.environ, "AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"}) as port:
        yield port


@pytest.fixture
def gcs(gcs_port):
    """The emulator stores a Content-Encoding but does not send it, and refuses nobody. A gateway adds both."""
    import gcsfs

    name, encodings = f"test-{uuid.uuid4().hex}", {}

    def answer(request):
        if store.refusal:
            return store.refusal, {}, json.dumps({"error": {"message": "No access."}}).encode()
        status, headers, body = request.forward(gcs_port)
        url = urlsplit(request.path)
        if "alt=media" in url.query and (encoding := encodings.get(unquote(url.path.rpartition("/")[2]))):
            assert "gzip" in request.headers["Accept-Encoding"]  # Or the store would unpack it, and ignore ranges.
            headers["Content-Encoding"] = encoding
        return status, headers, body

    def put(key, data, encoding=None):
        encodings[key] = encoding
        fs.pipe_file(f"{name}/{key}", data, fixed_key_metadata={"content_encoding": encoding} if encoding else None)

    with serving(answer) as gateway:
        options = {"endpoint_url": gateway.url, "token": "anon", "project": "tests"}
        fs = gcsfs.GCSFileSystem(**options, use_listings_cache=False)
        store = SimpleNamespace(name=name, url=f"gs://{name}", options=options, fs=fs, put=put, refusal=None)
        fs.mkdir(name)
        yield store


def connection(port, key=KEY):
    endpoint = f"http://127.0.0.1:{port}/{ACCOUNT}"
    return f"DefaultEndpointsProtocol=http;AccountName={ACCOUNT};AccountKey={key};BlobEndpoint={endpoint};"


@pytest.fixture
def azure(azure_port):
    import adlfs
    from azure.storage.blob import ContainerClient, ContentSettings

    name, options = f"test-{uuid.uuid4().hex}", {"connection_string": connection(azure_port)}

    def put(key, data, encoding=None):
        container.upload_blob(key, data, overwrite=True, content_settings=ContentSettings(content_encoding=encoding))

    with ContainerClient.from_connection_string(connection(azure_port), name) as container:
        container.create_container()
        fs = adlfs.AzureBlobFileSystem(**options, skip_instance_cache=True)
        yield SimpleNamespace(name=name, url=f"az://{name}", options=options, fs=fs, put=put)


@pytest.fixture(params=["gcs", "azure"])
def store(request):
    return request.getfixturevalue(request.param)


def senses(table):
    return [(row["doc_id"], row["start_char"], row["sense_key"]) for row in table]


def test_a_job_runs_grows_and_notices_a_change(store, tmp_path):
    files = {"a [1].jsonl": CONTENT, "deep/b.json.gz": gzip.compress(CONTENT)}
    for name, data in files.items():
        store.put(f"in/{name}", data)
        write(tmp_path / "in" / name, data)
    out, options = f"{store.url}/out", {"storage_options": store.options, "shard_words": 300}
    assert annotate(f"{store.url}/in/*/*.gz", out, **options)["documents"] == 20
    assert annotate(f"{store.url}/in", out, **options)["documents"] == 40
    annotate(tmp_path / "in", tmp_path / "clean")
    assert senses(rows(f"{store.name}/out", store.fs)) == senses(rows(tmp_path / "clean"))

    store.put("in/a [1].jsonl", CONTENT.replace(b"bank", b"tank"))
    with pytest.raises(ShotgunError, match="has changed"):
        annotate(f"{store.url}/in", out, **options)


def test_an_object_with_a_content_encoding_reads_as_it_is_stored(store, monkeypatch, tmp_path):
    monkeypatch.setattr("shotgun_dist.corpus.storage._REMOTE_BLOCK_BYTES", 100)
    store.put("in/a.jsonl", packed := gzip.compress(CONTENT), "gzip")
    location = pickle.loads(pickle.dumps(Location.parse(f"{store.url}/in/a.jsonl", store.options)))
    with location.open() as file:
        file.seek(150)
        assert file.read() == packed[150:]
        file.seek(0)
        assert file.read() == packed
    summary = annotate(f"{store.url}/in", tmp_path, storage_options=store.options, shard_words=30)
    assert (summary["documents"], summary["rejected"]) == (20, 0)


def test_a_stream_is_published_whole_or_not_at_all(store, tmp_path):
    for folder in (Location.parse(store.url, store.options), Location.parse(tmp_path)):
        with pytest.raises(KeyError), (folder / "new/a.csv").writing() as file:
            file.write(b"half")
            raise KeyError
        assert not (folder / "new").children()
        with (folder / "new/a.csv").writing() as file:
            file.write(b"whole")
        assert (folder / "new").children() == ["a.csv"] and (folder / "new/a.csv").read() == b"whole"


def assert_refused_for_good(location, secret="never shown"):
    for action in (location.info, location.read, location.parent.find, lambda: location.write(b"x", location)):
        with pytest.raises(StorageError, match="your credentials") as caught:
            action()
        assert not isinstance(caught.value, PassingFault) and secret not in str(caught.value)


@pytest.mark.parametrize("status", [401, 403])
def test_gcs_refusing_is_no_network_fault(gcs, status):
    gcs.refusal = status
    assert_refused_for_good(Location.parse(f"{gcs.url}/in/a.jsonl", gcs.options))


def test_azure_refusing_is_no_network_fault(azure, azure_port):
    wrong = base64.b64encode(b"another key").decode()
    options = {"connection_string": connection(azure_port, wrong)}
    assert_refused_for_good(Location.parse(f"{azure.url}/in/a.jsonl", options), wrong)


def test_the_first_creator_of_a_blob_wins(azure):
    folder = Location.parse(azure.url, azure.options)
    assert [(folder / "manifest").create(data, folder) for data in (b"first", b"second")] == [b"first", b"first"]


@pytest.mark.parametrize("slash", ["", "/"])
def test_azures_folder_markers_are_folders(azure, slash):
    azure.put("out/_notes", b"An empty blob without a slash is a folder only if something is in it.")
    for marker in (f"in{slash}", f"in/deep.txt{slash}", "in/bare.txt/", f"out{slash}"):
        azure.put(marker, b"")
    azure.put("in/deep.txt/a.txt", b"Dogs bark.")
    azure.put("in/empty.txt", b"")
    for pattern in ("in", "in/", "in/*.txt"):
        found = dict(expand(Location.parse(f"{azure.url}/{pattern}", azure.options)))
        assert sorted(found) == [f"{azure.name}/in/deep.txt/a.txt", f"{azure.name}/in/empty.txt"]
    summary = annotate(f"{azure.url}/in", f"{azure.url}/out", storage_options=azure.options)
    assert (summary["files"], summary["rejected"], summary["passed_over"]) == (2, 0, {})


@contextmanager
def allowing_only(prefix, bucket, port):
    """S3 under a policy that allows objects below `prefix`, and listings whose s3:prefix is below it."""

    def answer(request):
        url = urlsplit(request.path)
        key = unquote(url.path).removeprefix(f"/{bucket.name}").lstrip("/")
        if (key or parse_qs(url.query).get("prefix", [""])[0]).startswith(prefix) and "forbidden" not in key:
            status, headers, body = request.forward(port)
            if status != 404:  # S3 admits that a key is absent only to those who may list the whole bucket.
                return status, headers, body
        return 403, {}, b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"

    with serving(answer) as gateway:
        yield {**bucket.options, "endpoint_url": gateway.url}


def test_a_job_runs_under_an_s3_policy_that_allows_only_a_prefix(bucket, s3_server):
    bucket.fs.pipe(
        {f"{bucket.name}/{key}": CONTENT for key in ("team/in/a.jsonl", "team/forbidden.x", "other/a.jsonl")}
    )
    with allowing_only("team/", bucket, s3_server) as options:
        for corpus in ("team/in", "team/in/*.jsonl", "team"):
            summary = annotate(f"{bucket.url}/{corpus}", f"{bucket.url}/team/out", storage_options=options)
            assert summary["documents"] == 20
        with pytest.raises(ShotgunError, match="found nothing"):
            annotate(f"{bucket.url}/team/typo", f"{bucket.url}/team/out", storage_options=options)
        assert_refused_for_good(Location.parse(f"{bucket.url}/other/a.jsonl", options))
        with pytest.raises(StorageError, match="your credentials"):
            Location.parse(f"{bucket.url}/team/forbidden.x", options).read()


def test_urls_that_differ_in_their_query_are_different_files(tmp_path):
    def answer(request):
        return request.file(json_lines(make_texts(3), prefix=parse_qs(urlsplit(request.path).query)["page"][0]))

    def run(signature):
        urls = [f"{server.url}/a.jsonl?page={page}&token=s3cret&X-Amz-Signature={signature}" for page in "xyx"]
        return annotate(urls, tmp_path)

    with serving(answer) as server:
        assert run("first")["documents"] == run("signed-anew")["documents"] == 6
    documents = rows(tmp_path / "_documents")
    assert sorted(row["doc_id"] for row in documents) == ["x0", "x1", "x2", "y0", "y1", "y2"]
    assert len(sources := {row["source"] for row in documents}) == 2 and "s3cret" not in str(sources)


@pytest.mark.parametrize(
    ("status", "kind", "message"),
    [
        (403, StorageError, "403.*your credentials"),
        (503, PassingFault, "503.*the connection"),
        (404, ShotgunError, "found nothing"),
    ],
)
def test_a_web_servers_failure_is_named(tmp_path, status, kind, message):
    with serving(lambda _: (status, {}, b"")) as server, pytest.raises(ShotgunError, match=message) as caught:
        annotate(f"{server.url}/a.jsonl?token=s3cret", tmp_path)
    assert type(caught.value) is kind and "s3cret" not in str(caught.value)


def test_a_web_server_that_compresses_as_it_sends(tmp_path):
    def answer(request):
        if "always" in request.path or "gzip" in request.headers["Accept-Encoding"]:
            status, headers, body = request.file(gzip.compress(CONTENT))
            return status, {**headers, "Content-Encoding": "gzip"}, body
        return request.file(CONTENT)

    with serving(answer) as server:
        assert annotate(f"{server.url}/a.jsonl", tmp_path / "out", shard_words=100)["documents"] == 20
        with pytest.raises(StorageError, match="must be downloaded first"):
            annotate(f"{server.url}/always.jsonl", tmp_path / "other")


def test_the_hubs_api_is_asked_no_more_for_many_shards_than_for_one(tmp_path):
    pytest.importorskip("huggingface_hub")

    def answer(request):
        if "/resolve/" in request.path:
            return request.file(CONTENT)
        listing = [{"type": "file", "path": "a.jsonl", "size": len(CONTENT), "oid": "0" * 40}]
        return 200, {}, json.dumps(listing if "/tree/" in request.path else {"id": "some/corpus"}).encode()

    def api_calls(shard_words):
        with serving(answer) as hub:
            options = {"storage_options": {"endpoint": hub.url, "token": False}, "shard_words": shard_words}
            summary = annotate("hf://datasets/some/corpus/a.jsonl", tmp_path / str(shard_words), **options)
        assert summary["documents"] == 20
        return sum("/api/" in request for request in hub.seen)

    assert api_calls(30) == api_calls(10_000) <= 4
