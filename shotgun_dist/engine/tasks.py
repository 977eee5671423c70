"""The Ray tasks that the driver submits: one reads a stream, the other does a shard."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import ray
from ray.exceptions import ActorDiedError, OutOfMemoryError, RayError, RayTaskError, WorkerCrashedError

from shotgun_dist.annotator.pipeline import Segmentations
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.plan import Shard, Stream
from shotgun_dist.engine.fan_out import annotate_long, call
from shotgun_dist.engine.rounds import ClusterFault
from shotgun_dist.engine.shard import Annotate, FanOut, Finished, run_shard
from shotgun_dist.engine.shipping import Assignment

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
    annotate: Annotate = shipment.pipeline().annotate_documents
    if isolate:
        annotate = partial(_outliving, lambda *batch: ray.get(call.remote(shipment, "annotate_documents", *batch)))
    fan_out = FanOut(
        assignment.fan_out_words, partial(_outliving, partial(annotate_long, shipment, assignment.workers))
    )
    return run_shard(shard, assignment.options, assignment.publisher, annotate, fan_out)


def root_cause(error: BaseException) -> BaseException:
    while isinstance(error, RayTaskError):
        error = error.cause
    return error


def cluster_fault(error: BaseException) -> ClusterFault:
    return ClusterFault(f"Ray lost work ({type(error).__name__}). Check the machines, then run the same command.")


def _outliving(annotate: Annotate, texts: Sequence[str], segmentations: Segmentations) -> Any:
    """Several texts get one try, because splitting them is the next."""
    for _ in range(_TRIES if len(texts) == 1 else 1):
        try:
            return annotate(texts, segmentations)
        except RayError as error:
            cause = root_cause(error)
        if not isinstance(cause, CRASHES):
            raise cluster_fault(cause) if isinstance(cause, RayError) else cause
    raise WorkerCrash("its worker ran out of memory" if isinstance(cause, OutOfMemoryError) else "its worker died")
