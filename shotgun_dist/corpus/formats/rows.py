"""From a table's lines to its rows, going on after a bad one."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from shotgun_dist.corpus.formats.base import OVERLONG
from shotgun_dist.corpus.records import TOO_LONG, BadRecord
from shotgun_dist.settings import MAX_DOCUMENT_CHARS

MAX_ROW_CHARS = 2 * MAX_DOCUMENT_CHARS  # A quote that stays open over lines for longer than this is astray.
NO_DELIMITER = "\udc00"  # For a lone column, whose commas and tabs then need no quotes. No line holds it.
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\\\n", "r": "\\\r", "t": "\\\t"}  # As MySQL and PostgreSQL write them.

Cells = list[str] | BadRecord
Row = tuple[Cells, list[str]]  # With its lines.


@dataclass(frozen=True)
class Layout:
    names: list[str]
    delimiter: str
    spaced: bool = False  # Whether a space follows each delimiter.
    lines: int = 0  # How many stand above the first row.
    quoted: bool = False  # Whether the header shows that the writer quotes cells.

    @property
    def often_unquoted(self) -> bool:
        """Most tab-separated files are written without quoting. In other tables, a stray quote is damage."""
        return self.delimiter in ("\t", NO_DELIMITER)

    def fits(self, cells: list[str]) -> bool:
        """Empty cells may be added at the end, and those of nameless columns left out. A blank row fits too."""
        width, count = len(self.names), len(cells)
        return count == width or not (any(cells[width:]) or any(self.names[count:])) or not "".join(cells).strip()

    def checked(self, cells: list[str]) -> Cells:
        if self.fits(cells):
            return cells
        return BadRecord(f"the row has {len(cells)} cells and the table {len(self.names)} columns. Check its quotes")

    def split(self, line: str) -> list[str]:
        """The cells of a line whose quotes are ordinary characters."""
        cells = line.rstrip("\r\n").split(self.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self.spaced else cells

    def reader(self, lines: Any, quoting: str | None) -> Iterator[list[str]]:
        dialect: dict[str, Any] = {"delimiter": self.delimiter, "skipinitialspace": self.spaced, "strict": True}
        if quoting == "none":
            return map(self.split, lines)
        if quoting == "backslash":
            return csv.reader(map(self._escaped, lines), escapechar="\\", **dialect)
        return csv.reader(lines, **dialect)

    def alone(self, line: str, quoting: str | None) -> Cells:
        """The line, read as a whole row."""
        try:
            return self.checked(next(self.reader([line], quoting)))
        except csv.Error as error:
            return _astray(error)

    def _escaped(self, line: str) -> str:
        """The csv module drops every backslash, though in `C:\\docs` it escapes nothing."""

        def replace(match: re.Match[str]) -> str:
            return match[0] if match[1] in "\\\"'\r\t,;|" else _ESCAPED.get(match[1], "\\" + match[0])

        line = _ESCAPE.sub(replace, line) if "\\" in line else line
        return line if line[-1:] in "\r\n" else line + "\n"


def unquoted_rows(lines: Iterator[str], layout: Layout) -> Iterator[Cells]:
    for line in lines:
        yield BadRecord(TOO_LONG) if line is OVERLONG else layout.checked(layout.split(line))


def quoted_rows(lines: Iterator[str], layout: Layout, quoting: str | None, again: deque[str]) -> Iterator[Row]:
    """A stray quote swallows the lines after it, so those are put in `again`, and read again.

    All but the last are then read one by one, which keeps the time linear. Nothing is lost by that: a row that went
    on from one of them would be inside quotes just where the bad row was, and come to the same end.
    """
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        for line in chain([again.pop()], lines) if again else lines:  # By now `again` has one line at most.
            size = size + len(line) if taken else 0
            taken.append(line)
            if size > MAX_ROW_CHARS or line is OVERLONG:
                raise csv.Error("it is never closed")
            yield line

    width = len(layout.names)
    while True:
        try:
            for cells in layout.reader(feed(), quoting):
                if len(cells) != width and not layout.fits(cells):
                    break
                yield cells, taken
                taken = []
            else:
                return
            problem, closed = layout.checked(cells), True
        except csv.Error as error:
            problem, closed = _astray(error), False
        if taken[0] is OVERLONG:
            problem = BadRecord(TOO_LONG)
        if len(taken) > 1 and not (closed and _is_one_row(taken, layout, quoting)):
            again.extend(taken[1:])
            del taken[1:]
            yield problem, taken
            while len(again) > 1:
                line = again.popleft()
                yield layout.alone(line, quoting), [line]
        else:
            yield problem, taken
        taken = []


def _is_one_row(lines: list[str], layout: Layout, quoting: str | None) -> bool:
    """Whether none of the later lines is a row in its own right."""
    balanced = (line for line in lines[1:] if line.strip() and line.count('"') % 2 == 0)
    return all(isinstance(layout.alone(line, quoting), BadRecord) for line in balanced)


def _astray(error: csv.Error) -> BadRecord:
    return BadRecord(f"a quote is astray ({error}). If quotes are ordinary characters here, give --quoting none")
