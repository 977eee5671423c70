"""From a file, a byte range of one, or a pipe to records."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from shotgun_dist.corpus.archives import Found, Member, Overgrown, damage, members
from shotgun_dist.corpus.fields import Selector
from shotgun_dist.corpus.formats import BINARY_FORMATS, LINE_FORMATS, parser_of
from shotgun_dist.corpus.formats.base import Span, Tokenized
from shotgun_dist.corpus.inputs import InputFile, describe_file
from shotgun_dist.corpus.kinds import UNKNOWN, partitions
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import BadRecord, Document, Record, Rejection, Unclear, reject
from shotgun_dist.corpus.storage import Location
from shotgun_dist.corpus.streams import Stream, as_utf8, decompressed, is_utf8_name
from shotgun_dist.errors import ShotgunError


class Piece(NamedTuple):
    """A whole file, or the lines that begin in a range of its bytes."""

    file: InputFile
    span: tuple[int, int] | tuple[()] = ()


def read_file(
    path: str | os.PathLike[str], options: InputOptions, storage: Mapping[str, Any] | None = None
) -> Iterator[Record]:
    """The records of one file, in any format."""
    return read_piece(Piece(find_file(path, options, storage)), options)


def find_file(path: str | os.PathLike[str], options: InputOptions, storage: Mapping[str, Any] | None) -> InputFile:
    location = Location.parse(path, storage)
    if not (info := location.info()) or info["type"] != "file":
        raise ShotgunError(f"found no file at {location.name}. Check the path.")
    if (file := describe_file(location, info, options)) is None:
        raise ShotgunError(f"cannot read {location.name}, as {UNKNOWN}.")
    return file


def read_pipe(stream: Stream, source: str, options: InputOptions) -> Iterator[Document | Rejection]:
    """The records of a stream such as `sys.stdin.buffer`. Lines and JSON Lines come out as soon as each has arrived.

    With `lines`, a blank one is an empty document, since its writer may be waiting for an answer.
    """
    form = options.format or "lines"
    member = Member(source, form, partial(decompressed, stream, None))
    return read_member(member, options, Span(blank_lines=form == "lines"))


def read_piece(piece: Piece, options: InputOptions) -> Iterator[Record]:
    with piece.file.location.open() as raw:
        yield from read_records(raw, piece, options)
    piece.file.require_unchanged()


def read_records(raw: Stream, piece: Piece, options: InputOptions) -> Iterator[Record]:
    if piece.span:  # The plan has seen that the file is plain, which saves a look at its start.
        member = Member(piece.file.source, piece.file.format, lambda: raw)
        yield from _read_rows(member, options, Span(*piece.span), decode=False)
        return
    for found in members_of(raw, piece.file, options):
        yield from read_member(found, options, Span()) if isinstance(found, Member) else [found]


def members_of(raw: Stream, file: InputFile, options: InputOptions) -> Iterator[Found]:
    return members(raw, file.source, file.kind, file.size, options)


def read_member(member: Member, options: InputOptions, span: Span) -> Iterator[Document | Rejection]:
    """Damage ends the file with a rejection, and keeps the records before it. A fault of the storage is raised."""
    return _read_rows(member, options, span, decode=member.format not in BINARY_FORMATS)


def _read_rows(member: Member, options: InputOptions, span: Span, decode: bool) -> Iterator[Document | Rejection]:
    source, position = member.source, None
    parse = parser_of(member.format)
    try:
        selector = Selector(source, member.format, options, partitions(source) if "=" in source else {})
        stream = as_utf8(member.open(), options.encoding) if decode else member.open()
        for position, fields in parse(stream, options, span):
            if position >= span.start:
                yield _record(selector, source, position, fields)
        return
    except Overgrown:  # The archive around the file reports it.
        return
    except UnicodeError as error:
        problem: BadRecord = Unclear(f"the text is not {options.encoding} ({error}). Give another --encoding")
    except Exception as error:  # Each decompressor and parser has exceptions of its own.
        problem = damage(error, "the file" if position is None else f"the file after the record at position {position}")
    yield reject(source, 0 if position is None else position + 1, problem, rest_lost=True)


def _record(selector: Selector, source: str, position: int, fields: dict[str, Any] | BadRecord) -> Document | Rejection:
    if isinstance(fields, BadRecord):
        return reject(source, position, fields)
    try:
        document = selector.document(position, fields)
    except BadRecord as error:
        return reject(source, position, error)
    except RecursionError:
        return reject(source, position, BadRecord("the record is nested too deeply"))
    if isinstance(fields, Tokenized):
        return document._replace(segmentation=fields.segmentation, original=fields.original)
    return document


def may_be_split(file: InputFile, options: InputOptions) -> bool:
    """Whether the file's name allows it to be read in ranges of bytes. `is_plain` has the last word."""
    return file.format in LINE_FORMATS and not file.kind.compression and is_utf8_name(options.encoding)


def is_plain(file: InputFile, options: InputOptions) -> bool:
    """Whether the parser would see the file's own bytes, which its first few tell."""
    with file.location.open(read_ahead=False) as raw:
        return decompressed(raw, None) is raw and as_utf8(raw, options.encoding) is raw
