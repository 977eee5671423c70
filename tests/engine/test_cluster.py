"""Jobs on a real cluster of three nodes, with two CPUs in all."""

import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow as pa
import pytest
import ray
from corpus.helpers import SENTENCES, Gate, annotate, free_port, json_lines, make_texts, rows, wait_until, write

from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.annotator.recalling import Recalled
from shotgun_dist.annotator.tables import Annotated
from shotgun_dist.corpus.output import Output
from shotgun_dist.corpus.storage import Location
from shotgun_dist.engine import scheduler, workers
from shotgun_dist.stored import PACKAGED

pytestmark = pytest.mark.usefixtures("ray_cluster")

TEXTS = make_texts(60)
JOBS = Path(__file__).parents[2] / "jobs"


def on_cluster(corpus, out, **options):
    return annotate(corpus, out, **{"workers": None, "shard_words": 200, **options})


def assert_equals_one_process(corpus, out, **options):
    annotate(corpus, out.with_name("clean"), **options)
    for table in ("", "_documents"):
        assert rows(out / table) == rows(out.with_name("clean") / table) != []


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def unshared(tmp_path, monkeypatch):
    """A folder that is another one on every node, as if the nodes had disks of their own."""
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs Linux's /proc")
    monkeypatch.chdir(tmp_path)
    return Path("/proc/self/cwd")


def test_shards_and_streams_give_one_processs_rows_with_few_tasks_in_flight(tmp_path, out, monkeypatch):
    write(tmp_path / "in" / "a.jsonl", json_lines(TEXTS * 3))
    write(tmp_path / "in" / "b.json.gz", gzip.compress(json_lines(TEXTS * 3) + b"bad"))
    submit, in_flight, submitted = scheduler._Scheduler._submit, [], []

    def spy(self, shard, *arguments, **options):
        submit(self, shard, *arguments, **options)
        in_flight.append(len(self._running))
        submitted.append(shard)

    monkeypatch.setattr(scheduler._Scheduler, "_submit", spy)
    summary = on_cluster(tmp_path / "in", out)
    assert summary["rejected"] == 1 and summary["shards"] == len(submitted) > 50
    assert 2 < max(in_flight) <= 12  # More than the CPUs, for the autoscaler to see.
    assert all(isinstance(shard, ray.ObjectRef) or not shard.records for shard in submitted)
    assert_equals_one_process(tmp_path / "in", out)


def test_more_long_documents_than_cpus_fan_out_to_the_same_rows(tmp_path, out):
    corpus = write(tmp_path / "a.jsonl", json_lines([TEXTS[0], *make_texts(3, sentences=60), TEXTS[1]]))
    summary = on_cluster(corpus, out, method="fast", fan_out_words=300)
    assert (summary["fanned_out"], summary["rejected"]) == (3, 0)
    assert_equals_one_process(corpus, out, method="fast")


def test_the_sections_of_a_long_document_fan_out_to_the_same_rows(tmp_path, out):
    section = Annotator("fast").pipeline.method.section_chars
    # Numbers are quick to annotate. With this many alternatives, so many tokens take two waves.
    text = f"\n\n{'1234567 ' * (section // 12)}\n\n".join(make_texts(4, sentences=20))
    corpus, options = write(tmp_path / "a.jsonl", json_lines([text, TEXTS[0]])), {"method": "fast", "top_k": 100}
    assert on_cluster(corpus, out, fan_out_words=300, **options)["fanned_out"] == 1
    assert_equals_one_process(corpus, out, **options)


def test_vectors_reach_nodes_that_do_not_see_them(tmp_path, out, unshared):
    rng = random.Random(0)
    words = sorted({*" ".join(SENTENCES).lower().replace(".", "").split(), "money", "water", "bird", "team"})
    write(tmp_path / "glove.txt", "".join(f"{word} {rng.random()} {rng.random()} {rng.random()}\n" for word in words))
    options = {"method": "shotgun2", "vectors": unshared / "glove.txt", "clusters": 5}
    assert not ray.get(ray.remote(lambda path: path.exists()).remote(options["vectors"]))
    corpus = write(tmp_path / "a.jsonl", json_lines([*TEXTS[:3], *make_texts(1, sentences=40)]))
    assert on_cluster(corpus, out, fan_out_words=300, **options)["fanned_out"] == 1
    assert_equals_one_process(corpus, out, **options)


def test_a_model_reaches_nodes_that_do_not_see_it(tmp_path, out, unshared):
    shutil.copytree(PACKAGED / "context", tmp_path / "model")
    corpus, options = write(tmp_path / "a.jsonl", json_lines(TEXTS[:3])), {"method": None, "model": unshared / "model"}
    on_cluster(corpus, out, **options)
    assert_equals_one_process(corpus, out, **options)


