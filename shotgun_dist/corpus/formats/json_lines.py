"""A JSON object on each line. Its position is the line's byte offset."""

import json
from decimal import Decimal
from typing import Any

from shotgun_dist.corpus.formats.base import Fields, Rows, Span
from shotgun_dist.corpus.formats.lines import filled_lines
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import BadRecord, Unclear
from shotgun_dist.corpus.streams import Stream

DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)  # Decimal keeps a numeric id as it was written.


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    for position, line in filled_lines(stream, options, span):
        yield position, line if isinstance(line, BadRecord) else _fields(line)


def _fields(line: str) -> Fields:
    try:
        return as_object(DECODER.decode(line))
    except (ValueError, ArithmeticError, RecursionError) as error:
        cause = f"the line is not valid JSON ({getattr(error, 'msg', error)})"
        if line.strip() in ("[", "{"):
            return Unclear(f"{cause}. For JSON over many lines, give --format json")
        return BadRecord(cause)


def as_object(value: Any) -> Fields:
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and value and isinstance(value[0], dict | str):
        return Unclear("the record is an array. If its items are the records, give --format json")
    return BadRecord('the record is not a JSON object such as {"text": "..."}')
