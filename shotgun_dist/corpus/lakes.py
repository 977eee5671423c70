"""Delta, Iceberg and Hudi tables, which are refused: their folders hold rows that their logs have deleted."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from shotgun_dist.corpus.storage import Location, StorageError
from shotgun_dist.errors import ShotgunError

_LOGS = {
    "a Delta": re.compile(r"(?:^|/)_delta_log(?:/|$)"),
    "an Iceberg": re.compile(r"(?:^|/)metadata/(?:v\d+|\d+-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json"),
    # Hudi's log is hidden, so it is known by the names of its data files.
    "a Hudi": re.compile(r"(?:^|/)(?:[^/=]+=[^/]*/)*[0-9a-f-]{36}-\d+_\d+-\d+-\d+_\d{14,17}\.parquet$"),
}
_MAY_BE_LOG = re.compile(r"_delta_log|\.metadata\.json|\d\.parquet")  # Far faster than the full patterns.
_PARTITION_FOLDERS = re.compile(r"(/[^/=]+=[^/]*)+$")


def lake_table(paths: Iterable[str]) -> str | None:
    """The cause for refusing, if one of the paths belongs to a table's log."""
    for path in paths:
        if not _MAY_BE_LOG.search(path):
            continue
        for table, log in _LOGS.items():
            if match := log.search(path):
                return (
                    f"{path[: match.start()] or 'it'} is {table} table, whose files also hold deleted rows. "
                    "Export its current rows as plain Parquet"
                )
    return None


def refuse_lake_tables(places: Sequence[Location], listings: Sequence[Collection[str]]) -> None:
    """Look among the files of each place, and above them, since it may be only a part of a table."""
    if len(places) == 1 and places[0].path in listings[0]:  # One file is meant as a file. Several may be a shell's `*`.
        return
    unlisted: dict[str, Location] = {}
    for place, listing in zip(places, listings, strict=True):
        _refuse(listing)
        folders = {posixpath.dirname(path) for path in listing if path.endswith(".parquet")}
        roots = {_PARTITION_FOLDERS.sub("", folder) for folder in folders}
        unlisted |= {
            root: place.at(root) for root in sorted(roots) if not root.startswith(place.path.rstrip("/") + "/")
        }
    for root in unlisted.values():
        _refuse(_logs_of(root))


def _refuse(paths: Iterable[str]) -> None:
    if cause := lake_table(paths):
        raise ShotgunError(f"{cause}.")


def _logs_of(root: Location) -> list[str]:
    with suppress(StorageError):  # The user may have no right to look above the input.
        found = [log.path] if (log := root / "_delta_log").info() else []
        if posixpath.basename(root.path) == "data":
            metadata = root.parent / "metadata"
            found += [(metadata / name).path for name in metadata.children()]
        return found
    return []
