"""Keeping the cluster busy with a bounded number of tasks. The driver passes references, and never a document."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError

from shotgun_dist.corpus.plan import Shard, Stream, Work
from shotgun_dist.corpus.storage import PassingFault
from shotgun_dist.engine.rounds import ClusterFault, WorkerDied
from shotgun_dist.engine.shard import Finished
from shotgun_dist.engine.shipping import Assignment
from shotgun_dist.engine.tasks import CRASHES, cluster_fault, do_shard, read_stream, root_cause

log = logging.getLogger(__name__)

_TRIES = 4
_ISOLATE_FROM_TRY = 2
_SHARDS_PER_READER = 16
_MAPPED_PER_TASK = 4  # Results come in order, so that with fewer a slow item would idle the other workers.
_WAIT_SECONDS = 1  # How soon a cluster that has grown is noticed.


def run_on_ray(assignment: Assignment, work: Sequence[Work], done: Collection[str]) -> Iterator[Finished]:
    scheduler = _Scheduler(assignment, work, done)
    try:
        yield from scheduler.run()
    finally:
        scheduler.cancel()


def map_on_ray(function: Callable[[Any], Any], workers: int | None, items: Iterable[Any]) -> Iterator[Any]:
    """Like `map`. Items are taken no faster than they are done, which bounds memory. Ray retries a lost task."""
    shared, waiter = ray.put(function), _Waiter()
    running: deque[ray.ObjectRef] = deque()

    def oldest() -> Any:
        while not waiter.wait([running[0]]):
            pass
        return ray.get(running.popleft())

    try:
        for item in items:
            running.append(_apply.remote(shared, item))
            if len(running) >= _MAPPED_PER_TASK * _tasks_in_flight(workers):
                yield oldest()
        while running:
            yield oldest()
    except RayError as error:
        if isinstance(cause := root_cause(error), CRASHES):
            raise WorkerDied("a worker died, probably for lack of memory. Try fewer --workers.") from None
        raise (cluster_fault(cause) if isinstance(cause, RayError) else cause) from None


@ray.remote
def _apply(function: Callable[[Any], Any], item: Any) -> Any:
    return function(item)


def _tasks_in_flight(workers: int | None) -> int:
    """Twice the CPUs: the tasks that wait are the demand that makes the autoscaler add machines."""
    return workers or 2 * _cpus() + 8


def _cpus() -> int:
    return int(ray.cluster_resources().get("CPU", 0))


class _Waiter:
    """Waits a moment for any task, and says so each time that the cluster comes to have nothing to run one on."""

    def __init__(self) -> None:
        self._starved = False

    def wait(self, tasks: list[Any]) -> bool:
        ready = bool(ray.wait(tasks, timeout=_WAIT_SECONDS, fetch_local=False)[0])
        starved = not ready and not _cpus()
        if starved and not self._starved:
            log.warning("The cluster has no CPUs. Waiting for a machine to join it; `ray status` shows any on the way.")
        self._starved = starved
        return ready


class _Scheduler:
    def __init__(self, assignment: Assignment, work: Sequence[Work], done: Collection[str]) -> None:
        self._assignment, self._shared, self._done = assignment, ray.put(assignment), done
        self._shards = deque(item for item in work if isinstance(item, Shard))
        self._streams = deque(item for item in work if isinstance(item, Stream))
        self._readers: list[Any] = []
        self._running: dict[ray.ObjectRef, tuple[Any, int]] = {}  # A shard or a reference to one, and its tries.
        self._fault: BaseException | None = None

    def run(self) -> Iterator[Finished]:
        """A shard that keeps failing ends the round, once the tasks under way have finished."""
        waiter = _Waiter()
        while self._running or (not self._fault and (self._shards or self._streams or self._readers)):
            limit = _tasks_in_flight(self._assignment.workers)
            if not self._fault:
                self._fill(limit)
            room = not self._fault and len(self._running) < limit
            waiter.wait([*self._running, *(self._readers if room else [])])
            for task in _ready(list(self._running)):
                if finished := self._collect(task):
                    yield finished
        if self._fault:
            raise self._fault

    def cancel(self) -> None:
        for task in (*self._running, *self._readers):
            with suppress(RayError):
                ray.cancel(task, force=True)

    def _fill(self, limit: int) -> None:
        while len(self._running) < limit and (ready := _ready(self._readers)):
            for reader in ready[: limit - len(self._running)]:
                if (shard := next(reader, None)) is None:
                    self._readers.remove(reader)
                else:
                    self._submit(shard, 0)
        while len(self._running) < limit and self._shards:
            self._submit(self._shards.popleft(), 0)
        while self._streams and len(self._readers) <= limit // _SHARDS_PER_READER:
            stream = self._streams.popleft()
            done = {name for name in self._done if name.startswith(stream.name)}
            self._readers.append(read_stream.remote(stream, self._assignment.options, done))

    def _submit(self, shard: Any, tries: int, isolate: bool = False) -> None:
        self._running[do_shard.remote(self._shared, shard, isolate)] = shard, tries + 1

    def _collect(self, task: ray.ObjectRef) -> Finished | None:
        shard, tries = self._running.pop(task)
        try:
            return ray.get(task)
        except RayError as error:
            cause = root_cause(error)
        if not isinstance(cause, RayError | ClusterFault | PassingFault):
            raise cause
        if tries < _TRIES and not self._fault:
            self._submit(shard, tries, isolate=isinstance(cause, CRASHES) and tries >= _ISOLATE_FROM_TRY)
        else:
            self._fault = cluster_fault(cause) if isinstance(cause, RayError) else cause
        return None


def _ready(tasks: list[Any]) -> list[Any]:
    return ray.wait(tasks, num_returns=len(tasks), timeout=0, fetch_local=False)[0] if tasks else []
