"""From the paths, folders and globs that a user names to the list of input files."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from shotgun_dist.corpus.listing import expand
from shotgun_dist.corpus.options import FORMATS, InputOptions
from shotgun_dist.corpus.output import PART_NAME, STATE_FOLDER, SUMMARY
from shotgun_dist.corpus.storage import Info, Location
from shotgun_dist.errors import ShotgunError, UsageError

_FORMATS = {name: name for name in FORMATS if name != "lines"} | {
    "ndjson": "jsonl",
    "jsonlines": "jsonl",
    "pq": "parquet",
    "tab": "tsv",
    "txt": "text",
}
_COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "bz2": "bz2", "xz": "xz"}
_STAMPS = ("ETag", "etag", "mtime", "LastModified", "last_modified", "updated")
_UNKNOWN = "its extension names no format (--format gives one)"


@dataclass(frozen=True, slots=True)
class InputFile:
    location: Location
    size: int
    stamp: str  # Changes when the content does.
    format: str
    compression: str | None

    @property
    def source(self) -> str:
        return self.location.name


@dataclass(frozen=True)
class Inputs:
    files: list[InputFile]
    passed_over: dict[str, str]  # The reason for each file.


def find_inputs(places: Sequence[Location], output: Location, options: InputOptions) -> Inputs:
    """The files in the order named, each once, and each folder's in order of name."""
    if not places:
        raise UsageError("no input was given. Name a file, a folder or a glob.")
    files: dict[str, InputFile] = {}
    passed_over: dict[str, str] = {}
    own = output.identity.rstrip("/") + "/"
    for place in places:
        for path, info in sorted(dict(expand(place)).items()):
            location = place.at(path)
            if (identity := location.identity).startswith(own):
                continue
            if _is_output(path):
                passed_over[location.name] = "it is the output of another job"
            elif info["type"] != "file" or info["size"] is None:
                passed_over[location.name] = "it is not a regular file"
            elif file := describe_file(location, info, options):
                files.setdefault(identity, file)
            else:
                passed_over[location.name] = _UNKNOWN
    if not files:
        raise _nothing_in(places[0], passed_over)
    return Inputs(list(files.values()), passed_over)


def describe_file(location: Location, info: Info, options: InputOptions) -> InputFile | None:
    """None if nothing tells the file's format."""
    extensions = ["", "", *posixpath.basename(location.name).lower().split(".")[1:]]
    compression = _COMPRESSIONS.get(extensions[-1])
    form = options.format or _FORMATS.get(extensions[-2 if compression else -1])
    stamp = next((str(info[name]).strip('"') for name in _STAMPS if info.get(name)), "")
    return InputFile(location, info["size"], stamp, form, compression) if form else None


def _is_output(path: str) -> bool:
    """A job's parts have a `text` column, and would pass for documents."""
    name = posixpath.basename(path)
    return bool(PART_NAME.fullmatch(name)) or name == SUMMARY or f"/{STATE_FOLDER}/" in path


def _nothing_in(place: Location, passed_over: dict[str, str]) -> ShotgunError:
    for name, reason in passed_over.items():
        return ShotgunError(f"found no input to read: {name} was passed over, as {reason}.")
    return ShotgunError(f"{place.name} holds no input but hidden files or this job's output. Name other input.")
