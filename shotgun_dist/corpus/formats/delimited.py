"""CSV and TSV, through the standard library. A record's position is its row, not counting headers and blank rows."""

import csv
from collections.abc import Iterator
from itertools import chain, dropwhile

from shotgun_dist.corpus.formats.base import Fields, Rows, Span, is_text, text_lines, wrong_encoding
from shotgun_dist.corpus.formats.header import find_layout, is_blank
from shotgun_dist.corpus.formats.quoting import read_cells
from shotgun_dist.corpus.formats.rows import Layout
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, BadRecord
from shotgun_dist.corpus.streams import Stream, UpToDamage

_OPENING_LINES = 100  # That are not blank: room for a title, a header and some rows.
_OPENING_CHARS = 2**18


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    source = UpToDamage(text_lines(stream))
    lines = dropwhile(is_blank, source)
    opening = _opening(lines)
    try:
        if opening:
            layout = find_layout(opening, options)
            yield from enumerate(_records(chain(opening[layout.lines :], lines), layout, options))
    except BadRecord:
        source.raise_damage()  # It explains whatever else went wrong.
        raise
    source.raise_damage()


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


def _records(lines: Iterator[str], layout: Layout, options: InputOptions) -> Iterator[Fields]:
    names = layout.names
    header = None if options.no_header else names
    for cells in read_cells(lines, layout, options.quoting):
        if isinstance(cells, BadRecord):
            yield cells
        elif not (joined := "".join(cells)) or joined.isspace() or cells == header:  # Joined files repeat their header.
            continue
        elif not is_text(joined):
            yield wrong_encoding(options)
        else:
            yield dict(zip(names, cells, strict=False))
