"""The route of a long document: evidence in parallel, a document actor, windows in parallel, and a reducer."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray

from shotgun_dist.annotator.joining import Survey
from shotgun_dist.corpus.plan import pack
from shotgun_dist.engine.shipping import Shipment
from shotgun_dist.engine.sizing import BYTES_PER_WORD
from shotgun_dist.text.sections import Section

_USUAL_CANDIDATES = 8  # that a word keeps, without --top-k
_WAVE_CANDIDATES = 6_000_000  # They take at most about 400 MB at any stage.


@ray.remote(max_retries=0)
def call(shipment: Shipment, stage: str, *arguments: Any) -> Any:
    """One method of the pipeline, in a worker of its own. The caller decides what to try again."""
    return getattr(shipment.pipeline(), stage)(*arguments)


@ray.remote(max_retries=0)
def reduce(shipment: Shipment, words: Any, space: Any, *kept: Any) -> Any:
    return shipment.pipeline().decide(words, space, list(kept)).annotations


@ray.remote(num_cpus=1)
class DocumentActor:
    def __init__(self, shipment: Shipment) -> None:
        self._shipment = shipment

    @ray.method(num_returns=2)
    def sense_space(self, words: Any, *evidence: Any) -> Any:
        """The words and the space come apart, since the search needs only the space."""
        return self._shipment.pipeline().relate(words, list(evidence))


def call_on_each(shipment: Shipment, stage: str, calls: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
    return map(ray.get, [call.remote(shipment, stage, *arguments) for arguments in calls])


def annotate_long(
    shipment: Shipment, workers: int | None, sections: Sequence[tuple[Section, Survey]]
) -> Iterator[pa.Table]:
    """Each section's annotations. Runs in the shard's task, which gives up its CPU while it waits.

    Sections take the route in waves, so that Ray's object store holds only a few at a time.
    """
    candidates = _USUAL_CANDIDATES + (shipment.settings.top_k or 0)
    for wave in pack(((section, survey.tokens * candidates) for section, survey in sections), _WAVE_CANDIDATES):
        tables = deque(_start_wave(shipment, workers, wave))
        while tables:
            yield ray.get(tables.popleft())


def _start_wave(shipment: Shipment, workers: int | None, sections: Sequence[Section]) -> list[Any]:
    """References to their annotations.

    Nothing that holds a CPU ever waits for another: the actor starts once its input is ready, and ends before the
    search begins. So long documents cannot deadlock, however few the CPUs.
    """
    seconds = max(len(section.text) for section in sections) / BYTES_PER_WORD / shipment.pipeline().words_per_second
    most = math.ceil(2 * (workers or ray.cluster_resources()["CPU"]) / len(sections))
    parts = max(2, min(math.ceil(seconds), most))  # of each section

    def in_parts(stage: str, whole: Any) -> list[Any]:
        return [call.remote(shipment, stage, whole, part, parts) for part in range(parts)]

    read = [call.remote(shipment, "read_section", section) for section in sections]
    evidence = [in_parts("weigh", words) for words in read]
    _wait_for(evidence)
    actor = DocumentActor.remote(shipment)  # type: ignore[attr-defined]
    try:
        related = [actor.sense_space.remote(words, *own) for words, own in zip(read, evidence, strict=True)]
        del read, evidence
        _wait_for(related)
    finally:
        ray.kill(actor)
    return [reduce.remote(shipment, words, space, *in_parts("search", space)) for words, space in related]


def _wait_for(groups: Sequence[Sequence[Any]]) -> None:
    results = [result for group in groups for result in group]
    ray.wait(results, num_returns=len(results), fetch_local=False)
