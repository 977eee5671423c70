"""What the formats share: the shape of a parser, and the step from UTF-8 to text."""

import io
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from shotgun_dist.corpus.fields import has_surrogates
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord, Unclear
from shotgun_dist.corpus.streams import CHUNK_BYTES, Stream, chunks, from_chunks, is_utf8_name

if TYPE_CHECKING:
    from shotgun_dist.text import Segmentation

BOM = "\ufeff"
OVERLONG = "(a line that is too long)\n"  # Known by its identity.


@dataclass(slots=True)
class Span:
    """The positions that are wanted. A parser may skip what lies before `start`, which may rise while it runs."""

    start: int = 0
    stop: int = sys.maxsize  # Only the formats of lines are given one.
    blank_lines: bool = False  # Whether those are records too.


class Tokenized(dict[str, Any]):
    """The fields of a record that brings its own tokens."""

    segmentation: "Segmentation"
    original: str


Fields = dict[str, Any] | BadRecord
Rows = Iterator[tuple[int, Fields]]
Parser = Callable[[Stream, InputOptions, Span], Rows]


def decode(data: bytes, options: InputOptions) -> str | BadRecord:
    if len(data) > MAX_RECORD_BYTES:
        return BadRecord(TOO_LONG)
    try:
        text = data.decode().removeprefix(BOM)
    except UnicodeDecodeError:
        return wrong_encoding(options)
    return wrong_encoding(options) if "\0" in text and not is_text(text) else text


def text_lines(stream: Stream) -> Iterator[str]:
    """Lines with their ends. Bytes that are not UTF-8 stay marked in them, for `is_text` to find."""
    # A wrapper closes the stream that it is given, and this one is the caller's.
    text = io.TextIOWrapper(from_chunks(chunks(stream)), "utf-8", "surrogateescape", newline="")
    for line in iter(partial(text.readline, MAX_RECORD_BYTES), ""):
        if len(line) < MAX_RECORD_BYTES:
            yield line if line[0] != BOM else line[1:] or "\n"  # Files that were joined keep their marks.
            continue
        while line and line[-1] not in "\r\n":
            line = text.readline(CHUNK_BYTES)
        yield OVERLONG


def is_text(text: str) -> bool:
    """UTF-16 without its mark can pass for UTF-8, with a NUL beside every letter."""
    return not (has_surrogates(text) or ("\0" in text and 4 * text.count("\0") > len(text)))


def wrong_encoding(options: InputOptions) -> Unclear:
    if is_utf8_name(options.encoding):
        return Unclear("the text is not UTF-8. Name its encoding with --encoding, such as cp1252 or utf-16-le")
    return Unclear(f"the text is not {options.encoding}. Give another --encoding")
