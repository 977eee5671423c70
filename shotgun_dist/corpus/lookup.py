"""Finding documents of the output again in the input, since the output holds no running text."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import accumulate, islice, takewhile
from typing import Any, Self

from shotgun_dist.corpus.archives import Member
from shotgun_dist.corpus.formats import LINE_FORMATS
from shotgun_dist.corpus.formats.base import Span
from shotgun_dist.corpus.formats.delimited import sheet_rows
from shotgun_dist.corpus.kinds import ARCHIVES, MEMBER_MARK, kind_of
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import find_file, members_of, read_member
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.streams import Stream, UpToDamage, as_utf8, chunks, from_chunks
from shotgun_dist.errors import ShotgunError


class Finder:
    """Keeps its place in the last file, so that requests in the job's own order cost one pass in all.

    Plain lines are reached by seeking, and Parquet's row groups and a zip archive's files by skipping the others.
    """

    def __init__(self, options: InputOptions, storage: Mapping[str, Any] | None = None) -> None:
        self._options, self._storage = options, storage
        self._open = ExitStack()
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stored = self._source = ""
        self._members: Iterator[Member] = iter(())
        self._documents: Iterator[Document] = iter(())
        self._span = Span()
        self._ahead: Document | None = None  # Read in search of a position that has no document.
        self._open.close()

    def documents(self, source: str, positions: Iterable[int] | None = None) -> Iterator[Document]:
        """The documents at those positions of a source, in order; by default, all. Raises if the file is gone."""
        wanted = None if positions is None else sorted(set(positions))
        if wanted == []:
            return
        if wanted is None or source != self._source or wanted[0] < self._span.start:
            self._go_to(source)
        if wanted is None:
            self._source = ""
            yield from self._documents
            return
        for position in wanted:
            self._span.start = position
            if self._ahead is None or self._ahead.position < position:
                self._ahead = next(self._documents, None)
            if self._ahead and self._ahead.position == position:
                yield self._ahead

    def row_number(self, source: str, position: int) -> int:
        """For a message: a record's row as a spreadsheet shows it, its line, or else its place, all from 1."""
        member = self._member(source)
        self._source = ""
        if member is None:
            raise ShotgunError(f"found no file at {source}. Check the path.")
        return _row_number(member, position, self._options)

    def _go_to(self, source: str) -> None:
        member = self._member(source)
        self._source, self._span, self._ahead = source, Span(), None
        records = read_member(member, self._options, self._span) if member else ()
        self._documents = (record for record in records if isinstance(record, Document))

    def _member(self, source: str) -> Member | None:
        stored = stored_file(source, self._options)
        member = self._next_member(source) if stored == self._stored else None
        if member is None:
            self.close()
            file = find_file(stored, self._options, self._storage)
            found = members_of(self._open.enter_context(file.location.open()), file, self._options)
            self._members = (member for member in found if isinstance(member, Member))
            member = self._next_member(file.source + source.removeprefix(stored))
        self._stored = stored
        return member

    def _next_member(self, source: str) -> Member | None:
        return next((member for member in self._members if member.source == source), None)


def _row_number(member: Member, position: int, options: InputOptions) -> int:
    if member.format in ("csv", "tsv"):
        rows = sheet_rows(as_utf8(member.open(), options.encoding), options)
        return next((row for row, _ in islice(UpToDamage(rows), position, None)), position + 1)
    if member.format in LINE_FORMATS:
        lines = UpToDamage(_line_lengths(as_utf8(member.open(), options.encoding)))
        return 1 + sum(1 for _ in takewhile(lambda end: end <= position, accumulate(lines)))
    return 1 + sum(record.position < position for record in read_member(member, options, Span()))


def _line_lengths(stream: Stream) -> Iterator[int]:
    return map(len, io.TextIOWrapper(from_chunks(chunks(stream)), "latin-1", newline=""))


def stored_file(source: str, options: InputOptions) -> str:
    """The file on the disk or in the bucket: the source itself, or the archive that holds it."""
    parts = source.split(MEMBER_MARK)
    for count in range(1, len(parts)):
        path = MEMBER_MARK.join(parts[:count])
        if (kind := kind_of(path, options)) and kind.format in ARCHIVES:
            return path
    return source
