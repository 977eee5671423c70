"""A document on each line that is not blank. Its position is the line's byte offset."""

from collections.abc import Iterator

from shotgun_dist.corpus.formats.base import Rows, Span, decode
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord
from shotgun_dist.corpus.streams import CHUNK_BYTES, Stream


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    for position, line in filled_lines(stream, options, span):
        yield position, line if isinstance(line, BadRecord) else {options.text_field: line}


def filled_lines(stream: Stream, options: InputOptions, span: Span) -> Iterator[tuple[int, str | BadRecord]]:
    """The lines that begin within the span, so that a file can be cut anywhere.

    CR and LF each end a line. What lies between the two of a CRLF is then passed over, and no line waits for more.
    """
    begun = offset = 0  # Where the current line began, and where the next chunk does.
    held: list[bytes] = []  # The current line so far, if it is wanted.
    chunk = b""
    while begun < span.stop and (begun >= span.start or offset < span.stop):
        if span.start - 1 > offset and stream.seekable():
            # The line that holds this byte begins too early, whether or not the byte ends it.
            begun = offset = stream.seek(span.start - 1)
            held.clear()
        before, chunk, base = chunk[-1:], stream.read1(CHUNK_BYTES), offset
        *ends, rest = chunk.replace(b"\r", b"\n").split(b"\n") if chunk else (b"", b"")
        for end in ends:
            offset += len(end)
            if begun >= span.stop:
                return
            if span.start <= begun < offset:
                if offset - begun > MAX_RECORD_BYTES:
                    yield begun, BadRecord(TOO_LONG)
                else:
                    line = decode(b"".join([*held, end]) if held else end, options)
                    if isinstance(line, BadRecord) or span.blank_lines or (line and not line.isspace()):
                        yield begun, line
            elif span.blank_lines and chunk:
                at = offset - base
                if (chunk[at - 1 : at + 1] if at else before + chunk[:1]) != b"\r\n":
                    yield begun, ""
            held.clear()
            begun = offset = offset + 1
        if not chunk:
            return
        offset += len(rest)
        if begun >= span.start and offset - begun <= MAX_RECORD_BYTES:
            held.append(rest)
