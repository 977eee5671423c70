"""Where a job's work is done: in this process, on a Ray of the job's own, or on a cluster."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from shotgun_dist.annotator import Pipeline
from shotgun_dist.annotator.recalling import Recalled
from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import Output
from shotgun_dist.corpus.parts import Publisher
from shotgun_dist.corpus.plan import Shard, Work
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.storage import PassingFault
from shotgun_dist.engine.head_start import Step, share
from shotgun_dist.engine.local import LocalRay, local_ray
from shotgun_dist.engine.parallel import map_on_ray
from shotgun_dist.engine.shard import Finished, Routes, has_words, run_shard, shards_of
from shotgun_dist.engine.shipping import Assignment, Shipment, pack_files, ship

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

_HEAD_START_CHARS = 2**20  # A longer document could exhaust the memory, which must cost only a worker.


class Workers(ABC):
    """Call `load`, and then `map` and `run` as often as needed. `load` may be called again, with another pipeline."""

    @abstractmethod
    def load(self, pipeline: Pipeline, head_start: bool, recalled: Recalled | None = None) -> None:
        """With `head_start`, this process may work too until the workers are ready. `recalled` is for `run`."""

    @abstractmethod
    def map(self, function: Callable[[Pipeline, Item], Result], items: Sequence[Item]) -> list[Result]:
        """`function(pipeline, item)` for each item, in order. An item should be about a second's work."""

    @abstractmethod
    def run(
        self, options: InputOptions, publisher: Publisher, fan_out: int, work: Sequence[Work], done: Collection[str]
    ) -> Iterator[Finished]:
        """Do the shards of `work` that are not `done`. On Ray, documents of `fan_out` words are shared out."""


@contextmanager
def on_this_machine(count: int) -> Iterator[Workers]:
    """Returns at once, while Ray starts."""
    if count == 1:
        yield _InProcess()
        return
    log.info("Starting %s workers.", count)
    with local_ray(count) as ray, ThreadPoolExecutor(1) as thread:
        try:
            yield _OnLocalRay(ray, count, thread)
        finally:
            ray.stop()  # The thread may be waiting for it.


@contextmanager
def on_cluster(address: str, count: int | None, output: Output, files: Sequence[InputFile]) -> Iterator[Workers]:
    """Refuses a cluster whose machines do not see the output and the files."""
    from shotgun_dist.engine import cluster

    with cluster.connect(address):
        cluster.require_shared(output, files)
        yield _OnCluster(count)


class _InProcess(Workers):
    def load(self, pipeline: Pipeline, head_start: bool, recalled: Recalled | None = None) -> None:
        self._pipeline, self._recalled = pipeline, recalled
        pipeline.warm_up()

    def map(self, function: Callable[[Pipeline, Item], Result], items: Sequence[Item]) -> list[Result]:
        with threadpool_limits(1):
            return [function(self._pipeline, item) for item in items]

    def run(
        self, options: InputOptions, publisher: Publisher, fan_out: int, work: Sequence[Work], done: Collection[str]
    ) -> Iterator[Finished]:
        with threadpool_limits(1):
            for shard in shards_of(work, options, done):
                yield run_shard(shard, options, publisher, Routes.within(self._pipeline, self._recalled))


class _OnCluster(Workers):
    def __init__(self, count: int | None) -> None:
        self._count, self._parcels_of = count, cache(pack_files)

    def load(self, pipeline: Pipeline, head_start: bool, recalled: Recalled | None = None) -> None:
        self._shipment, self._recalled = ship(pipeline, self._parcels_of(pipeline.settings)), recalled

    def map(self, function: Callable[[Pipeline, Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(map_on_ray(partial(_with_pipeline, self._shipment, function), self._count, items))

    def run(
        self, options: InputOptions, publisher: Publisher, fan_out: int, work: Sequence[Work], done: Collection[str]
    ) -> Iterator[Finished]:
        assignment = Assignment(self._shipment, options, publisher, fan_out, self._recalled, self._count)
        return _run_on_ray(assignment, work, done)


class _OnLocalRay(Workers):
    """All calls to Ray wait their turn on one thread, so that this one is free to work meanwhile."""

    def __init__(self, ray: LocalRay, count: int, thread: Executor) -> None:
        self._ray, self._count, self._thread = ray, count, thread

    def load(self, pipeline: Pipeline, head_start: bool, recalled: Recalled | None = None) -> None:
        self._pipeline, self._recalled, self._head_start = pipeline, recalled, head_start
        self._shipment = ship(pipeline, {})
        pipeline.warm_up()  # Or every worker would compile the kernels at once.
        # This only gets the workers going. Any fault shows again in the work that follows.
        self._thread.submit(list, self._ray.call(map_on_ray, _load, self._count, [self._shipment] * self._count))

    def map(self, function: Callable[[Pipeline, Item], Result], items: Sequence[Item]) -> list[Result]:
        def here(number: int) -> tuple[int, Result]:
            return number, function(self._pipeline, items[number])

        def rest(taken: set[int]) -> Iterator[tuple[int, Result]]:
            left = [number for number in range(len(items)) if number not in taken]
            task = partial(_with_pipeline, self._shipment, function)
            return zip(left, self._ray.call(map_on_ray, task, self._count, [items[at] for at in left]), strict=True)

        steps = ((number, partial(here, number) if self._head_start else None) for number in range(len(items)))
        with threadpool_limits(1):
            results = dict(share(steps, rest, self._thread))
        return [results[number] for number in range(len(items))]

    def run(
        self, options: InputOptions, publisher: Publisher, fan_out: int, work: Sequence[Work], done: Collection[str]
    ) -> Iterator[Finished]:
        assignment = Assignment(self._shipment, options, publisher, fan_out, self._recalled, self._count)

        def rest(taken: set[str]) -> Iterator[Finished]:
            spoken_for = {*done, *taken}
            left = [item for item in work if not item.is_done(spoken_for)]
            return self._ray.call(_run_on_ray, assignment, left, spoken_for)

        with threadpool_limits(1):
            yield from filter(None, share(self._steps(assignment, work, done), rest, self._thread))

    def _steps(
        self, assignment: Assignment, work: Sequence[Work], done: Collection[str]
    ) -> Iterator[Step[str, Finished | None]]:
        """The shards that this process can do safely, up to the first that it cannot.

        A fault of the network ends the head start too, but not the round, which the workers may have begun.
        """
        routes = Routes.within(self._pipeline, self._recalled)

        def is_long(document: Document) -> bool:
            return len(document.text) > _HEAD_START_CHARS or has_words(document, assignment.fan_out_words)

        def here(shard: Shard) -> Finished | None:
            try:
                return run_shard(shard, assignment.options, assignment.publisher, routes)
            except PassingFault:
                self._head_start = False
                return None

        shards = shards_of(work, assignment.options, done)
        with suppress(PassingFault):
            while self._head_start:
                if (shard := next(shards, None)) is None:
                    return
                records = list(shard.read(assignment.options))
                if any(isinstance(record, Document) and is_long(record) for record in records):
                    break
                yield shard.name, partial(here, replace(shard, pieces=(), records=records))
        yield "", None


def _load(shipment: Shipment) -> None:
    shipment.pipeline()


def _with_pipeline(shipment: Shipment, function: Callable[[Pipeline, Any], Any], item: Any) -> Any:
    return function(shipment.pipeline(), item)


def _run_on_ray(assignment: Assignment, work: Sequence[Work], done: Collection[str]) -> Iterator[Finished]:
    """Imports Ray only in the process that runs it."""
    from shotgun_dist.engine import scheduler

    return scheduler.run_on_ray(assignment, work, done)
