"""CSV and TSV, through the standard library. A record's position is its row, not counting headers and blank rows."""

import csv
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter

from shotgun_dist.corpus.formats.base import Rows, Span, is_text, text_lines, wrong_encoding
from shotgun_dist.corpus.formats.header import find_layout, is_blank
from shotgun_dist.corpus.formats.quoting import read_cells
from shotgun_dist.corpus.formats.rows import Layout
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, BadRecord
from shotgun_dist.corpus.streams import Stream, UpToDamage

_OPENING_LINES = 100  # That are not blank: room for a title, a header and some rows.
_OPENING_CHARS = 2**18


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    return enumerate(map(itemgetter(1), sheet_rows(stream, options)))


def sheet_rows(stream: Stream, options: InputOptions) -> Rows:
    """Each record with the number that a spreadsheet shows for its row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    source = UpToDamage(text_lines(stream))
    lines, blanks = iter(source), 0
    while (first := next(lines, None)) and is_blank(first):
        blanks += 1
    opening = _opening(chain([first], lines)) if first else []
    with source:
        if opening:
            layout = find_layout(opening, options)
            above = blanks + layout.lines - "".join(layout.names).count("\n")
            yield from _records(chain(opening[layout.lines :], lines), layout, options, above + 1)


def _opening(lines: Iterator[str]) -> list[str]:
    opening: list[str] = []
    filled = size = 0
    for line in lines:
        opening.append(line)
        filled += not line.isspace()
        size += len(line)
        if filled == _OPENING_LINES or size > _OPENING_CHARS:
            break
    return opening


def _records(lines: Iterator[str], layout: Layout, options: InputOptions, first: int) -> Rows:
    names = layout.names
    header = None if options.no_header else names
    for row, cells in enumerate(read_cells(lines, layout, options.quoting), first):
        if isinstance(cells, BadRecord):
            yield row, cells
        elif not (joined := "".join(cells)) or joined.isspace() or cells == header:  # Joined files repeat their header.
            continue
        elif not is_text(joined):
            yield row, wrong_encoding(options)
        else:
            yield row, dict(zip(names, cells, strict=False))
