"""One module a format. Each has a `parse` that takes a stream and yields the position and fields of every record."""

from functools import cache
from importlib import import_module

from shotgun_dist.corpus.formats.base import Parser

LINE_FORMATS = ("jsonl", "lines")  # Their positions are byte offsets, and they can be read from any of them.
BINARY_FORMATS = ("parquet", "wet")  # The others are given their text as UTF-8.
_MODULES = {"csv": "delimited", "tsv": "delimited", "jsonl": "json_lines", "json": "json_values"}


@cache
def parser_of(form: str) -> Parser:
    """A format's library is loaded only when it is needed."""
    return import_module(f"{__name__}.{_MODULES.get(form, form)}").parse
