"""JSON over any number of lines: an array, an array inside a wrapper, or one object after another.

Each record is decoded by the standard library, and only the way to it is walked here. ijson would stream it all, but
it ends a file at a NaN, a raw tab in a string, half a surrogate pair or one byte that is not UTF-8.
"""

import codecs
import json
import re
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

from shotgun_dist.corpus.fields import NAMES_SHOWN, Names
from shotgun_dist.corpus.formats import json_lines
from shotgun_dist.corpus.formats.base import Fields, Rows, Span, is_text, wrong_encoding
from shotgun_dist.corpus.formats.json_lines import DECODER, as_object
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord, Unclear
from shotgun_dist.corpus.streams import CHUNK_BYTES, Stream, UpToDamage, chunks, from_chunks

_FILLER = re.compile(r"[\s,:\ufeff]*")
_LONGEST_WORD = 16  # An error this near the end of the buffer may be a word or an escape that goes on.
_TOO_LONG = f"{TOO_LONG}, or if it is a wrapper, name the array of records with --records"


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    data = UpToDamage(chunks(stream))
    rest, opening = iter(data), b""
    while len(opening) < CHUNK_BYTES and (chunk := next(rest, None)):
        opening += chunk
    pieces = chain([opening], rest)
    if options.records or not _is_lines(opening.decode("utf-8-sig", "replace").lstrip()):
        with data:
            yield from enumerate(_records(_Cursor(pieces, options), options))
        return
    for position, fields in json_lines.parse(from_chunks(_then_damage(pieces, data)), options, span):
        yield position, Unclear(_TOO_LONG) if isinstance(fields, BadRecord) and str(fields) == TOO_LONG else fields


def _then_damage(pieces: Iterator[bytes], data: UpToDamage[bytes]) -> Iterator[bytes]:
    """Damage is raised in the read that meets it, so that half a line does not pass for the last."""
    with data:
        yield from pieces


def _is_lines(opening: str) -> bool:
    """JSON Lines are often named .json, as in C4. A first line that is damaged does not count against that."""
    if re.match(r"\[|\{[ \t]*[\r\n]", opening):
        return False
    first_line = re.split("[\r\n]", opening, maxsplit=1)[0].rstrip()
    try:
        return DECODER.raw_decode(opening)[1] == len(first_line)
    except json.JSONDecodeError as error:
        return len(opening.rstrip()) == len(first_line) or not _may_go_on(error)
    except (ValueError, ArithmeticError, RecursionError):
        return True


def _may_go_on(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated string") or error.pos + _LONGEST_WORD > len(error.doc)


def _records(cursor: "_Cursor", options: InputOptions) -> Iterator[Fields]:
    while cursor.peek():
        passed: dict[str, None] = {}
        if not (yield from _records_at(cursor, options.records or "", options, passed)):
            found = ", ".join(repr(name[:40]) for name in passed) or "none"
            raise Unclear(f"there is no array {options.records!r} (found: {found}). Check --records")


def _records_at(
    cursor: "_Cursor", path: str, options: InputOptions, passed: dict[str, None]
) -> Generator[Fields, None, bool]:
    """Returns whether the path leads anywhere. `passed` collects a few of the other names on the way."""
    opener = cursor.peek()
    if opener == "[":
        found = empty = True
        for _ in cursor.inside("]"):
            if path:
                found = (yield from _records_at(cursor, path, options, passed)) or (found and not empty)
                empty = False
            else:
                yield cursor.record(strings=True)
        return found
    if not path:
        yield cursor.record(strings=False)
        return True
    if opener != "{":
        cursor.skip()
        return False
    found = False
    for _ in cursor.inside("}"):
        name = cursor.key()
        if start := Names([name]).find_start(path):
            found |= yield from _records_at(cursor, start[1], options, passed)
        else:
            cursor.skip()
            if len(passed) < NAMES_SHOWN:
                passed[name] = None
    return found


class _Cursor:
    """A place in a stream of JSON, which holds one value in memory at a time."""

    def __init__(self, pieces: Iterator[bytes], options: InputOptions) -> None:
        self._texts = codecs.iterdecode(pieces, "utf-8", "surrogateescape")
        self._options = options
        self._buffer, self._at = "", 0

    def peek(self) -> str:
        """The first character of the next value or bracket; at the end of the file, none."""
        while (at := _FILLER.match(self._buffer, self._at).end()) == len(self._buffer):  # type: ignore[union-attr]
            self._at = at
            if not self._read_more():
                return ""
        self._at = at
        return self._buffer[at]

    def inside(self, closer: str) -> Iterator[None]:
        """Enter an array or an object, and stop before each item, which the caller takes."""
        self._at += 1
        while self.peek() != closer:
            yield
        self._at += 1

    def record(self, strings: bool) -> Fields:
        value, start = self._value()
        if not is_text(self._buffer[start : self._at]):
            return wrong_encoding(self._options)
        if isinstance(value, list):
            return BadRecord("the record is an array, not an object or a string")
        return {self._options.text_field: value} if strings and isinstance(value, str) else as_object(value)

    def key(self) -> str:
        if not isinstance(name := self._value()[0], str):
            raise ValueError("invalid JSON: a name is missing")
        return name

    def skip(self) -> None:
        """Pass a value of any size."""
        if (opener := self.peek()) == "[":
            for _ in self.inside("]"):
                self._value()
        elif opener == "{":
            for _ in self.inside("}"):
                self.skip()
        else:
            self._value()

    def _value(self) -> tuple[Any, int]:
        """The next value, and where in the buffer it began."""
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if _may_go_on(error) and self._read_more():
                    continue
                if not is_text(error.doc[error.pos : error.pos + 2]):
                    raise wrong_encoding(self._options) from None
                raise ValueError(f"invalid JSON: {error.msg}") from None
            if end + _LONGEST_WORD <= len(self._buffer) or not self._read_more():  # A number may go on.
                start, self._at = self._at, end
                return value, start

    def _read_more(self) -> bool:
        """Doubles what is held, which keeps the repeated decoding of a long value linear."""
        held = len(self._buffer) - self._at
        if held > MAX_RECORD_BYTES:
            raise Unclear(_TOO_LONG)
        more, size = [], 0
        while size <= min(held, MAX_RECORD_BYTES - held) and (text := next(self._texts, None)):
            more.append(text)
            size += len(text)
        if more:
            self._buffer, self._at = "".join([self._buffer[self._at :], *more]), 0
        return bool(more)
