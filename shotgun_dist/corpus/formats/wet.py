"""Common Crawl's WET files, through warcio. A document is the text of a page, and its position counts the pages."""

from itertools import count
from typing import Any, NamedTuple

from warcio.recordloader import ArcWarcRecordLoader

from shotgun_dist.corpus.formats.base import Fields, Rows, Span, decode
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord, LostRecords, Unclear
from shotgun_dist.corpus.streams import CHUNK_BYTES, Stream

_OPENINGS = tuple(version.encode() for version in ArcWarcRecordLoader.WARC_TYPES)
_RECORD_END = b"\r\n\r\n"
_DAMAGED = "a record's header is damaged, or its length is wrong"
_FIELDS = {
    "id": "WARC-Target-URI",
    "url": "WARC-Target-URI",
    "date": "WARC-Date",
    "language": "WARC-Identified-Content-Language",
}


class _Gap(NamedTuple):
    """What lies between a record's content and the next record."""

    closes_record: bool  # Whether it begins as it should.
    skipped: bool  # Whether it holds more than blank lines.
    opening: bytes  # The next record's first line, if there is one.


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    """Records are found here, since warcio's own iterator lets a wrong length pass, and ends at a damaged record."""
    loader, positions = ArcWarcRecordLoader(), count()
    gap = _next_opening(stream)
    if gap.skipped and not gap.opening:
        raise Unclear("the file holds no WARC record. Give another --format")
    if gap.skipped:
        yield next(positions), LostRecords(_DAMAGED)
    while gap.opening:
        record = loader.parse_record_stream(stream, gap.opening, known_format="warc", no_record_parse=True)
        if record.rec_type == "response":
            raise Unclear("the file holds pages as they were fetched (WARC), not their text. Give the crawl's WET file")
        content = _content(record)
        gap = _next_opening(stream)
        whole = record.rec_type and record.length is not None and (gap.closes_record or not gap.skipped)
        if whole and record.rec_type == "conversion":
            yield next(positions), _fields(record, content, options)
        if gap.skipped or not whole:
            yield next(positions), LostRecords(_DAMAGED)


def _content(record: Any) -> bytes | None:
    """None if it is too long."""
    length = record.length or 0
    if length <= MAX_RECORD_BYTES:
        content = record.raw_stream.read(length)
        if len(content) < length:
            raise EOFError("the last record is incomplete")
        return content
    while record.raw_stream.read(CHUNK_BYTES):
        pass
    return None


def _next_opening(stream: Stream) -> _Gap:
    blank, skipped = b"", False
    while (line := stream.readline(CHUNK_BYTES)) and line.rstrip() not in _OPENINGS:
        skipped = skipped or not line.isspace()
        if not skipped and len(blank) < len(_RECORD_END):
            blank += line
    return _Gap(blank == _RECORD_END, skipped, line)


def _fields(record: Any, content: bytes | None, options: InputOptions) -> Fields:
    text = BadRecord(TOO_LONG) if content is None else decode(content, options)
    if isinstance(text, BadRecord):
        return BadRecord("the text is not UTF-8") if isinstance(text, Unclear) else text
    named = {name: record.rec_headers.get_header(header) for name, header in _FIELDS.items()}
    return {**dict(record.rec_headers.headers), **named, options.text_field: text}
