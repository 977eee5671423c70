"""How large shards are, which documents fan out, whether Ray pays, and what a job will take."""

import random
import time
import timeit
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
from threadpoolctl import threadpool_limits

from shotgun_dist.annotator import Pipeline
from shotgun_dist.corpus.output import ANNOTATIONS, DOCUMENTS
from shotgun_dist.corpus.parts import Parts
from shotgun_dist.corpus.records import Document
from shotgun_dist.engine.machine import usable_cores, usable_memory

BYTES_PER_WORD = 6
_SHARD_SECONDS = (1, 60)  # Long enough to hide a task's cost, short enough to lose little with a machine.
_SHARDS_WANTED = 128
_MAX_SHARD_WORDS = 1_500_000
_FAN_OUT_SECONDS = 20
_WORKER_BYTES = 2**30
_RAYS_BYTES = 2**30  # For Ray's own processes and the calling one.
_MARGIN = 1.5  # Both the work's time and Ray's are estimates.
_PROBE_STEPS = 20_000
_START_IN_PROBE_STEPS = 30_000_000  # `benchmarks/scale.py start` compares the estimate with the clock.


def default_shard_words(corpus_words: int, words_per_second: float) -> int:
    """From the method's nominal speed, so that the same job has the same shards on any machine."""
    shortest, longest = (seconds * words_per_second for seconds in _SHARD_SECONDS)
    return round(min(max(corpus_words / _SHARDS_WANTED, shortest), longest, _MAX_SHARD_WORDS))


def default_fan_out_words(words_per_second: float) -> int:
    return round(_FAN_OUT_SECONDS * words_per_second)


def default_workers(seconds: float, shards: float, start_seconds: float) -> int:
    """Every core that has work and memory, if the work on one core would clearly outlast Ray's start."""
    return most_workers(shards) if seconds > _MARGIN * start_seconds else 1


def most_workers(shards: float) -> int:
    return max(1, min(usable_cores(), (usable_memory() - _RAYS_BYTES) // _WORKER_BYTES, round(shards)))


def job_seconds(seconds: float, workers: int, start_seconds: float) -> float:
    """For work that takes one core `seconds`. One core does it while Ray starts, and all share what is then left."""
    return seconds if workers == 1 else min(seconds, start_seconds + (seconds - start_seconds) / workers)


def ray_start_seconds() -> float:
    """Until the workers are loaded. Nearly all of it is Python importing modules, so it follows Python's speed here."""
    probe = timeit.Timer("table[str(len(table))] = []", "table = {}", timer=time.thread_time)
    return _START_IN_PROBE_STEPS * min(probe.repeat(3, _PROBE_STEPS)) / _PROBE_STEPS


class Trial(NamedTuple):
    """What a word of this corpus takes on this machine."""

    seconds: float
    bytes: float  # of output


def trial(pipeline: Pipeline, documents: Sequence[Document], schemas: dict[str, pa.Schema], seconds: float) -> Trial:
    """Annotate about `seconds` worth of the documents, taken from all through them. Times are the CPU's."""
    room = round(seconds * pipeline.words_per_second * BYTES_PER_WORD)
    chosen = []
    for document in random.Random(0).sample(documents, len(documents)):
        if room > 0:
            chosen.append(document._replace(text=document.text[:room]))
            room -= len(document.text)
    if not chosen:
        return Trial(0, 0)
    pipeline.warm_up()
    with Parts(schemas) as parts, threadpool_limits(1):
        start = time.thread_time()
        result = pipeline.annotate_documents([document.text for document in chosen])
        parts.add(chosen, result.annotations, result.documents)
        sizes = {table: file.tell() for table, file in parts.finish().items()}
        taken = time.thread_time() - start
    words = max(parts.counts["words"], 1)
    return Trial(taken / words, (sizes[ANNOTATIONS] + sizes[DOCUMENTS]) / words)
