"""Plain text and JSON. Each parser takes a stream of UTF-8 and yields the position and fields of every record."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from typing import Any

from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord, Unclear

Fields = dict[str, Any] | BadRecord
Rows = Iterator[tuple[int, Fields]]

NOT_UTF8 = "the text is not UTF-8. Name its encoding with --encoding, such as cp1252 or utf-16"
_CHUNK = 2**16
_JSON = json.JSONDecoder(parse_float=Decimal, strict=False)  # Decimal keeps a numeric id as it was written.
_NOT_LINES = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|\{[ \t]*[\r\n])")
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def parse_text(stream: io.BufferedReader, options: InputOptions) -> Rows:
    data = b"".join(chunk for _, chunk in zip(range(MAX_RECORD_BYTES // _CHUNK + 1), _chunks(stream), strict=False))
    text = _decode(data)
    yield 0, text if isinstance(text, BadRecord) else {options.text_field: re.sub("\r\n?", "\n", text)}


def parse_lines(stream: io.BufferedReader, options: InputOptions, start: int = 0, stop: int | None = None) -> Rows:
    for position, line in _lines(stream, start, stop):
        yield position, line if isinstance(line, BadRecord) else {options.text_field: line}


def parse_json_lines(stream: io.BufferedReader, options: InputOptions, start: int = 0, stop: int | None = None) -> Rows:
    for position, line in _lines(stream, start, stop):
        try:
            yield position, line if isinstance(line, BadRecord) else _as_object(_JSON.decode(line))
        except (ValueError, RecursionError) as error:
            cause = f"the line is not valid JSON ({getattr(error, 'msg', error)})"
            spread = str(line).strip() in ("[", "{")
            yield (
                position,
                Unclear(f"{cause}. For JSON over many lines, give --format json") if spread else BadRecord(cause),
            )


def parse_json(stream: io.BufferedReader, options: InputOptions) -> Rows:
    """An array of objects, indented objects, or lines under the extension .json."""
    if _NOT_LINES.match(stream.peek(_CHUNK)):
        return zip(count(), _values(as_text(stream)))
    return parse_json_lines(stream, options)


def as_text(stream: io.BufferedReader) -> io.TextIOWrapper:
    """Bytes that are not UTF-8 stay marked in the text, for `is_utf8` to reject only their record."""
    return io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="")


def is_utf8(text: str) -> bool:
    """UTF-16 can pass for UTF-8, with a NUL beside every letter."""
    return 4 * text.count("\0") <= len(text) and (text.isascii() or not re.search("[\udc80-\udcff]", text))


def _chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    return iter(lambda: stream.read(_CHUNK), b"")


def _decode(data: bytes) -> str | BadRecord:
    if len(data) > MAX_RECORD_BYTES:
        return BadRecord(TOO_LONG)
    text = data.decode("utf-8-sig", "surrogateescape")
    return text if is_utf8(text) else Unclear(NOT_UTF8)


def _lines(stream: io.BufferedReader, start: int, stop: int | None) -> Iterator[tuple[int, str | BadRecord]]:
    """The lines that are not blank and begin from byte `start` up to `stop`, so that ranges can be cut anywhere."""
    position = 0
    if start and stop:
        stream.seek(start - 1)
        position = start - 1 + len(stream.readline(stop - start + 1))
    while (stop is None or position < stop) and (data := stream.readline(MAX_RECORD_BYTES + 1)):
        if len(data) > MAX_RECORD_BYTES:
            yield position, BadRecord(TOO_LONG)
            position += len(data)
            while not data.endswith(b"\n") and (data := stream.readline(_CHUNK)):
                position += len(data)
            continue
        for raw in data.splitlines(keepends=True):  # A lone carriage return ends a line too.
            line = _decode(raw.rstrip(b"\r\n"))
            if isinstance(line, BadRecord) or line.strip():
                yield position, line
            position += len(raw)


def _as_object(value: Any) -> Fields:
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return Unclear("the record is an array of objects. If the file is one array, give --format json")
    return BadRecord('the record is not a JSON object such as {"text": "..."}')


def _values(stream: io.TextIOWrapper) -> Iterator[Fields]:
    """The items of top-level arrays, and other top-level values, holding one in memory at a time."""
    buffer, at, in_array = "", 0, False
    while True:
        at = _BETWEEN_VALUES.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer[at : at + 1] == "[]"[in_array]:
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _JSON.raw_decode(buffer, at)
        except json.JSONDecodeError as error:
            # The buffer may merely end too soon. Doubling it keeps the repeated parsing linear.
            held = len(buffer) - at
            if held <= MAX_RECORD_BYTES and (more := stream.read(max(held, _CHUNK))):
                buffer, at = buffer[at:] + more, 0
                continue
            if not is_utf8(buffer[at : error.pos + 1]):
                raise Unclear(NOT_UTF8) from None
            if held or in_array:
                raise ValueError(f"invalid JSON: {error.msg}") from None
            return
        yield _as_object(value) if is_utf8(buffer[at:end]) else Unclear(NOT_UTF8)
        at = end
