"""Whether a table's quotes enclose cells or are ordinary characters, where `--quoting` does not say."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

from shotgun_dist.corpus.formats.base import OVERLONG
from shotgun_dist.corpus.formats.rows import Cells, Layout, Row, quoted_rows, unquoted_rows
from shotgun_dist.corpus.records import BadRecord, Unclear

_WINDOW_CHARS = 2**18  # Rows are held back in windows of this size, until the table has shown how it is quoted.
_DOUBT_CHARS = 2**22  # How far to look for that once the number of rows depends on it.
_CLEAR_LEAD = 10


def read_cells(lines: Iterator[str], layout: Layout, quoting: str | None) -> Iterator[Cells]:
    if quoting == "none":
        yield from unquoted_rows(lines, layout)
        return
    again: deque[str] = deque()
    rows = quoted_rows(lines, layout, quoting, again)
    if quoting:
        yield from (cells for cells, _ in rows)
        return
    signs = _Signs(layout)
    while not (layout.quoted or signs.quoted) and (window := signs.weigh(rows)):
        if signs.unquoted:
            yield from unquoted_rows(chain(*(taken for _, taken in window), again, lines), layout)
            return
        if signs.merged and not signs.quoted:
            raise Unclear(
                f"the {len(signs.merged):,} lines from {signs.merged[0].strip()[:60]!r} on are one row if quotes "
                "enclose cells, and a row each if not. Give --quoting standard or --quoting none"
            )
        yield from (_mended(row, layout) for row in window)
    for row in rows:
        yield _mended(row, layout) if isinstance(row[0], BadRecord) else row[0]


class _Signs:
    """Counts the rows that speak for each reading."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._need_quotes = 0  # Rows that are well formed only with quoting.
        self._break_quotes = 0  # Rows that are well formed only without.
        self._doubled = 0  # Rows in which a quote is doubled, as in a quoted cell.
        self._comma_quoted = self._comma_bare = 0  # In a lone column: rows with a comma, in quotes and not.
        self.merged: list[str] = []  # The lines of the first row that is several without quoting.

    @property
    def quoted(self) -> bool:
        return self._needs() > 0 and not self.unquoted

    @property
    def unquoted(self) -> bool:
        return self._layout.often_unquoted and self._break_quotes > self._needs() + self._doubled

    def weigh(self, rows: Iterator[Row]) -> list[Row]:
        """Take a window of rows, or fewer if they settle the matter."""
        window, size = [], 0
        for row in rows:
            window.append(row)
            cells, lines = row
            size += len(lines[0]) if len(lines) == 1 else sum(map(len, lines))
            if '"' in lines[0]:
                self._count(cells, lines)
                if abs(self._needs() - self._break_quotes) >= _CLEAR_LEAD and (self.quoted or self.unquoted):
                    break
            elif len(self._layout.names) == 1:
                self._comma_bare += "," in lines[0]
            if size > (_DOUBT_CHARS if self.merged and not (self.quoted or self.unquoted) else _WINDOW_CHARS):
                break
        return window

    def _needs(self) -> int:
        return self._need_quotes + (0 if self._comma_bare else self._comma_quoted)

    def _count(self, cells: Cells, lines: list[str]) -> None:
        layout = self._layout
        fits_unquoted = all(layout.fits(layout.split(line)) for line in lines)
        if isinstance(cells, BadRecord):
            self._break_quotes += fits_unquoted and not _has_backslash_quotes(lines[0], layout)
        elif not fits_unquoted:
            self._need_quotes += 1
        elif len(lines) > 1:
            self.merged = self.merged or lines
        else:
            self._doubled += '""' in lines[0] and '"' in "".join(cells) and cells != layout.split(lines[0])
        if len(layout.names) == 1 and not isinstance(cells, BadRecord) and "," in "".join(cells):
            self._comma_quoted += lines[0][0] == '"'
            self._comma_bare += lines[0][0] != '"'


def _mended(row: Row, layout: Layout) -> Cells:
    """A tab-separated row that is not valid with quoting is read without."""
    cells, lines = row
    if not isinstance(cells, BadRecord) or lines[0] is OVERLONG:
        return cells
    if _has_backslash_quotes(lines[0], layout):
        return Unclear("a quote in the row is escaped by a backslash. Give --quoting backslash")
    if layout.often_unquoted and len(lines) == 1 and layout.fits(unquoted := layout.split(lines[0])):
        return unquoted
    return cells


def _has_backslash_quotes(line: str, layout: Layout) -> bool:
    return '\\"' in line and (not layout.often_unquoted or isinstance(layout.alone(line, "backslash"), list))
