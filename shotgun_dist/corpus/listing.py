"""The files that a path, a folder or a glob stands for."""

import glob
from collections.abc import Iterator

from shotgun_dist.corpus.storage import Info, Location
from shotgun_dist.corpus.stores import WEB
from shotgun_dist.errors import ShotgunError


def expand(place: Location) -> Iterator[tuple[str, Info]]:
    """A name that exists is taken literally, whatever brackets it has. Only otherwise is it a pattern."""
    root = place
    if info := place.info():
        matches = {place.path: info}
    elif glob.has_magic(place.path) and not (place.scheme in WEB and "?" in place.path):
        while glob.has_magic(root.path) and not root.info():
            root = root.parent
        matches = root.glob(place.path.removeprefix(root.path).lstrip("/"))
    else:
        matches = {}
    if not matches:
        check = "the path" if place.is_local or place.scheme in WEB else "the bucket's name and the path"
        raise ShotgunError(f"found nothing at {place.name}. Check {check}.")
    for path, info in matches.items():
        for file, details in (place.at(path).find() if info["type"] == "directory" else {path: info}).items():
            hidden = "/." in file.removeprefix(root.path.rstrip("/"))
            if not hidden and not file.endswith("/"):  # Consoles make an empty object for each folder of a bucket.
                yield file, details
