"""A file that is one document."""

import re

from shotgun_dist.corpus.formats.base import Rows, Span, decode
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord
from shotgun_dist.corpus.streams import Stream, chunks


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    text = whole_text(stream, options)
    yield 0, text if isinstance(text, BadRecord) else {options.text_field: text}


def whole_text(stream: Stream, options: InputOptions) -> str | BadRecord:
    """What Python's `open` would give, in which each line ends in one character."""
    pieces, size = [], 0
    for chunk in chunks(stream):
        pieces.append(chunk)
        if (size := size + len(chunk)) > MAX_RECORD_BYTES:
            return BadRecord(TOO_LONG)
    text = decode(b"".join(pieces), options)
    return re.sub("\r\n?", "\n", text) if isinstance(text, str) and "\r" in text else text
