"""Keeping the cluster busy with a bounded number of tasks. The driver passes references, and never a document."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError

from shotgun_dist.corpus.plan import Shard, Stream, Work
from shotgun_dist.corpus.storage import PassingFault
from shotgun_dist.engine.rounds import ClusterFault
from shotgun_dist.engine.shard import Finished
from shotgun_dist.engine.tasks import CRASHES, Assignment, cluster_fault, do_shard, read_stream, root_cause

_TRIES = 4
_ISOLATE_FROM_TRY = 2
_SHARDS_PER_READER = 16
_WAIT_SECONDS = 1  # How soon a cluster that has grown is noticed.


def run_on_ray(
    assignment: Assignment, work: Sequence[Work], done: Collection[str], *, own_ray: bool
) -> Iterator[Finished]:
    scheduler = _Scheduler(assignment, work, done)
    try:
        yield from scheduler.run()
    except (KeyboardInterrupt, GeneratorExit):
        if own_ray:  # It ends with the job, and cancelling a task just as it finishes can crash Ray's driver.
            scheduler.abandon()
        raise
    finally:
        scheduler.cancel()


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
        while self._running or (not self._fault and (self._shards or self._streams or self._readers)):
            limit = self._limit()
            if not self._fault:
                self._fill(limit)
            room = not self._fault and len(self._running) < limit
            ray.wait([*self._running, *(self._readers if room else [])], timeout=_WAIT_SECONDS, fetch_local=False)
            for task in _ready(list(self._running)):
                if finished := self._collect(task):
                    yield finished
        if self._fault:
            raise self._fault

    def abandon(self) -> None:
        self._running, self._readers = {}, []

    def cancel(self) -> None:
        for task in (*self._running, *self._readers):
            with suppress(RayError):
                ray.cancel(task, force=True)

    def _limit(self) -> int:
        """Twice the CPUs: the tasks that wait are the demand that makes the autoscaler add machines."""
        return self._assignment.workers or 2 * int(ray.cluster_resources().get("CPU", 0)) + 8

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
