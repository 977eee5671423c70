"""The Ray instance that a job starts for itself."""

import gzip
import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from corpus.helpers import Gate, annotate, json_lines, make_texts, rows, start, wait_until, write

from shotgun_dist import ShotgunError
from shotgun_dist.engine import local
from shotgun_dist.engine.head_start import share


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            alive += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return alive


def sockets(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += process.net_connections("tcp")
    return found


def test_ray_is_started_private_whatever_the_environment(monkeypatch):
    """Nothing is started: without its settings, Ray would reach beyond this machine."""
    for name in local.PRIVATE:
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")
    before, seen = dict(os.environ), {}

    def refuse(command, env, **_):
        seen.update(env, guarded=Path(env["HOME"], "ray_bootstrap_config.yaml").is_file())
        raise InterruptedError

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(InterruptedError), local.local_ray(2):
        pass
    off = ("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_UV_RUN_RUNTIME_ENV")
    assert {seen[name] for name in off} == {"0"} and seen["RAY_AUTH_MODE"] == "token" and "RAY_ADDRESS" not in seen
    assert seen["guarded"] and not Path(seen["HOME"]).exists() and dict(os.environ) == before


def assert_equals_one_process(corpus, out):
    annotate(corpus, out.with_name("clean"))
    assert rows(out) == rows(out.with_name("clean")) != []


def assert_private(family, home):
    hosts = {end.ip for socket in sockets(family) for end in (socket.laddr, socket.raddr) if end}
    assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    raylet = next(process for process in family if process.name() == "raylet").environ()
    assert raylet["RAY_AUTH_MODE"] == "token" and raylet["HOME"] != str(home)
    assert Path(raylet["HOME"], "ray_bootstrap_config.yaml").is_file()


@pytest.mark.parametrize(
    ("how", "on_ray"), [(signal.SIGTERM, True), (signal.SIGKILL, True), (signal.SIGINT, False)], ids=str
)
def test_a_local_run_is_private_and_leaves_nothing_behind(tmp_path, how, on_ray):
    gate, out, home, temp = Gate(tmp_path), tmp_path / "out", tmp_path / "home", tmp_path / ("long" * 20)
    corpus = write(tmp_path / "a.jsonl", json_lines([gate.text, *make_texts(40)]))
    temp.mkdir()
    # Should the job fail to give Ray another HOME, this still keeps Ray off the metadata addresses.
    guard = write(home / "ray_bootstrap_config.yaml", "{}")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_AUTH", "RAY_TMPDIR"))}
    env |= {"HOME": str(home), "TMPDIR": str(temp)}
    if on_ray:  # A resumed job leaves every document to the workers.
        annotate(corpus, out, shard_words=200)
        next(out.glob("part-*-000000.parquet")).unlink()
    with start(corpus, "-o", out, "--workers", 2, "--shard-words", 200, env=env) as job:
        try:
            held = psutil.Process(gate.wait(job))
            family = [caller := psutil.Process(job.pid), *caller.children(recursive=True)]
            assert held in family and (held != caller) == on_ray
            if on_ray:
                assert_private(family, home)
                assert list(temp.glob("ray/session_*/logs/raylet.out"))
            (os.killpg if how == signal.SIGINT else os.kill)(job.pid, how)
            _, errors = job.communicate()
            wait_until(lambda: not running(family))
        finally:
            gate.open()
    if how != signal.SIGKILL:
        assert (job.returncode, errors) == (130, "shotgun-dist: interrupted. Run the same command again to resume.\n")
        assert {path.name for path in temp.iterdir()} <= {"ray"}
    assert list(home.iterdir()) == [guard]
    annotate(corpus, out)
    assert_equals_one_process(corpus, out)


def test_work_begins_while_ray_starts_and_the_workers_take_over_in_mid_stream(tmp_path):
    gate, out = Gate(tmp_path), tmp_path / "out"
    texts = [*make_texts(20), gate.text, *make_texts(40)]
    write(tmp_path / "in" / "a.jsonl.gz", gzip.compress(json_lines(texts)))
    write(tmp_path / "in" / "b.jsonl", json_lines(make_texts(20)))
    with start(tmp_path / "in", "-o", out, "--workers", 2, "--shard-words", 200) as job:
        try:
            assert gate.wait(job) == job.pid
            early = {part: part.stat().st_ino for part in out.glob("part-*-000000-*")}
            wait_until(lambda: list(out.glob("part-*-end.parquet")), job)  # Though the caller is still held up.
        finally:
            gate.open()
        assert job.communicate()[1] == "" and job.returncode == 0
    assert early and early == {part: part.stat().st_ino for part in early}  # None was made twice.
    assert_equals_one_process(tmp_path / "in", out)


CALLER = """
import os, signal, sys, time
from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.engine.workers import on_this_machine

def count(pipeline, words):
    time.sleep(0.2)
    if words < 0:
        raise ShotgunError("as raised")
    return len(pipeline.annotate_texts(["Dogs " * words])), os.getpid(), os.environ["HOME"]

before = dict(os.environ), signal.getsignal(signal.SIGTERM)
with on_this_machine(2) as workers:
    workers.load(pipeline := Annotator("first-sense").pipeline, head_start=True)
    assert workers.map(count, [1]) == [count(pipeline, 1)]
    workers.load(pipeline, head_start=False)
    counts, processes, homes = zip(*workers.map(count, range(12)))
    assert list(counts) == [len(pipeline.annotate_texts(["Dogs " * words])) for words in range(12)]
    assert len(set(processes)) == 2 and os.getpid() not in processes and set(homes) == {os.environ["HOME"]}
    try:
        workers.map(count, [1, -1])
    except ShotgunError as error:
        print(error)
assert before == (dict(os.environ), signal.getsignal(signal.SIGTERM)) and "ray" not in sys.modules
"""


def test_a_function_is_mapped_on_all_workers_and_the_calling_program_stays_as_it_was():
    done = subprocess.run([sys.executable, "-c", CALLER], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "as raised\n")


@pytest.fixture
def failures(monkeypatch, tmp_path):
    """A folder. The driver imports a stand-in for Ray, whose start fails once for each file in it."""
    folder = tmp_path / "failures"
    fail = f"for file in Path({str(folder)!r}).iterdir(): file.unlink(); raise MemoryError('no room')"
    write(tmp_path / "ray.py", f"from pathlib import Path\ndef init(*_, **__):\n    {fail}\n")
    monkeypatch.syspath_prepend(tmp_path)
    return folder


def test_a_ray_that_fails_to_start_is_tried_again_and_then_says_why(failures):
    for number in range(5):
        write(failures / str(number), "")
    with pytest.raises(ShotgunError, match=r"Ray stopped \(MemoryError: no room\)"), local.local_ray(2) as ray:
        list(ray.call(range, 3))
    with local.local_ray(2) as ray:
        assert list(ray.call(map, abs, feed=[-1, 2])) == [1, 2] and not list(failures.iterdir())


def test_a_driver_that_dies_is_reported(failures):
    failures.mkdir()
    with pytest.raises(ShotgunError, match="it was killed"), local.local_ray(2) as ray:
        with suppress(ShotgunError):
            list(ray.call(os._exit, 1))
        ray.stop()
        list(ray.call(range, 3))  # This leaves bytes in the pipe, whose closing must not hide the error.


@pytest.mark.parametrize("seed", range(20))
def test_each_step_is_done_once_whenever_the_handover_comes(seed):
    rng, ready = random.Random(seed), threading.Event()
    ready_at, unsafe_at = rng.randrange(14), rng.randrange(14)

    def steps():
        for key in range(10):
            if key in (ready_at, unsafe_at):
                ready.set()
            yield key, None if key == unsafe_at else lambda key=key: (key, "here")

    with ThreadPoolExecutor(1) as thread:
        thread.submit(ready.wait)
        results = list(share(steps(), lambda taken: [(key, "there") for key in range(10) if key not in taken], thread))
        ready.set()
    assert sorted(key for key, _ in results) == list(range(10))
    assert min(ready_at, unsafe_at, 10) <= sum(place == "here" for _, place in results) <= unsafe_at
