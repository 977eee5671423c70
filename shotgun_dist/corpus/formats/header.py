"""Finding a table's header below any title, and with it the delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from shotgun_dist.corpus.fields import Names, no_text_field
from shotgun_dist.corpus.formats.base import is_text, wrong_encoding
from shotgun_dist.corpus.formats.rows import NO_DELIMITER, Layout
from shotgun_dist.corpus.options import InputOptions

_HEADER_WITHIN_LINES = 20
_DELIMITERS = "\t,;|"
_ONE_WORD = re.compile(r'[\w"][\w"\t,;|.-]*')  # Or a header of several.
_NAME = re.compile(r"(?![-+\d.,:/ ]+$).{0,40}(?<![.!?])")  # Not a number, a date or a sentence.
_HINT = re.compile(r'"?sep=(.?)')  # A first line that Excel takes the delimiter from.
_DIVIDING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")  # Neither in a number, as in 4,5, nor before a space.


def find_layout(opening: list[str], options: InputOptions) -> Layout:
    """The layout that a table's first lines show. The very first is not blank."""
    filled = [number for number, line in enumerate(opening) if not is_blank(line)][:_HEADER_WITHIN_LINES]
    layout = _numbered(opening, options) if options.no_header else _headed(opening, filled, options)
    if layout and (names := Names(layout.names)).find(options.text_field) is not None:
        for name in filter(None, (options.id_field, *options.keep_columns)):
            names.find(name)  # Raises if two columns have the name.
        return layout
    if not is_text(opening[0]):
        raise wrong_encoding(options)
    if layout:
        raise no_text_field(layout.names, options)
    readings = (_row_at(opening, number, mark, options) for number in filled[:5] for mark in _DELIMITERS)
    likeliest = max(readings, key=lambda row: _likelihood(opening, row, options))
    advice = ". If the table has no header, give --no-header and a column's number"
    raise no_text_field(likeliest.names, options, advice)


def _likelihood(opening: list[str], row: Layout, options: InputOptions) -> tuple[bool, bool, int]:
    """For a message: a header has several names, and the next row is as wide."""
    below = (number for number in range(row.lines, len(opening)) if not is_blank(opening[number]))
    widths = (len(_row_at(opening, number, row.delimiter, options).names) for number in below)
    several = sum(map(bool, row.names)) > 1
    return several and next(widths, 0) == len(row.names), several, len(row.names)


def is_blank(line: str) -> bool:
    return not line.strip(_DELIMITERS + " \r\n")


def _row_at(opening: list[str], number: int, delimiter: str, options: InputOptions) -> Layout:
    """The layout, if the row that begins on that line were the header."""

    def read(spaced: bool) -> Layout:
        blank = Layout([], delimiter, spaced)
        rest = iter(opening[number:])
        try:
            names = next(blank.reader(rest, options.quoting))
        except csv.Error:
            return replace(blank, names=blank.split(opening[number]), lines=number + 1)
        lines = len(opening) - sum(1 for _ in rest)
        return replace(blank, names=names, lines=lines, quoted=names != blank.split(opening[number]))

    row = read(spaced=False)
    quoted = {cell[1:2] for cell in opening[number].split(delimiter) if cell[:1] == '"'}  # Their first characters.
    bare = [name for name in row.names[1:] if name and name[0] not in quoted]
    return read(spaced=True) if bare and all(name[0] == " " for name in bare) else row


def _headed(opening: list[str], filled: list[int], options: InputOptions) -> Layout | None:
    """The first row that names the text column, unless it is a row of data that happens to hold the word."""
    wanted = options.text_field.strip().casefold()
    for number in filled:
        for delimiter in _DELIMITERS:
            row = _row_at(opening, number, delimiter, options)
            names = [name.strip().casefold() for name in row.names]
            if wanted in names and not _is_data(opening, filled, number, row, options):
                return row if len(row.names) > 1 else replace(row, delimiter=NO_DELIMITER)
    return None


