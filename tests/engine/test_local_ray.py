"""The Ray instance that a job starts for itself."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from corpus.helpers import Gate, annotate, json_lines, make_texts, rows, start, wait_until, write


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


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_local_run_is_private_and_leaves_nothing_behind(tmp_path, how):
    gate, out, home = Gate(tmp_path), tmp_path / "out", tmp_path / "home"
    corpus = write(tmp_path / "a.jsonl", json_lines([*make_texts(40), gate.text, *make_texts(40)]))
    home.mkdir()
    # The job must set up its own privacy. Should it fail to, this still keeps Ray off the metadata addresses.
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
            wait_until(lambda: not running(family))
        finally:
            gate.open()
    if how == signal.SIGINT:
        assert (job.returncode, errors) == (130, "shotgun-dist: interrupted. Run the same command again to resume.\n")
    assert list(home.iterdir()) == [guard]
    annotate(corpus, out)
    annotate(corpus, tmp_path / "clean")
    assert rows(out) == rows(tmp_path / "clean")
