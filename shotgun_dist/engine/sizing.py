"""How large shards are, which documents fan out, whether Ray pays, and what a job will take."""

import os
import time
from collections.abc import Sequence

import pyarrow as pa

from shotgun_dist.annotator import Annotator
from shotgun_dist.corpus.output import ANNOTATIONS, DOCUMENTS
from shotgun_dist.corpus.parts import Parts
from shotgun_dist.corpus.records import Document

BYTES_PER_WORD = 6
RAY_START_SECONDS = 10
_SHARD_SECONDS = (2, 60)  # Long enough to hide a task's cost, short enough to lose little with a machine.
_SHARDS_WANTED = 128
_MAX_SHARD_WORDS = 1_500_000
_FAN_OUT_SECONDS = 20
_TRIAL_SECONDS = 2


def default_shard_words(corpus_words: int, words_per_second: float) -> int:
    shortest, longest = (seconds * words_per_second for seconds in _SHARD_SECONDS)
    return round(min(max(corpus_words / _SHARDS_WANTED, shortest), longest, _MAX_SHARD_WORDS))


def default_fan_out_words(words_per_second: float) -> int:
    return round(_FAN_OUT_SECONDS * words_per_second)


def usable_cores() -> int:
    """Counts a container's CPU quota and the process's affinity."""
    from joblib import cpu_count

    return cpu_count()


def default_workers(seconds: float, shards: float) -> int:
    """Every core that has work, if that saves twice Ray's start: `seconds` on one core is only an estimate."""
    if seconds <= 2 * RAY_START_SECONDS:
        return 1
    workers = max(1, min(usable_cores(), _workers_in_memory(), round(shards)))
    return workers if seconds - seconds / workers > 2 * RAY_START_SECONDS else 1


def _workers_in_memory() -> int:
    """A worker may need a gigabyte."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**30 if hasattr(os, "sysconf") else 2**10


def trial(annotator: Annotator, documents: Sequence[Document], schemas: dict[str, pa.Schema]) -> tuple[float, float]:
    """Seconds and bytes of output per word, from annotating a few seconds' worth of the documents."""
    room = round(_TRIAL_SECONDS * annotator.words_per_second * BYTES_PER_WORD)
    chosen = []
    for document in documents:
        if room > 0:
            chosen.append(document._replace(text=document.text[:room]))
            room -= len(document.text)
    if not chosen:
        return 0, 0
    annotator.warm_up()
    parts = Parts(schemas)
    start = time.perf_counter()
    result = annotator.annotate_documents([document.text for document in chosen])
    parts.add(chosen, result.annotations, result.documents)
    data = parts.finish()
    words = max(parts.counts["words"], 1)
    return (time.perf_counter() - start) / words, (len(data[ANNOTATIONS]) + len(data[DOCUMENTS])) / words
