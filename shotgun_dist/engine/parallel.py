"""A parallel map on a private Ray instance, for training."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from shotgun_dist.engine.local import local_ray
from shotgun_dist.errors import ShotgunError

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_TASKS_PER_WORKER = 4  # Jobs are made no faster than they are done, which bounds memory.


@contextmanager
def parallel_map(workers: int) -> Iterator[Map]:
    """A function like `map`. With one worker it is `map`; if the calling program has joined a Ray, it uses that."""
    if workers == 1:
        yield map
        return
    import ray

    def mapped(function: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
        running: deque[Any] = deque()
        for job in jobs:
            running.append(task.remote(function, job))
            if len(running) >= _TASKS_PER_WORKER * workers:
                yield ray.get(running.popleft())
        yield from ray.get(list(running))

    task: Any = ray.remote(lambda function, job: function(job))
    with nullcontext() if ray.is_initialized() else local_ray(workers):
        try:
            yield mapped
        except (ray.exceptions.OutOfMemoryError, ray.exceptions.WorkerCrashedError):
            raise ShotgunError("a worker died, probably for lack of memory. Try fewer --workers.") from None
