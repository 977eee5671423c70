"""The route of a long document: evidence in parallel, a document actor, windows in parallel, and a reducer."""

import math
from collections.abc import Sequence
from typing import Any

import ray

from shotgun_dist.engine.shipping import Recipe
from shotgun_dist.engine.sizing import BYTES_PER_WORD


@ray.remote(max_retries=0)
def call(recipe: Recipe, stage: str, *arguments: Any) -> Any:
    """One method of the annotator, in a worker of its own. The caller decides what to try again."""
    return getattr(recipe.annotator(), stage)(*arguments)


@ray.remote(max_retries=0)
def reduce(recipe: Recipe, words: Any, space: Any, *kept: Any) -> Any:
    return recipe.annotator().decide(words, space, list(kept))


@ray.remote(num_cpus=1)
class DocumentActor:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def sense_space(self, words: Any, *evidence: Any) -> Any:
        return self._recipe.annotator().relate(words, list(evidence))


def annotate_long(recipe: Recipe, workers: int | None, texts: Sequence[str]) -> Any:
    """Runs in the shard's task, which gives up its CPU while it waits.

    Nothing that holds a CPU ever waits for another: the actor starts once its input is ready, and ends before the
    search begins. So long documents cannot deadlock, however few the CPUs.
    """
    seconds = sum(map(len, texts)) / BYTES_PER_WORD / recipe.annotator().words_per_second
    parts = max(2, min(math.ceil(seconds), 2 * (workers or int(ray.cluster_resources()["CPU"]))))
    words = call.remote(recipe, "read", texts)
    evidence = [call.remote(recipe, "weigh", words, part, parts) for part in range(parts)]
    ray.wait(evidence, num_returns=parts, fetch_local=False)
    actor = DocumentActor.remote(recipe)  # type: ignore[attr-defined]
    try:
        space = actor.sense_space.remote(words, *evidence)
        ray.wait([space], fetch_local=False)
    finally:
        ray.kill(actor)
    del evidence
    kept = [call.remote(recipe, "search", space, part, parts) for part in range(parts)]
    return ray.get(reduce.remote(recipe, words, space, *kept))