def test_examples_reach_nodes_that_do_not_see_them(tmp_path, out, unshared):
    write(tmp_path / "fixes.csv", "text,sense\n[[steel beam]],my:girder\nA [[crane]] lifted the steel beam,my:hoist\n")
    options = {"method": "fast", "examples": unshared / "fixes.csv"}
    corpus = write(tmp_path / "a.jsonl", json_lines([*TEXTS[:3], *make_texts(1, sentences=40)]))
    assert on_cluster(corpus, out, fan_out_words=300, **options)["fanned_out"] == 1
    assert {"my:girder", "my:hoist"} <= {row["sense_key"] for row in rows(out)}
    assert_equals_one_process(corpus, out, **options)


def test_paths_that_a_node_does_not_see_are_refused_before_work(tmp_path, out, unshared):
    corpus = write(tmp_path / "a.jsonl", json_lines(TEXTS))
    for paths, unseen in (((corpus, unshared / "out"), "out"), ((unshared / "a.jsonl", out), "a.jsonl")):
        with pytest.raises(ShotgunError, match=f"does not see {unshared / unseen}. Use a bucket"):
            on_cluster(*paths)
        assert not list(out.rglob("*"))


def test_buckets_reach_the_workers(bucket):
    bucket.fs.pipe({f"{bucket.name}/in/a.jsonl": json_lines(TEXTS), f"{bucket.name}/in/b.json": json_lines(TEXTS)})
    summary = on_cluster(f"{bucket.url}/in", f"{bucket.url}/out", storage_options=bucket.options, shard_words=1000)
    assert summary["documents"] == 120 and len(rows(f"{bucket.name}/out", bucket.fs)) == summary["annotations"]


@pytest.mark.parametrize("text", ["CRASH", "CRASH " * 100], ids=["packed", "fanned out"])
def test_a_document_that_crashes_its_worker_costs_only_itself(tmp_path, out, text):
    corpus = write(tmp_path / "a.jsonl", json_lines([*TEXTS[:3], text, *TEXTS[:3]]))
    assert on_cluster(corpus, out, shard_words=1000, fan_out_words=100)["documents"] == 6
    (error,) = rows(out / "_errors")
    assert error["position"] == len(json_lines(TEXTS[:3])) and "its worker died" in error["cause"]


def test_frequencies_learned_on_workers_are_one_processs_even_if_a_document_crashes_them(tmp_path, out):
    corpus = write(tmp_path / "a.jsonl", json_lines([*TEXTS[:4], "CRASH"]))
    summary = on_cluster(corpus, out, method="fast", shard_words=30)
    clean = annotate(write(tmp_path / "b.jsonl", json_lines(TEXTS[:4])), tmp_path / "clean", method="fast")
    assert summary["rejected"] == 1 and summary["frequencies"] == clean["frequencies"]
    assert [row["confidence"] for row in rows(out)] == [row["confidence"] for row in rows(tmp_path / "clean")]


def test_workers_take_the_samples_rows_from_the_first_pass(tmp_path, out, monkeypatch):
    concatenate = Recalled.concatenate

    def marked(parts):
        numbers, (table, documents) = concatenate(parts)
        table = table.set_column(table.schema.get_field_index("ili"), "ili", pa.repeat("recalled", len(table)))
        return Recalled(numbers, Annotated(table, documents))

    corpus = write(tmp_path / "a.jsonl", json_lines(TEXTS))
    annotate(corpus, tmp_path / "clean", method="fast")
    monkeypatch.setattr(Recalled, "concatenate", marked)
    on_cluster(corpus, out, method="fast")
    assert rows(out) == [row | {"ili": "recalled"} for row in rows(tmp_path / "clean")] != []


@pytest.mark.parametrize("victim", ["worker", "reader", "node"])
def test_a_job_outlives_a_killed(victim, tmp_path, out, ray_cluster, caplog):
    gate = Gate(tmp_path)
    corpus = write(tmp_path / "a.jsonl.gz", gzip.compress(json_lines([*TEXTS, gate.text, *TEXTS * 3])))
    with ThreadPoolExecutor() as pool:
        job = pool.submit(on_cluster, corpus, out, workers=1, address="auto")
        try:
            worker = psutil.Process(gate.wait())
            if victim == "worker":
                worker.kill()
            elif victim == "reader":
                family = psutil.Process().children(recursive=True)
                (reader,) = (process for process in family if "ray::read_stream" in process.name())
                os.kill(reader.pid, signal.SIGKILL)
            else:
                raylets = {node.all_processes["raylet"][0].process.pid: node for node in ray_cluster.worker_nodes}
                node = next(raylets[parent.pid] for parent in worker.parents() if parent.pid in raylets)
                ray_cluster.remove_node(node, allow_graceful=False)
                wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
        finally:
            gate.open()
        assert job.result()["rejected"] == 0
    assert "Trying again" not in caplog.text  # Only what was lost was done again, with no new round.
    assert_equals_one_process(corpus, out)


