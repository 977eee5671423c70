"""The shard plan: a function of the files and a shard size alone, so any number of workers can resume it.

Changing how shards are cut changes what a stored plan means, and needs a new manifest version.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import TypeVar

from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import Piece, is_plain, may_be_split, read_piece
from shotgun_dist.corpus.records import Document, Record

_OVERHEAD_BYTES = 64  # What an empty file or record counts as, so that no shard has endlessly many.
_STREAM_BYTES = 2**26
_STREAM_FILES = 2000
_THREADS = 16

Item = TypeVar("Item")


@dataclass(frozen=True)
class Shard:
    """The work behind one Parquet part: pieces of files still to be read, or records that a stream has read."""

    name: str
    pieces: Sequence[Piece] = ()
    records: Sequence[Record] = ()

    def read(self, options: InputOptions) -> Iterator[Record]:
        return chain(self.records, *(read_piece(piece, options) for piece in self.pieces))

    def is_done(self, done: Collection[str]) -> bool:
        return self.name in done


@dataclass(frozen=True)
class Stream:
    """Files that must be read from their start. One reader cuts their records into numbered shards."""

    name: str
    files: Sequence[InputFile]
    shard_bytes: int

    def shards(self, options: InputOptions, done: Collection[str]) -> Iterator[Shard]:
        current = None

        def read() -> Iterator[Record]:
            nonlocal current
            for current in self.files:
                for record in read_piece(Piece(current), options):
                    yield record._replace(original=None) if isinstance(record, Document) and record.original else record

        groups = batches(first_documents(read(), options.limit), self.shard_bytes)
        group: list[Record] = next(groups, [])
        for number in count():
            following = next(groups, None)
            if (name := self._shard_name(number, last=following is None)) not in done:
                if current:  # The files before it were checked at their ends.
                    current.require_unchanged()
                yield Shard(name, records=group)
            if following is None:
                return
            group = following

    def is_done(self, done: Collection[str]) -> bool:
        number = next(number for number in count() if self._shard_name(number, last=False) not in done)
        return self._shard_name(number, last=True) in done

    def _shard_name(self, number: int, last: bool) -> str:
        """The last shard says so, which tells a resumed job that it need not read the stream again."""
        return f"{self.name}-{number:06}{'-end' if last else ''}"


Work = Shard | Stream


def plan_work(files: Sequence[InputFile], options: InputOptions, shard_bytes: int, first: int = 0) -> list[Work]:
    """Cover the files with shards and streams, numbered from `first`."""
    names = (f"{number:06}" for number in count(first))
    if options.limit is not None:
        return [Stream(next(names), files, shard_bytes)]
    pieces, streamed = [], []
    split = _files_to_split(files, options, shard_bytes)
    for file in files:
        if file.source in split:
            for start in range(0, file.size, shard_bytes):
                stop = min(start + shard_bytes, file.size)
                pieces.append((Piece(file, (start, stop)), stop - start + _OVERHEAD_BYTES))
        elif _is_one_piece(file, options, shard_bytes):
            pieces.append((Piece(file), file.size + _OVERHEAD_BYTES))
        else:
            streamed.append((file, max(file.size, _STREAM_BYTES // _STREAM_FILES)))
    streams = [Stream(next(names), group, shard_bytes) for group in pack(streamed, _STREAM_BYTES)]
    return [*streams, *(Shard(next(names), group) for group in pack(pieces, shard_bytes))]


def _files_to_split(files: Sequence[InputFile], options: InputOptions, shard_bytes: int) -> set[str]:
    large = [file for file in files if file.size > shard_bytes and may_be_split(file, options)]
    with ThreadPoolExecutor(_THREADS) as pool:
        plain = pool.map(lambda file: is_plain(file, options), large)
        return {file.source for file in compress(large, plain)}


def _is_one_piece(file: InputFile, options: InputOptions, shard_bytes: int) -> bool:
    """Whether the file is one document, or few enough for one shard."""
    if file.format in ("text", "html"):
        return not file.kind.compression
    return file.size <= shard_bytes and may_be_split(file, options)


def batches(records: Iterable[Record], size: int) -> Iterator[list[Record]]:
    """Consecutive records, with at most `size` characters unless one alone has more."""
    return pack(((record, _characters(record) + _OVERHEAD_BYTES) for record in records), size)


def _characters(record: Record) -> int:
    return len(record.text) + sum(map(len, filter(None, record.kept))) if isinstance(record, Document) else 0


def pack(weighed: Iterable[tuple[Item, int]], capacity: int) -> Iterator[list[Item]]:
    """Consecutive items, of at most that weight unless one alone has more."""
    group: list[Item] = []
    load = 0
    for item, weight in weighed:
        if group and load + weight > capacity:
            yield group
            group, load = [], 0
        group.append(item)
        load += weight
    if group:
        yield group


def first_documents(records: Iterable[Item], limit: int | None) -> Iterator[Item]:
    documents = 0
    for record in records:
        yield record
        documents += isinstance(record, Document)
        if documents == limit:
            return
