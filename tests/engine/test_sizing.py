"""How many workers a job gets, and where."""

import os
import time

import pytest
from corpus.helpers import annotate, json_lines, make_texts, write

from shotgun_dist import UsageError
from shotgun_dist.annotator import Pipeline
from shotgun_dist.engine import sizing
from shotgun_dist.engine.address import cluster_address
from shotgun_dist.engine.machine import usable_memory

GB = 2**30


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(sizing, "usable_cores", lambda: 8)
    monkeypatch.setattr(sizing, "usable_memory", lambda: 64 * GB)


def test_ray_starts_only_when_it_pays(eight_cores, monkeypatch):
    assert [sizing.default_workers(seconds, 50, start_seconds=10) for seconds in (1, 12, 30)] == [1, 1, 8]
    assert sizing.default_workers(12, 50, start_seconds=3) == 8
    assert [sizing.default_workers(300, shards, start_seconds=10) for shards in (1, 3)] == [1, 3]
    for memory, workers in ((GB, 1), (4 * GB, 3)):
        monkeypatch.setattr(sizing, "usable_memory", lambda memory=memory: memory)
        assert sizing.default_workers(300, 50, start_seconds=10) == workers


def test_the_same_job_gets_workers_only_where_annotating_is_slow(eight_cores, tmp_path, monkeypatch):
    corpus, lost = write(tmp_path / "a.jsonl", json_lines(make_texts(200))), []

    def workers():
        return annotate(corpus, tmp_path / "out", workers=None, shard_words=100, dry_run=True)["workers"]

    assert workers() == 1
    read, clock = Pipeline.read, time.thread_time
    monkeypatch.setattr(Pipeline, "read", lambda *arguments: lost.append(1000) or read(*arguments))
    monkeypatch.setattr(time, "thread_time", lambda: clock() + sum(lost))
    assert workers() == 8


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": GB}),
        (
            "0::/slurm/job/step",
            {"slurm/memory.max": 2 * GB, "slurm/job/memory.max": GB, "slurm/job/step/memory.max": "max"},
        ),
        ("4:cpu,cpuacct:/other\n3:memory:/docker/abc", {"memory/memory.limit_in_bytes": GB, "memory.max": 1}),
    ],
    ids=["container", "scheduler", "version 1"],
)
def test_a_control_groups_memory_limit_counts(tmp_path, membership, limits):
    assert usable_memory(tmp_path) == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    write(tmp_path / "proc/self/cgroup", f"{membership}\n")
    for name, limit in limits.items():
        write(tmp_path / "sys/fs/cgroup" / name, f"{limit}\n")
    assert usable_memory(tmp_path) == GB


def test_a_url_left_in_ray_address_is_not_joined(monkeypatch, caplog):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:6379")
    assert [cluster_address(None, workers) for workers in (None, 2, 1)] == ["127.0.0.1:6379", "127.0.0.1:6379", None]
    for url in ("http://127.0.0.1:8265", "ray://127.0.0.1:10001"):
        monkeypatch.setenv("RAY_ADDRESS", url)
        caplog.clear()
        assert cluster_address(None, 2) is None and "Running on this machine" in caplog.text
        with pytest.raises(UsageError, match="ray job submit"):
            cluster_address(url, None)