def test_a_worker_that_would_give_other_senses_stops_the_job(tmp_path, out, monkeypatch):
    monkeypatch.setattr("shotgun_dist.annotator.pipeline.code_digest", lambda: "that of the driver alone")
    with pytest.raises(ShotgunError, match=r"would give other senses: its .*code"):
        on_cluster(write(tmp_path / "a.jsonl", json_lines(TEXTS[:3])), out)
    assert rows(out) == []


def test_a_function_is_mapped_with_each_workers_pipeline(tmp_path):
    pipeline = Annotator("first-sense").pipeline
    with workers.on_cluster("auto", None, Output(Location.parse(tmp_path)), []) as cluster:
        cluster.load(pipeline, head_start=True)
        found = cluster.map(lambda pipeline, text: (pipeline.annotate_texts([text]), os.getpid()), TEXTS)
    assert [table for table, _ in found] == [pipeline.annotate_texts([text]) for text in TEXTS]
    assert os.getpid() not in {process for _, process in found}


def run_program(program, *arguments, **environment):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done


JOINING = """
import os, signal, sys, ray
from shotgun_dist import ShotgunError, annotate_corpus

def join(address):
    return annotate_corpus(*sys.argv[2:], "first-sense", address=address)

signal.signal(signal.SIGTERM, lambda *_: print("the program's own handler"))
ray.__version__, version = "2.0.0", ray.__version__
try:
    join(sys.argv[1])
except ShotgunError as error:
    print(error)
ray.__version__ = version
print(join(sys.argv[1])["documents"], os.environ["RAY_ADDRESS"])
signal.raise_signal(signal.SIGTERM)
"""


def test_joining_names_versions_that_differ_and_leaves_sigterm_to_the_program(tmp_path, out, ray_cluster):
    corpus, url = write(tmp_path / "a.jsonl", json_lines(TEXTS)), f"http://{ray_cluster.webui_url}"
    mismatch, *rest = run_program(JOINING, ray_cluster.address, corpus, out, RAY_ADDRESS=url).stdout.splitlines()
    assert f"has Ray {ray.__version__} on Python 3." in mismatch and "this process has Ray 2.0.0" in mismatch
    assert rest == [f"60 {url}", "the program's own handler"]


CLIENT = """
import sys, ray
from shotgun_dist import annotate_corpus

ray.init(sys.argv[1])
print(annotate_corpus(*sys.argv[2:], "first-sense")["documents"], ray.get(ray.put("still connected")))
"""


def test_a_program_with_a_ray_client_connection_runs_its_job_itself(tmp_path, out, ray_cluster):
    from ray.util.client.server.server import serve

    server = serve("127.0.0.1", port := free_port())
    try:
        done = run_program(CLIENT, f"ray://127.0.0.1:{port}", write(tmp_path / "a.jsonl", json_lines(TEXTS)), out)
    finally:
        server.stop(0)
        ray.shutdown()  # The server may have done so already, when its client left.
        ray.init(ray_cluster.address, log_to_driver=False)
    assert done.stdout == "60 still connected\n" and "through Ray Client" in done.stderr


def test_ray_job_submit(tmp_path, out, ray_cluster):
    corpus, page = write(tmp_path / "a.jsonl", json_lines(TEXTS)), tmp_path / "page.html"
    submit = [Path(sys.executable).with_name("ray"), "job", "submit", "--working-dir", JOBS]
    submit += ["--address", f"http://{ray_cluster.webui_url}", "--", sys.executable]
    arguments = ["annotate.py", corpus, "-o", out, "--method", "first-sense", "--fan-out-words", "1", "--limit", "1"]
    for entry in (arguments, ["report.py", out, "-o", page]):
        done = subprocess.run([*submit, *entry], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads((out / "_summary.json").read_text())["fanned_out"] == 1  # Only Ray fans out.
    assert "Sample passages" in page.read_text()
    assert_equals_one_process(corpus, out, limit=1)


def test_a_job_says_that_it_waits_for_cpus(tmp_path, out, ray_cluster, caplog):
    """Last, as it takes the cluster's machines away."""
    for node in list(ray_cluster.worker_nodes):
        ray_cluster.remove_node(node)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(on_cluster, write(tmp_path / "a.jsonl", json_lines(TEXTS)), out)
        try:
            wait_until(lambda: job.done() or "no CPUs" in caplog.text)
        finally:
            ray_cluster.add_node(num_cpus=1, dashboard_agent_listen_port=free_port())
        assert job.result()["documents"] == 60
    assert caplog.text.count("Waiting for a machine") == 1
