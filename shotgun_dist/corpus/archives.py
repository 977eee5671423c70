"""The files in zip and tar archives, one after another, with nothing unpacked that is not read."""

import posixpath
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from shotgun_dist.corpus.kinds import ARCHIVES, MEMBER_MARK, Kind, best_rank, kind_of, reason_to_pass_over
from shotgun_dist.corpus.lakes import lake_table
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import BadRecord, PassedOver, Rejection, Unclear, reject
from shotgun_dist.corpus.streams import Stream, UpToDamage, chunks, decompressed, from_chunks, seekable
from shotgun_dist.errors import ShotgunError

MAX_RATIO = 500  # Text packs 3 to 20 times, and a run of one byte 1,000 times or more.
FREE_BYTES = 100 * 10**6  # An archive of any size may unpack to this much.
MAX_DEPTH = 3
_REHEARSED_BYTES = 2**18
_PASSED_OVER_LISTED = 100
_ENCRYPTED = 1  # Among the flags of a file in a zip archive.


class Member(NamedTuple):
    """A file of records, on its own or in an archive. It can be opened only until the next one is taken."""

    source: str
    format: str
    open: Callable[[], Stream]  # Gives the bytes, decompressed.


Found = Member | Rejection | PassedOver


class _Entry(NamedTuple):
    name: str
    open: Callable[[], Stream] | None  # None for a link or a device.


class Overgrown(Unclear):
    """The archive is past a limit."""


def members(raw: Stream, source: str, kind: Kind, size: int, options: InputOptions) -> Iterator[Found]:
    """The files that a stored file of `size` bytes holds: itself, unless it is an archive."""
    if kind.format not in ARCHIVES:
        yield Member(source, kind.format, partial(decompressed, raw, kind.compression))
        return
    try:
        _rehearse(raw, _Unpacker(size, options), source, kind)
        yield from _Unpacker(size, options).walk(lambda: raw, source, kind, depth=1)
    except Overgrown as error:
        yield reject(source, 0, error, rest_lost=True)


def _rehearse(raw: Stream, unpacker: "_Unpacker", source: str, kind: Kind) -> None:
    """Unpack for as long as the archive looks like a bomb, so that one is refused before any of it is annotated."""
    for found in unpacker.walk(lambda: raw, source, kind, depth=1):
        for _ in UpToDamage(_content(found)):
            if raw.tell() > _REHEARSED_BYTES + unpacker.unpacked // MAX_RATIO:
                return


def _content(found: Found) -> Iterator[bytes]:
    yield b""
    if isinstance(found, Member):
        yield from chunks(found.open())


def damage(error: Exception, lost: str) -> BadRecord:
    """What an exception means that a decompressor or a parser raised. A fault of the machine is raised again."""
    if isinstance(error, ShotgunError | MemoryError):
        raise error
    return error if isinstance(error, BadRecord) else BadRecord(f"{lost} is cut short or damaged ({error})")


