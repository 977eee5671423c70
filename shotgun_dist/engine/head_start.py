"""Letting the calling process work until the workers are ready, and then handing them the rest."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Executor
from queue import SimpleQueue
from typing import Any, TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")
Step = tuple[Key, Callable[[], Result] | None]  # A piece of work, and how to do it here. None leaves all the rest.

_END = object()


def share(
    steps: Iterable[Step[Key, Result]], rest: Callable[[set[Key]], Iterable[Result]], thread: Executor
) -> Iterator[Result]:
    """Do steps here until the one `thread` is free. It then runs `rest(keys taken here)`, while the last step ends.

    If the steps run out first, `rest` is never called. Results come in no fixed order.
    """
    taken: set[Key] = set()
    taking = threading.Lock()
    results: SimpleQueue[Any] = SimpleQueue()

    def hand_over() -> None:
        with taking:
            keys = set(taken)
        for result in rest(keys):
            results.put(result)

    handover = thread.submit(hand_over)
    handover.add_done_callback(lambda _: results.put(_END))
    try:
        for key, step in steps:
            with taking:
                if step is None or handover.running() or handover.done():
                    break
                taken.add(key)
            yield step()
        else:
            if handover.cancel():
                return
        while (result := results.get()) is not _END:
            yield result
        handover.result()
    finally:
        handover.cancel()
