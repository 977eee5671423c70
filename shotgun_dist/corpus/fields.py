"""From a record's fields to a document: finding fields by name or dotted path, and turning them into text."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import TOO_LONG, BadRecord, Document, Unclear
from shotgun_dist.settings import MAX_DOCUMENT_CHARS

_ABSENT: Any = object()
_SURROGATE = re.compile("[\ud800-\udfff]")
NAMES_SHOWN = 12
_DEPTH_SHOWN = 4


class Names:
    """The names of a table's columns or an object's fields. Any number of look-ups take linear time."""

    def __init__(self, names: Collection[str]) -> None:
        self._alike: dict[str, list[str]] = {}
        for name in names:
            self._alike.setdefault(name.strip().casefold(), []).append(name)

    def find(self, wanted: str) -> str | None:
        """That name, or else the one that differs from it only in case or surrounding spaces."""
        if not (alike := self._alike.get(wanted.strip().casefold())):
            return None
        if len(alike) == 1:
            return alike[0]
        if alike.count(wanted) == 1:
            return wanted
        if wanted in alike or len(set(alike)) == 1:
            raise Unclear(f"two columns are named {alike[0]!r}. Rename one, or name another, as with --text-field")
        raise Unclear(
            f"{alike[0]!r} and {alike[1]!r} could both be {wanted!r}. Give --text-field or --id-field exactly"
        )

    def find_start(self, path: str) -> tuple[str, str] | None:
        """The name with which a dotted path begins, the longest first, and the rest of the path."""
        start = path
        while start:
            if (name := self.find(start)) is not None:
                return name, path[len(start) + 1 :]
            start = start.rpartition(".")[0]
        return None


def no_text_field(present: Collection[str], options: InputOptions, advice: str = "") -> Unclear:
    names = ", ".join(repr(name[:40]) for name in islice(present, NAMES_SHOWN)) or "none"
    return Unclear(f"there is no field {options.text_field!r} (found: {names}). Name one with --text-field{advice}")


class Selector:
    """Makes documents of one file's records. `partitions` are the columns that the file's folders stand for."""

    def __init__(self, source: str, form: str, options: InputOptions, partitions: Mapping[str, str | None]) -> None:
        self._source, self._format, self._options = source, form, options
        folders = Names(partitions)
        named = filter(None, (options.id_field, *options.keep_columns)) if partitions else ()
        self._defaults = {name: partitions[folder] for name in named if (folder := folders.find(name))}
        self._names: dict[int, Names] = {}  # For the objects of one record, by identity.
        # For the last object, whose names the next is likely to share.
        self._columns: tuple[list[str], Names] = ([], Names(()))

    def document(self, position: int, fields: dict[str, Any]) -> Document:
        options = self._options
        self._names.clear()
        if not isinstance(text := fields.get(options.text_field), str):
            text = self._text(fields)
        if len(text) > MAX_DOCUMENT_CHARS:
            raise BadRecord(TOO_LONG)
        identifier = self._value(fields, options.id_field or "id") or None
        kept = tuple([self._value(fields, name) for name in options.keep_columns]) if options.keep_columns else ()
        nulls = self._null_columns(fields, kept) if None in kept else ()
        text = text if text.isascii() else _whole_characters(text)
        return Document(self._source, position, identifier, text, kept, null_columns=nulls)

    def _null_columns(self, fields: dict[str, Any], kept: tuple[str | None, ...]) -> tuple[str, ...]:
        empty = (name for name, value in zip(self._options.keep_columns, kept, strict=True) if value is None)
        return tuple(name for name in empty if name in fields or name in self._defaults or self._leads(fields, name))

    def _leads(self, fields: dict[str, Any], path: str) -> bool:
        """Whether a dotted path leads to a field. Below a null, even a misspelt one gives null."""
        return self._follow(fields, path) is not _ABSENT and self._follow(fields, path.rpartition(".")[0]) is not None

    def _text(self, fields: dict[str, Any]) -> str:
        name = self._options.text_field
        if (value := self._follow(fields, name)) is _ABSENT:
            raise no_text_field(list(islice(_paths(fields), NAMES_SHOWN)), self._options, self._about_records(fields))
        parts = list(_leaves(value))
        if parts and all(part is None for part in parts):
            raise BadRecord(f"the field {name!r} is null, not text")
        return "\n\n".join(_as_text(part, name) for part in parts if part is not None)

    def _about_records(self, fields: dict[str, Any]) -> str:
        if self._format not in ("json", "jsonl") or (array := next(_arrays(fields), None)) is None:
            return ""
        if self._format == "jsonl":
            return f", or the array of records with --format json --records {array}"
        return f", or the array of records with --records {'.'.join(filter(None, (self._options.records, array)))}"

    def _value(self, fields: dict[str, Any], name: str) -> str | None:
        """A field as text, the one type that every file and record can agree on."""
        value = fields[name] if name in fields else self._follow(fields, name)
        if isinstance(value, str):
            return value if value.isascii() else _whole_characters(value)
        if type(value) is int:
            return str(value)
        if value is _ABSENT:
            return self._defaults.get(name)
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if isinstance(value, dict | list | bool):
            return _whole_characters(json.dumps(value, ensure_ascii=False, default=_json_default))
        return value.hex() if isinstance(value, bytes) else str(value)

    def _follow(self, value: Any, path: str) -> Any:
        """What lies at a dotted path. A step into a list is an index, or else is taken in each of its items."""
        if not path:
            return value
        if isinstance(value, dict):
            start = self._names_of(value).find_start(path)
            return self._follow(value[start[0]], start[1]) if start else _ABSENT
        if not isinstance(value, list):
            return None if value is None else _ABSENT
        step, _, rest = path.partition(".")
        if value and isinstance(value[0], tuple):  # A Parquet map.
            entries = {str(key): item for key, item in value}
            start = Names(entries).find_start(path)
            return self._follow(entries[start[0]], start[1]) if start else _ABSENT
        if step.isdecimal():
            return self._follow(value[int(step)], rest) if int(step) < len(value) else _ABSENT
        found = [inner for item in value if (inner := self._follow(item, path)) is not _ABSENT]
        return found if found or not value else _ABSENT

    def _names_of(self, fields: dict[str, Any]) -> Names:
        if (names := self._names.get(id(fields))) is None:
            if (keys := list(fields)) != self._columns[0]:
                self._columns = keys, Names(keys)
            names = self._names[id(fields)] = self._columns[1]
        return names


def _as_text(value: Any, name: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # Older writers of Parquet do not mark their strings.
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise BadRecord("the text is not UTF-8") from None
    if isinstance(value, dict) and value:
        paths = ", ".join(repr(f"{name}.{path}"[:60]) for path in islice(_paths(value), NAMES_SHOWN))
        raise Unclear(f"the field {name!r} holds objects, not text (found: {paths}). Name one with --text-field")
    raise BadRecord(f"the field {name!r} is of type {type(value).__name__}, not text")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _paths(fields: dict[str, Any], depth: int = _DEPTH_SHOWN) -> Iterator[str]:
    """The dotted paths of a record, for a message."""
    for name, value in fields.items():
        first = next(_leaves(value), None)
        if isinstance(first, dict) and first and depth:
            yield from (f"{name}.{path}" for path in _paths(first, depth - 1))
        else:
            yield name


def _arrays(fields: dict[str, Any]) -> Iterator[str]:
    """The paths of arrays that could hold records, the longest of each object first."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, list) and value}
    yield from sorted(
        (name for name in arrays if isinstance(arrays[name][0], dict | str)), key=lambda n: -len(arrays[n])
    )
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from (f"{name}.{path}" for path in _arrays(value))


def _json_default(value: Any) -> float | str:
    return float(value) if isinstance(value, Decimal) else str(value)


def _whole_characters(text: str) -> str:
    """JSON can hold half an emoji, and Parquet cannot. One character stands in for it, so offsets hold."""
    return _SURROGATE.sub("\ufffd", text) if has_surrogates(text) else text


def has_surrogates(text: str) -> bool:
    if not text.isascii():
        try:
            text.encode()  # Many times as fast as a search.
        except UnicodeEncodeError:
            return True
    return False
