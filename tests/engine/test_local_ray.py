"""The Ray instance that a job starts for itself."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from corpus.helpers import Gate, annotate, json_lines, make_texts, rows, start, wait_until, write
from ray._private import ray_constants

from shotgun_dist.engine.local import local_ray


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
    for name in ("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED", "ORT_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    before, seen = dict(os.environ), {}
    monkeypatch.setattr("ray.init", lambda *_, **__: seen.update(os.environ, open=ray_constants.ENABLE_RAY_CLUSTER))
    with local_ray(2):
        assert os.environ["HOME"] == before["HOME"] != seen["HOME"]
    assert (seen["open"], seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]) == (False, "0")
    assert (seen["RAY_USAGE_STATS_ENABLED"], seen["ORT_DISABLE_TELEMETRY"]) == ("0", "1")
    assert dict(os.environ) == before and ray_constants.ENABLE_RAY_CLUSTER


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_local_run_is_private_and_leaves_nothing_behind(tmp_path, how):
    gate, out, home = Gate(tmp_path), tmp_path / "out", tmp_path / "home"
    corpus = write(tmp_path / "a.jsonl", json_lines([*make_texts(40), gate.text, *make_texts(40)]))
    home.mkdir()
    # Should the job fail to give Ray another HOME, this still keeps Ray off the metadata addresses.
    guard = write(home / "ray_bootstrap_config.yaml", "{}")
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH")} | {"HOME": str(home)}
    with start(corpus, "-o", out, "--workers", 2, "--shard-words", 200, env=env) as job:
        try:
            worker = psutil.Process(gate.wait(job))
            family = [driver := psutil.Process(job.pid), *driver.children(recursive=True)]
            assert worker in family
            hosts = {end.ip for socket in sockets(family) for end in (socket.laddr, socket.raddr) if end}
            assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
            raylet = next(process for process in family if process.name() == "raylet").environ()
            assert raylet["RAY_AUTH_MODE"] == "token" and raylet["HOME"] != str(home)
            assert Path(raylet["HOME"], guard.name).is_file()
            (os.killpg if how == signal.SIGINT else os.kill)(job.pid, how)
            _, errors = job.communicate()
            for process in running(family) if how == signal.SIGKILL else ():
                with suppress(psutil.NoSuchProcess):
                    if process.name().startswith(("ray::Dashboard", "ray::RuntimeEnv")):
                        process.kill()  # Ray's two agents would take a minute to notice.
            wait_until(lambda: not running(family))
        finally:
            gate.open()
    if how == signal.SIGINT:
        assert (job.returncode, errors) == (130, "shotgun-dist: interrupted. Run the same command again to resume.\n")
    assert list(home.iterdir()) == [guard]
    annotate(corpus, out)
    annotate(corpus, tmp_path / "clean")
    assert rows(out) == rows(tmp_path / "clean")
