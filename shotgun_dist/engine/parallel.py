"""A parallel map on Ray, for training."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from shotgun_dist.engine.address import has_joined
from shotgun_dist.engine.local import local_ray

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@contextmanager
def parallel_map(workers: int) -> Iterator[Map]:
    """A function like `map`. With one worker it is `map`; if the calling program has joined a Ray, it uses that."""
    if workers == 1:
        yield map
    elif has_joined():
        yield lambda function, items: map_on_ray(function, workers, items)
    else:
        with local_ray(workers) as ray:
            yield lambda function, items: ray.call(map_on_ray, function, workers, feed=items)


def map_on_ray(function: Callable[[Any], Any], workers: int | None, items: Iterable[Any]) -> Iterator[Any]:
    """Imports Ray only in the process that runs it."""
    from shotgun_dist.engine import scheduler

    return scheduler.map_on_ray(function, workers, items)
