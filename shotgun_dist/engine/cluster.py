"""Joining a running Ray cluster, and checking that its machines can do the job."""

import logging
import os
import re
import signal
import socket
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from shotgun_dist import __version__
from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.output import Output
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError

_CONNECT_SECONDS = 5


@contextmanager
def connect(address: str) -> Iterator[None]:
    """Leaves a connection that the calling program made as it is, and the program's handling of SIGTERM too."""
    if ray.is_initialized():
        yield
        return
    try:
        if address != "auto":  # Ray itself would keep trying for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        with _keeping_sigterm(), _hiding_a_url():
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        raise ShotgunError(f"cannot join Ray at {address}: {_explain(error)}") from None
    try:
        yield
    finally:
        with _keeping_sigterm():
            ray.shutdown()


def _explain(error: BaseException) -> str:
    if "Version mismatch" in (message := f"{error.__cause__ or ''}{error}"):
        versions = re.findall(r"Ray: (\S+)\s+Python: (\S+)", message)
        there, here = (f"Ray {ray_version} on Python {python}" for ray_version, python in versions[:2])
        return f"the cluster has {there}, and this process has {here}. Install the same versions on both."
    cause = str(error).partition("\n")[0].rstrip(".")
    return f"{cause}. Check --address and Ray's token."


@contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """Ray sets a handler that dumps the native stack when it starts, and clears any handler when it stops."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@contextmanager
def _hiding_a_url() -> Iterator[None]:
    """For `auto`, Ray takes RAY_ADDRESS even if that is the URL meant for `ray job submit`."""
    url = os.environ.pop("RAY_ADDRESS") if "://" in os.environ.get("RAY_ADDRESS", "") else None
    try:
        yield
    finally:
        if url:
            os.environ["RAY_ADDRESS"] = url


def require_shared(output: Output, files: Sequence[InputFile]) -> None:
    """Refuse local paths that some machine does not see, and machines with another release."""
    local = [file.location for file in files if file.location.is_local]
    paths = {location.name: location for location in local[:: max(len(local) // 20, 1)]}
    marker = output.root / f".shared-{uuid.uuid4().hex}"
    if not output.root.is_local:
        _ask_every_node(paths)
        return
    marker.write(b"", output.root)
    try:
        _ask_every_node({output.root.name: marker, **paths})
    finally:
        marker.remove()


def _ask_every_node(paths: dict[str, Location]) -> None:
    asked = {}
    for node in ray.nodes():
        if node["Alive"]:
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            asked[_look.options(scheduling_strategy=there).remote(paths)] = node["NodeManagerAddress"]
    for answer, host in asked.items():
        try:
            version, unseen = ray.get(answer)
        except (ray.exceptions.RayTaskError, ray.exceptions.RuntimeEnvSetupError) as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise ShotgunError(
                f"the machine {host} cannot run the job ({cause}). Install shotgun-dist there."
            ) from None
        except ray.exceptions.RayError:  # The machine has just left the cluster.
            continue
        if version != __version__:
            raise ShotgunError(f"the machine {host} has shotgun-dist {version}. Install {__version__} there.")
        if unseen:
            raise ShotgunError(f"the machine {host} does not see {unseen[0]}. Use a bucket, or a disk that all share.")


@ray.remote(num_cpus=0)
def _look(paths: dict[str, Location]) -> tuple[str, list[str]]:
    import shotgun_dist  # The module's own `__version__` would travel here from the driver.

    return shotgun_dist.__version__, [name for name, location in paths.items() if not location.info()]
