"""Which running Ray cluster a job joins, if any. Finding out does not import Ray."""

import logging
import os
import sys

from shotgun_dist.errors import UsageError

log = logging.getLogger(__name__)

_FROM_OUTSIDE = "From outside a cluster, use `ray job submit`."


def cluster_address(given: str | None, workers: int | None) -> str | None:
    """Besides `--address`: `ray job submit` sets RAY_ADDRESS, and a program that has started Ray means to use it."""
    if given:
        if "://" in given:
            raise UsageError(f"--address takes `auto` or the head's HOST:PORT. {_FROM_OUTSIDE}")
        if _has_client():
            raise UsageError(f"--address cannot be used while Ray Client is connected. {_FROM_OUTSIDE}")
        return given
    if workers == 1:
        return None
    if has_joined():
        return "auto"
    ambient = os.environ.get("RAY_ADDRESS", "")
    if _has_client() or "://" in ambient:
        way = "Ray Client" if _has_client() else "the URL in RAY_ADDRESS"
        log.warning("Running on this machine, as a job cannot join a cluster through %s. %s", way, _FROM_OUTSIDE)
        return None
    return None if ambient in ("", "local") else ambient


def has_joined() -> bool:
    """Whether the calling program is a driver on some Ray cluster."""
    return "ray" in sys.modules and sys.modules["ray"].is_initialized() and not _has_client()


def _has_client() -> bool:
    """Ray Client lacks the streaming tasks that read our input, and is on a machine that the cluster cannot see."""
    return "ray.util.client" in sys.modules and sys.modules["ray.util.client"].ray.is_connected()
