"""The route of a long document: evidence in parallel, a document actor, windows in parallel, and a reducer."""

import math
from collections.abc import Sequence
from typing import Any

import ray

from shotgun_dist.annotator.pipeline import Segmentations
from shotgun_dist.engine.shipping import Shipment
from shotgun_dist.engine.sizing import BYTES_PER_WORD


@ray.remote(max_retries=0)
def call(shipment: Shipment, stage: str, *arguments: Any) -> Any:
    """One method of the pipeline, in a worker of its own. The caller decides what to try again."""
    return getattr(shipment.pipeline(), stage)(*arguments)


@ray.remote(max_retries=0)
def reduce(shipment: Shipment, words: Any, space: Any, *kept: Any) -> Any:
    return shipment.pipeline().decide(words, space, list(kept))


@ray.remote(num_cpus=1)
class DocumentActor:
    def __init__(self, shipment: Shipment) -> None:
        self._shipment = shipment

    @ray.method(num_returns=2)
    def sense_space(self, words: Any, *evidence: Any) -> Any:
        """The words and the space come apart, since the search needs only the space."""
        return self._shipment.pipeline().relate(words, list(evidence))


def annotate_long(shipment: Shipment, workers: int | None, texts: Sequence[str], segmentations: Segmentations) -> Any:
    """Runs in the shard's task, which gives up its CPU while it waits.

    Nothing that holds a CPU ever waits for another: the actor starts once its input is ready, and ends before the
    search begins. So long documents cannot deadlock, however few the CPUs.
    """
    seconds = sum(map(len, texts)) / BYTES_PER_WORD / shipment.pipeline().words_per_second
    parts = max(2, min(math.ceil(seconds), 2 * (workers or int(ray.cluster_resources()["CPU"]))))
    words = call.remote(shipment, "read", texts, segmentations)
    evidence = [call.remote(shipment, "weigh", words, part, parts) for part in range(parts)]
    ray.wait(evidence, num_returns=parts, fetch_local=False)
    actor = DocumentActor.remote(shipment)  # type: ignore[attr-defined]
    try:
        words, space = actor.sense_space.remote(words, *evidence)
        ray.wait([words, space], num_returns=2, fetch_local=False)
    finally:
        ray.kill(actor)
    del evidence
    kept = [call.remote(shipment, "search", space, part, parts) for part in range(parts)]
    return ray.get(reduce.remote(shipment, words, space, *kept))