def _is_data(opening: list[str], filled: list[int], number: int, row: Layout, options: InputOptions) -> bool:
    if row.delimiter != "\t" and not row.quoted and any("\t" in name.strip() for name in row.names):
        return True
    above = [earlier for earlier in filled if earlier < number]
    # Unless every line is followed by a blank one, a blank line ends a title.
    set_off = number > 0 and is_blank(opening[number - 1]) and not all(map(is_blank, opening[row.lines :][:1]))
    if len(row.names) == 1:
        first = opening[above[0]].strip() if above else ""
        return not set_off and bool(_ONE_WORD.fullmatch(first)) and (len(above) > 1 or first.islower())
    rivals = list(islice((rival for earlier in above for rival in _rivals(opening, earlier, number, options)), 2))
    if not _has_names(row):
        return bool(rivals) or _goes_on(opening, row, options)
    has_id = (options.id_field or "id").casefold() in (name.strip().casefold() for name in row.names)
    is_title = len(rivals) == 1 and not _has_names(rivals[0])  # Such as "Exported,2024-05-01".
    return bool(rivals) and not (has_id or set_off or is_title)


def _rivals(opening: list[str], earlier: int, number: int, options: InputOptions) -> Iterator[Layout]:
    """The earlier row, if with any delimiter it is as wide as the later one, and is full, as a title is not."""
    for delimiter in _DELIMITERS:
        rival, row = (_row_at(opening, line, delimiter, options) for line in (earlier, number))
        cells = sum(bool(name.strip()) for name in rival.names)
        reaches_end = bool(rival.names[-1].strip()) or not row.names[-1].strip()
        alike = (len(rival.names), rival.spaced) == (len(row.names), row.spaced)
        if alike and reaches_end and cells > max(len(row.names) // 2, 1):
            yield rival
            return


def _has_names(row: Layout) -> bool:
    return all(_NAME.fullmatch(" ".join(name.split())) for name in row.names)


def _goes_on(opening: list[str], row: Layout, options: InputOptions) -> bool:
    """Whether the rows below continue this one: they count on from its first cell, or hold the word in its place."""
    rows = (row.alone(line, options.quoting) for line in opening[row.lines :])
    below = [cells for cells in rows if isinstance(cells, list) and cells != row.names and len(cells) == len(row.names)]
    first = row.names[0]
    if below and first.isdecimal() and len(first) < 19 and below[0][0] == str(int(first) + 1):
        return True
    column = Names(row.names).find(options.text_field)
    return column is not None and any(cells[row.names.index(column)] == column for cells in below)


def _numbered(opening: list[str], options: InputOptions) -> Layout:
    """For a table without a header: the delimiter that gives most of its first rows one width."""
    hint = _HINT.match(opening[0])
    hints = int(bool(hint))
    commas_are_text = not any(map(_DIVIDING_COMMA.search, opening[hints:]))
    best, best_score = Layout(["1"], NO_DELIMITER), (False, False, False, 0.0, False)
    for delimiter in _DELIMITERS:
        rows = list(islice(_first_rows(opening[hints:], delimiter, options), _HEADER_WITHIN_LINES))
        if not rows:
            continue
        width, count = Counter(len(row.names) for row in rows).most_common(1)[0]
        divided = [row for row in rows if len(row.names) > 1]
        spaced = 2 * sum(row.spaced for row in divided) > len(divided)  # As commas are in prose.
        hinted = hint is not None and hint[1] == delimiter
        wins_tie = not (delimiter == "," and commas_are_text)
        score = (hinted, delimiter == "\t", not spaced, count / len(rows), wins_tie)
        if width > 1 and score > best_score and not (spaced and options.text_field == "1"):
            best, best_score = Layout([str(column + 1) for column in range(width)], delimiter, spaced), score
    return replace(best, lines=hints)


def _first_rows(opening: list[str], delimiter: str, options: InputOptions) -> Iterator[Layout]:
    number = 0
    while number < len(opening):
        row = _row_at(opening, number, delimiter, options)
        if not is_blank(opening[number]):
            yield row
        number = row.lines
