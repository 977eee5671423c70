"""From the paths, folders and globs that a user names to the list of input files."""

import posixpath
import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from shotgun_dist.corpus.kinds import UNKNOWN, Kind, Rank, best_rank, kind_of, reason_to_pass_over
from shotgun_dist.corpus.lakes import refuse_lake_tables
from shotgun_dist.corpus.listing import expand
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import PART_NAME, STATE_FOLDER, SUMMARY
from shotgun_dist.corpus.storage import Info, Location
from shotgun_dist.errors import ShotgunError, UsageError

_STAMPS = ("ETag", "etag", "mtime", "LastModified", "last_modified", "updated")


@dataclass(frozen=True, slots=True)
class InputFile:
    location: Location
    size: int
    stamp: str  # Changes when the content does.
    kind: Kind
    # A copy can keep a file's stamp, but not its `created` (on Linux, the ctime), which holds only on this host.
    created: tuple[str, float] | None = None

    @property
    def source(self) -> str:
        return self.location.name

    @property
    def format(self) -> str:
        return self.kind.format

    def require_unchanged(self) -> None:
        """Called after reading, so that no shard is published with rows from another file of the same name."""
        info = self.location.info()
        same = info and info["size"] == self.size and (_stamp(info) == self.stamp or not (_stamp(info) and self.stamp))
        if same and info and self.created and self.created[0] == socket.gethostname():
            same = info.get("created") == self.created[1]
        if not same:
            raise ShotgunError(f"{self.source} changed while the job ran. Start afresh with --overwrite.")


@dataclass(frozen=True)
class Inputs:
    files: list[InputFile]
    passed_over: dict[str, str]  # The reason for each file.


def find_inputs(places: Sequence[Location], output: Location, options: InputOptions) -> Inputs:
    """The files in the order named, each once, and each folder's in order of name."""
    if not places:
        raise UsageError("no input was given. Name a file, a folder or a glob.")
    listings = [dict(sorted(dict(expand(place)).items())) for place in places]
    refuse_lake_tables(places, listings)
    asides = _asides(places, options)
    files: dict[str, InputFile] = {}
    passed_over: dict[str, str] = {}
    own = output.identity.rstrip("/") + "/"
    for place, listing in zip(places, listings, strict=True):
        identities = _identities(place, listing)
        listing = {path: info for path, info in listing.items() if not identities[path].startswith(own)}
        for location, info, reason in _judge(place, listing, options):
            if not (reason := reason or asides.get(place.path)) and (file := describe_file(location, info, options)):
                files.setdefault(identities[location.path], file)
            else:
                passed_over[location.name] = reason or UNKNOWN
    for file in files.values():
        passed_over.pop(file.source, None)
    if not files:
        raise _nothing_in(places[0], passed_over)
    return Inputs(list(files.values()), passed_over)


def describe_file(location: Location, info: Info, options: InputOptions) -> InputFile | None:
    """None if nothing tells the file's format."""
    if (kind := kind_of(location.name, options)) is None:
        return None
    created = (socket.gethostname(), info["created"]) if location.is_local and "created" in info else None
    return InputFile(location, info["size"], _stamp(info), kind, created)


def _stamp(info: Info) -> str:
    return next((str(info[name]).strip('"') for name in _STAMPS if info.get(name)), "")


def _identities(place: Location, listing: dict[str, Info]) -> dict[str, str]:
    """Links are resolved once for each folder, since that costs as much as reading a small file."""
    of_folder = cache(lambda folder: place.at(folder or "/").identity.rstrip("/"))
    identities = {}
    for path, info in listing.items():
        folder, _, name = path.rpartition("/")
        is_own = place.is_local and info.get("islink") is False
        identities[path] = f"{of_folder(folder)}/{name}" if is_own else place.at(path).identity
    return identities


def _judge(
    place: Location, listing: dict[str, Info], options: InputOptions
) -> Iterator[tuple[Location, Info, str | None]]:
    """Each file of one place, with any reason to pass it over."""
    reasons = {path: _fault(path, info) for path, info in listing.items()}
    if place.path not in listing:
        root = _named_part(place.path, listing)
        sound = {path: path.removeprefix(root) for path, reason in reasons.items() if not reason}
        best = best_rank(sound.values(), options)
        reasons |= {path: reason_to_pass_over(relative, best, options) for path, relative in sound.items()}
    return ((place.at(path), info, reasons[path]) for path, info in listing.items())


def _named_part(pattern: str, listing: dict[str, Info]) -> str:
    """The folder that the user spelled out. What its own name is like does not count against its files."""
    root, found = pattern.rstrip("/"), next(iter(listing), "")
    while root and not found.startswith(root + "/"):
        root = root.rpartition("/")[0]
    return root + "/"


def _asides(places: Sequence[Location], options: InputOptions) -> dict[str, str]:
    """What is named is read, but for a README, a backup or `_temporary` that a shell's `*` named with the rest."""
    names = {place.path: posixpath.basename(place.path) for place in places}
    asides = {
        path: reason
        for path, name in names.items()
        if reason_to_pass_over(name, Rank.OTHER, options)
        and (reason := reason_to_pass_over(name, Rank.MAIN, options))
        and reason != UNKNOWN
    }
    with_others = {posixpath.dirname(path) for path in names if path not in asides}
    return {path: reason for path, reason in asides.items() if posixpath.dirname(path) in with_others}


def _fault(path: str, info: Info) -> str | None:
    name = posixpath.basename(path)
    # A job's parts have a `text` column, and would pass for documents.
    if PART_NAME.fullmatch(name) or name == SUMMARY or f"/{STATE_FOLDER}/" in path:
        return "it is the output of another job"
    return "it is not a regular file" if info["type"] != "file" or info["size"] is None else None


def _nothing_in(place: Location, passed_over: dict[str, str]) -> ShotgunError:
    for name, reason in passed_over.items():
        return ShotgunError(f"found no input to read: {name} was passed over, as {reason}.")
    return ShotgunError(f"{place.name} holds no input but hidden files or this job's output. Name other input.")
