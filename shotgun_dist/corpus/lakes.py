"""Delta, Iceberg and Hudi tables, which are refused: their folders hold rows that their logs have deleted."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from shotgun_dist.corpus.storage import Location, StorageError
from shotgun_dist.errors import ShotgunError

_LOGS = {
    "a Delta": re.compile(r"(?:^|/)_delta_log(?:/|$)"),
    "an Iceberg": re.compile(r"(?:^|/)metadata/(?:v\d+|\d+-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json"),
    "a Hudi": re.compile(
        r"(?:^|/)(?:[^/=]+=[^/]*/)*[0-9a-f-]{36}-\d+_\d+-\d+-\d+_\d{14,17}\.parquet$"
    ),  # Its log is hidden.
}
_PARTITION_FOLDERS = re.compile(r"(/[^/=]+=[^/]*)+$")


def lake_table(paths: Iterable[str]) -> str | None:
    """The cause for refusing, if one of the paths belongs to a table's log."""
    for path in paths:
        for table, log in _LOGS.items():
            if match := log.search(path):
                return (
                    f"{path[: match.start()] or 'it'} is {table} table, whose files also hold deleted rows. "
                    "Export it to plain Parquet, or name each of its current files"
                )
    return None


def refuse_lake_tables(place: Location, listed: Iterable[str], parquet: Iterable[str]) -> None:
    """Look among the files `listed` for a folder or a glob, and above them, since it may be only a part of a table."""
    roots = {_PARTITION_FOLDERS.sub("", posixpath.dirname(path)) for path in parquet}
    unlisted = [root for root in sorted(roots) if not root.startswith(place.path.rstrip("/") + "/")]
    if cause := lake_table(listed) or lake_table(path for root in unlisted for path in _logs_of(place.at(root))):
        raise ShotgunError(f"{cause}.")


def _logs_of(root: Location) -> list[str]:
    with suppress(StorageError):  # The user may have no right to look above the input.
        found = [log.path] if (log := root / "_delta_log").info() else []
        if posixpath.basename(root.path) == "data":
            metadata = root.parent / "metadata"
            found += [(metadata / name).path for name in metadata.children()]
        return found
    return []