class _Unpacker:
    """Walks one archive and those within it, and keeps count of what they unpack to."""

    def __init__(self, size: int, options: InputOptions) -> None:
        self._options = options
        self._room = max(FREE_BYTES, MAX_RATIO * size)
        self.unpacked = 0

    def walk(self, open_raw: Callable[[], Stream], source: str, kind: Kind, depth: int) -> Iterator[Found]:
        if depth > MAX_DEPTH:
            raise Overgrown(f"it holds archives more than {MAX_DEPTH} deep, such as {source}. Unpack it first")
        try:
            with seekable(open_raw()) as raw:
                yield from self._choose(partial(self._entries, raw, kind), source, depth)
        except Overgrown:
            raise
        except Exception as error:
            yield reject(source, 0, damage(error, "the archive"), rest_lost=True)

    def _choose(self, entries: Callable[[], Iterator[_Entry]], source: str, depth: int) -> Iterator[Found]:
        """The same files as if the archive were a folder."""
        unpacked = self.unpacked
        listing = UpToDamage(entry.name for entry in entries() if entry.open)  # The second pass reports damage.
        best = best_rank(listing, self._options)
        self.unpacked = unpacked
        read = passed = 0
        for entry in entries():
            name = f"{source}{MEMBER_MARK}{entry.name}"
            reason = reason_to_pass_over(entry.name, best, self._options)
            if entry.open and not reason and (kind := kind_of(entry.name, self._options)):
                read += 1
                if kind.format in ARCHIVES:
                    yield from self.walk(entry.open, name, kind, depth + 1)
                else:
                    yield Member(name, kind.format, partial(self._open, entry, kind.compression))
                self._require_room(0)
            elif (passed := passed + 1) <= _PASSED_OVER_LISTED:
                yield PassedOver(name, reason or "it is not a regular file")
        if passed > _PASSED_OVER_LISTED:
            yield PassedOver(f"{source}{MEMBER_MARK}...", f"{passed - _PASSED_OVER_LISTED:,} more files are no input")
        if passed and not read:
            raise Unclear("no file in the archive has an extension that names a format. Give --format")

    def _open(self, entry: _Entry, compression: str | None) -> Stream:
        assert entry.open
        packed = entry.open()
        return packed if (unpacked := decompressed(packed, compression)) is packed else self._counted(unpacked)

    def _entries(self, raw: Stream, kind: Kind) -> Iterator[_Entry]:
        raw.seek(0)
        stream = decompressed(raw, kind.compression)
        for entry in self._zip_entries(stream) if kind.format == "zip" else self._tar_entries(stream):
            name = posixpath.normpath(entry.name.encode(errors="backslashreplace").decode()).lstrip("/")
            _refuse_lake_tables([name])
            if not any(part.startswith(".") or part == "__MACOSX" for part in name.split("/") if part != ".."):
                yield entry._replace(name=name)

    def _zip_entries(self, stream: Stream) -> Iterator[_Entry]:
        with seekable(stream if stream.seekable() else self._counted(stream)) as file, zipfile.ZipFile(file) as archive:
            files = [info for info in archive.infolist() if not info.is_dir()]
            self._require_room(sum(info.file_size for info in files))
            _refuse_lake_tables(archive.namelist())
            for info in files:
                is_link = stat.S_ISLNK(info.external_attr >> 16)
                opener = None if is_link else partial(self._open_zipped, archive, info)
                yield _Entry(info.filename.replace("\\", "/"), opener)

    def _open_zipped(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Stream:
        if info.flag_bits & _ENCRYPTED:
            raise Unclear("the file is encrypted. Unpack the archive first")
        try:
            return self._counted(archive.open(info))
        except NotImplementedError:
            raise Unclear("the file is packed by a rare method, such as Deflate64. Unpack the archive first") from None

    def _tar_entries(self, stream: Stream) -> Iterator[_Entry]:
        # In one pass: fsspec's tar lists the whole archive first, and unpacks it anew for each step back.
        with _Tar.open(fileobj=self._counted(stream), mode="r|", ignore_zeros=True) as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                self._require_room(info.size)
                if not info.isdir():
                    yield _Entry(info.name, partial(self._open_tarred, archive, info) if info.isreg() else None)

    def _open_tarred(self, archive: tarfile.TarFile, info: tarfile.TarInfo) -> Stream:
        file = archive.extractfile(info)
        return self._counted(file) if info.issparse() else from_chunks(chunks(file))

    def _counted(self, stream: Any) -> Stream:
        def count() -> Iterator[bytes]:
            for chunk in chunks(stream):
                self.unpacked += len(chunk)
                self._require_room(0)
                yield chunk

        return from_chunks(count())

    def _require_room(self, size: int) -> None:
        if self.unpacked + size > self._room:
            raise Overgrown(f"the archive unpacks to more than {MAX_RATIO} times its size. Unpack it first")


def _refuse_lake_tables(names: list[str]) -> None:
    if cause := lake_table(names):
        raise Unclear(cause)


class _StrictHeader(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:
        ended, archive.ended = archive.ended, False
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            archive.ended = isinstance(error, tarfile.EOFHeaderError)  # type: ignore[attr-defined]
            if archive.ended or (ended and not isinstance(error, tarfile.InvalidHeaderError)):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from None


class _Tar(tarfile.TarFile):
    tarinfo = _StrictHeader
    ended = False  # Whether the last block was one of the zeros that end an archive.
