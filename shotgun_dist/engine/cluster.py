"""Joining a running Ray cluster, and checking that its machines can do the job."""

import logging
import socket
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from shotgun_dist import __version__
from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.output import Output
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError, UsageError

_CONNECT_SECONDS = 5


@contextmanager
def connect(address: str) -> Iterator[None]:
    """Leaves a connection that the calling program made as it is."""
    if ray.is_initialized():
        yield
        return
    if "://" in address:
        raise UsageError(
            "--address takes `auto` or the head's HOST:PORT. From outside a cluster, use `ray job submit`."
        )
    try:
        if address != "auto":  # Ray itself would keep trying for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ShotgunError(f"cannot join Ray at {address}: {cause}. Check --address and Ray's token.") from None
    try:
        yield
    finally:
        ray.shutdown()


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
