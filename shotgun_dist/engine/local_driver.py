"""The process that starts a local Ray and runs functions on it for its parent. `local.py` is the parent's side.

It is run as a script, so that Ray starts before any of the package is imported.
"""

import logging
import os
import pickle
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cloudpickle

UP = "up"  # The first message, once Ray has started.
# A call is answered by ITEMs, and then END or ERROR. WANT asks the parent for an ITEM of the call's feed, or its END.
ITEM, END, ERROR, WANT = "item", "end", "error", "want"
unpack = pickle.loads
USERS_HOME = "SHOTGUN_DIST_USERS_HOME"  # The variable that keeps it, while HOME is a stand-in.
_SPILLED = "spilled"


def send(pipe: Any, message: Any) -> None:
    """Pickled twice, so that a message can be received without importing what it holds."""
    pickle.dump(cloudpickle.dumps(message), pipe)
    pipe.flush()


def receive(pipe: Any) -> bytes:
    try:
        return pickle.load(pipe)
    except pickle.UnpicklingError:  # The sender died in mid-message.
        raise EOFError from None


def kill_group(driver: int) -> None:
    """End the driver with all of Ray's processes."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(driver, signal.SIGTERM)  # There Ray ties its processes to the driver.
        else:
            os.killpg(driver, signal.SIGKILL)


def _listen(pipe: Any, requests: SimpleQueue[bytes], rays_home: Path) -> None:
    """The pipe closes however the parent ends, even by `kill -9`."""
    try:
        with suppress(EOFError):
            while True:
                requests.put(receive(pipe))
    finally:
        shutil.rmtree(rays_home / _SPILLED, ignore_errors=True)  # The rest must outlast Ray, which may yet look there.
        kill_group(os.getpid())


def _start_ray(workers: int, rays_home: Path) -> None:
    """Only Ray's own processes keep the stand-in HOME. Our code needs the user's, for credentials and caches."""
    import ray

    ray.init(
        "local",
        num_cpus=workers,
        num_gpus=0,
        include_dashboard=False,
        log_to_driver=False,
        logging_level=logging.ERROR,
        object_spilling_directory=str(rays_home / _SPILLED),  # It may hold documents, and goes with the job.
    )
    os.environ["HOME"] = os.environ[USERS_HOME]


def _serve(request: Callable[[], Any], replies: Any) -> None:
    def feed() -> Iterator[Any]:
        while True:
            send(replies, (WANT, None))
            kind, item = request()
            if kind == END:
                return
            yield item

    while True:
        try:
            function, arguments, fed = request()
            for item in function(*arguments, *([feed()] if fed else [])):
                send(replies, (ITEM, item))
            send(replies, (END, None))
        except Exception as error:
            send(replies, (ERROR, error))


def main(workers: int) -> None:
    rays_home = Path(os.environ["HOME"])
    # The pipes move off the standard streams, which Ray prints to and its processes inherit.
    from_parent, to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(from_parent, requests, rays_home), daemon=True).start()
    _start_ray(workers, rays_home)
    send(to_parent, (UP, None))
    _serve(lambda: unpack(requests.get()), to_parent)


if __name__ == "__main__":
    main(int(sys.argv[1]))
