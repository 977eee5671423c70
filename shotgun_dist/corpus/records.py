"""What readers yield: a document, or the reason why a record is not one."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from shotgun_dist.annotator import MAX_DOCUMENT_CHARS
from shotgun_dist.corpus.options import InputOptions

MAX_RECORD_BYTES = 2**27  # Room for the longest document in JSON, even with every character escaped.
TOO_LONG = f"the record is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters. Split it"
_SURROGATE = re.compile("[\ud800-\udfff]")


class Document(NamedTuple):
    source: str
    position: int
    id: str | None
    text: str
    kept: tuple[str | None, ...]
    segmentation: Any = None  # For a document that brings its own tokens.

    @property
    def doc_id(self) -> str:
        return f"{self.source}:{self.position}" if self.id is None else self.id


class Rejection(NamedTuple):
    source: str
    position: int
    cause: str
    needs_option: bool = False
    rest_lost: bool = False  # Not one record but an unknown number is lost: the file from here on.

    def __str__(self) -> str:
        return f"{self.source}, position {self.position}: {self.cause}."


Record = Document | Rejection


class BadRecord(Exception):
    """The record cannot become a document. The message is the cause."""


class Unclear(BadRecord):
    """The record may be sound, but only an option can say how to read it."""


def reject(source: str, position: int, error: BadRecord) -> Rejection:
    return Rejection(source, position, _whole_characters(str(error)), isinstance(error, Unclear))


def to_record(source: str, position: int, fields: Mapping[str, Any] | BadRecord, options: InputOptions) -> Record:
    try:
        if isinstance(fields, BadRecord):
            raise fields
        text = fields[text_column(fields, options)]
        if not isinstance(text, str):
            found = "null" if text is None else f"of type {type(text).__name__}"
            raise BadRecord(f"the field {options.text_field!r} is {found}, not text")
        if len(text) > MAX_DOCUMENT_CHARS:
            raise BadRecord(TOO_LONG)
        kept = tuple(_value(fields, name) for name in options.keep_columns)
        return Document(
            source, position, _value(fields, options.id_field or "id") or None, _whole_characters(text), kept
        )
    except BadRecord as error:
        return reject(source, position, error)


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column of that name, or else the one that differs from it only in case or surrounding spaces."""
    if name in columns:
        return name
    alike = [column for column in columns if column.strip().casefold() == name.casefold()]
    if len(alike) > 1:
        raise Unclear(f"{alike[0]!r} and {alike[1]!r} could both be {name!r}. Give --text-field or --id-field exactly")
    return alike[0] if alike else None


def text_column(columns: Iterable[str], options: InputOptions) -> str:
    if (column := find_column(columns, options.text_field)) is None:
        present = ", ".join(repr(name[:40]) for name in list(columns)[:12]) or "none"
        raise Unclear(f"there is no field {options.text_field!r} (found: {present}). Name one with --text-field")
    return column


def _value(fields: Mapping[str, Any], name: str) -> str | None:
    """A field as text, the one type that every file and record can agree on."""
    column = find_column(fields, name)
    value = None if column is None else fields[column]
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=lambda x: float(x) if isinstance(x, Decimal) else str(x))
    return value.hex() if isinstance(value, bytes) else _whole_characters(str(value))


def _whole_characters(text: str) -> str:
    """JSON can hold half an emoji, and Parquet cannot. One character stands in for it, so offsets hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
