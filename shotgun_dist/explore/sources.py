"""The job's input, read again, since the output holds no running text. It may have moved or changed since."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from posixpath import basename
from typing import Any, NamedTuple, Self

from shotgun_dist.corpus.inputs import describe_file
from shotgun_dist.corpus.lookup import Finder, stored_file
from shotgun_dist.corpus.manifest import planned_files
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.storage import Info, Location
from shotgun_dist.errors import ShotgunError
from shotgun_dist.explore.job import Job, Row

log = logging.getLogger(__name__)

_WARNINGS = 3
_UNKNOWN = (-1, "")  # the size and stamp of a file that no plan has


class InputLost(ShotgunError):
    """A file of the input is gone, or no longer holds the text that was annotated."""


class _File(NamedTuple):
    name: str  # where it is now
    touched: bool  # Its size or time has changed, though its documents may not have.


class Sources:
    """Knows where each input file is now. `places` are files or folders to which the input has moved."""

    def __init__(self, job: Job, places: Sequence[str] = (), storage_options: Mapping[str, Any] | None = None) -> None:
        self.options, self.storage_options = job.input_options, storage_options
        self._planned = {source: (size, stamp) for source, size, stamp in planned_files(job.output)}
        self._names = Counter(map(basename, self._planned))
        self._places = [self._place(place) for place in places]
        self.lost: dict[str, str] = {}  # the files that could not be read again, each with the cause
        self._found: dict[str, _File] = {}
        self._dropped = 0  # how much of an old path was last replaced by a new place, which is tried first

    def file_of(self, source: str) -> str:
        """The input file that a document's source is, or is a member of."""
        return source if source in self._planned else stored_file(source, self.options)

    def locate(self, source: str) -> str:
        """What this source is called now."""
        file = self.file_of(source)
        if file not in self._found:
            self._found[file] = self._search(file)
        return self._found[file].name + source.removeprefix(file)

    def files_now(self) -> Iterator[str]:
        """What the input files were called, and what those that have moved are called now."""
        for file in self._planned:
            yield file
            if self._places:
                with suppress(InputLost):
                    yield self.locate(file)

    def changed(self, source: str) -> InputLost:
        remedy = "Give a copy of the original with --input, or annotate it again"
        return self._lose(self.file_of(source), f"{self.locate(source)} has changed since it was annotated. {remedy}.")

    @property
    def touched(self) -> list[str]:
        """The files read that are not as the job found them, though their words were still in place."""
        return [now.name for file, now in self._found.items() if now.touched and file not in self.lost]

    @property
    def place_names(self) -> list[str]:
        return [place.name for place, _ in self._places]

    def warn_of_changes(self) -> None:
        touched = self.touched
        for name in touched[:_WARNINGS]:
            log.warning("%s was changed or copied after it was annotated. The words shown are still in place.", name)
        if len(touched) > _WARNINGS:
            log.warning("So were %s more files.", f"{len(touched) - _WARNINGS:,}")

    def _place(self, place: str) -> tuple[Location, Info]:
        location = Location.parse(place, self.storage_options)
        if not (info := location.info()):
            raise ShotgunError(
                f"found nothing at {location.name}. Give --input the file or folder that holds the input."
            )
        return location, info

    def _search(self, file: str) -> _File:
        size, stamp = self._planned.get(file, _UNKNOWN)
        for location, dropped in self._new_places(file):
            if (info := location.info()) and info["type"] == "file":
                self._dropped = dropped
                return _File(location.name, info["size"] != size)
        old = Location.parse(file, self.storage_options)
        if (info := old.info()) and (now := describe_file(old, info, self.options)):
            return _File(file, (now.size, now.stamp) != (size, stamp))
        tried = f", and is not in {self._places[0][0].name}" if self._places else ""
        raise self._lose(
            file, f"the input {file} has moved or is gone{tried}. Give its new file or folder with --input."
        )

    def _lose(self, file: str, cause: str) -> InputLost:
        self.lost[file] = cause
        return InputLost(cause)

    def _new_places(self, file: str) -> Iterator[tuple[Location, int]]:
        """In a folder, ever shorter ends of the old path, so that 2024/a.txt is found before another a.txt."""
        parts = file.rpartition("://")[2].strip("/").split("/")
        for place, info in self._places:
            if info["type"] == "directory":
                for dropped in dict.fromkeys([min(self._dropped, len(parts) - 1), *range(len(parts))]):
                    yield place / "/".join(parts[dropped:]), dropped
            elif self._stands_for(basename(place.path), info["size"], file):
                yield place, 0

    def _stands_for(self, name: str, size: int, file: str) -> bool:
        """A file that the user names is known by its name or, where that is new or common, by its size."""
        same_size = size == self._planned.get(file, _UNKNOWN)[0]
        if name == basename(file):
            return self._names[name] == 1 or same_size
        return name not in self._names and (len(self._planned) == 1 or same_size)


class Rereader:
    """Reads documents again. Asked in the job's own order, it passes over each file once. For one thread."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._finder = Finder(sources.options, sources.storage_options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._finder.close()

    def documents(self, source: str, positions: Sequence[int]) -> Iterator[Document]:
        """One for each of the positions, which rise."""
        found = self._finder.documents(self.sources.locate(source), positions)
        for position in positions:
            if (document := next(found, None)) is None or document.position != position:
                raise self.sources.changed(source)
            yield document

    def require_in_place(self, source: str, document: Document, rows: Sequence[Row]) -> None:
        if any(document.text[row["start_char"] : row["end_char"]] != row["text"] for row in rows):
            raise self.sources.changed(source)
