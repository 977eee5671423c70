"""The Ray tasks that the driver submits: one reads a stream, the other does a shard."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import ray
from ray.exceptions import ActorDiedError, OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError

from shotgun_dist.annotator.pipeline import Annotated, Segmentations
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.plan import Shard, Stream
from shotgun_dist.engine.fan_out import annotate_long, call_on_each
from shotgun_dist.engine.rounds import ClusterFault
from shotgun_dist.engine.shard import Finished, Routes, run_shard
from shotgun_dist.engine.shipping import Assignment, Shipment
from shotgun_dist.text import Segmentation

CRASHES = (WorkerCrashedError, OutOfMemoryError, ActorDiedError)
_TRIES = 3
_BACK_PRESSURE: dict[str, Any] = {"_generator_backpressure_num_objects": 4}  # Shards that a reader may be ahead.


class WorkerCrash(Exception):
    """Laid at a document's door once it has happened several times."""


# A reader mostly waits for its shards to be taken. If it held a CPU meanwhile, readers could starve the shards.
# Ray can run a lost reader again, since it yields the same shards in the same order.
@ray.remote(num_cpus=0, max_retries=_TRIES, scheduling_strategy="SPREAD", **_BACK_PRESSURE)
def read_stream(stream: Stream, options: InputOptions, done: Collection[str]) -> Iterator[Shard]:
    yield from stream.shards(options, done)


@ray.remote(max_retries=0)
def do_shard(assignment: Assignment, shard: Shard, isolate: bool) -> Finished:
    """With `isolate`, other workers annotate, so that this one outlives a document that crashes them."""
    shipment = assignment.shipment
    fanned_out = partial(_fan_out, shipment, assignment.workers)
    routes = Routes.within(shipment.pipeline(), assignment.recalled)
    routes = replace(routes, fanned_out=fanned_out, fan_out_words=assignment.fan_out_words)
    if isolate:
        routes = replace(routes, together=partial(_elsewhere, shipment), in_sections=fanned_out)
    return run_shard(shard, assignment.options, assignment.publisher, routes)


def root_cause(error: BaseException) -> BaseException:
    while isinstance(error, RayTaskError):
        error = error.cause
    return error


def cluster_fault(error: BaseException) -> ClusterFault:
    return ClusterFault(f"Ray lost work ({type(error).__name__}). Check the machines, then run the same command.")


def _elsewhere(shipment: Shipment, texts: Sequence[str], segmentations: Segmentations) -> Annotated:
    """Several texts get one try, because splitting them is the next."""
    tries = _TRIES if len(texts) == 1 else 1
    [result] = _outliving(partial(call_on_each, shipment, "annotate_documents"), [(texts, segmentations)], tries)
    return result


def _fan_out(
    shipment: Shipment, workers: int | None, text: str, segmentation: Segmentation | None
) -> Iterator[Annotated]:
    """`Pipeline.annotate_sections`, with all the work done by others."""
    pipeline = shipment.pipeline()
    sections = pipeline.cut(text, segmentation)
    surveys = list(_outliving(partial(call_on_each, shipment, "survey"), [(section,) for section in sections]))
    tables = _outliving(partial(annotate_long, shipment, workers), list(zip(sections, surveys, strict=True)))
    yield from pipeline.join(sections, segmentation, surveys, tables)


def _outliving(work: Callable[[list[Any]], Iterable[Any]], items: list[Any], tries: int = _TRIES) -> Iterator[Any]:
    """The work's result for each item. After a crash it goes on with the items that are left."""
    done = crashes = 0
    while done < len(items):
        try:
            for result in work(items[done:]):
                done, crashes = done + 1, 0
                yield result
        except RayError as error:
            if not isinstance(cause := root_cause(error), CRASHES):
                raise (cluster_fault(cause) if isinstance(cause, RayError) else cause) from None
            if (crashes := crashes + 1) == tries:
                ending = "ran out of memory" if isinstance(cause, OutOfMemoryError) else "died"
                raise WorkerCrash(f"its worker {ending}") from None
