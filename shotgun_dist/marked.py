r"""The notation of an examples file, which `concordance` writes and `--examples` reads.

    We sat on the [[bank]].      a word in its sentence
    [[bank]]                     a rule; so a sentence of one word is written with a full stop
    She [[turned]] it off.       a split phrasal verb; `[[turned]] it [[off]]` is read too
    See [\[1]\] on [[[banks]]].  the text's own double brackets have a backslash between them

Each cell of the file is also guarded, so that a spreadsheet does not take it for a formula.
"""

import re
from typing import NamedTuple

Span = tuple[int, int]

# Apostrophes count as part of the beginning, so that a guard can be told from a cell's own apostrophe.
LIKE_FORMULA = r"^['\s]*[-=+@]"
NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"  # needs no guard, and must stay a number
GUARD = "'"

_MARK = re.compile(r"\[\[(?!\[)((?:(?!\[\[).)*?)\]\]", re.DOTALL)
_BEFORE_TWIN = re.compile(r"([\[\]])(?=\\*\1)")
_ESCAPE = re.compile(r"([\[\]])\\(?=\\*\1)")


class MarkedText(NamedTuple):
    text: str  # without the marks
    spans: list[Span]  # of what was marked, in code points of `text`

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    @property
    def is_rule(self) -> bool:
        return self.words == [self.text.strip()]

    def particle(self, lemma: str) -> Span | None:
        """Where the last word of a phrasal verb such as turn_off stands, after the first mark."""
        verb, _, particle = lemma.rpartition("_")
        pattern = re.compile(rf"\b{re.escape(particle)}\b", re.IGNORECASE)
        start = self.spans[1][0] if len(self.spans) > 1 else self.spans[0][1]
        return found.span() if verb and (found := pattern.search(self.text, start)) else None


def write_marked(before: str, word: str, after: str) -> str:
    """A word in its context. Never a rule."""
    if not (before + after).strip():
        after = "."
    return "{}[[{}]]{}".format(*(_BEFORE_TWIN.sub(r"\1\\", part) for part in (before, word, after)))


def read_marked(marked: str) -> MarkedText:
    """Each mark gives a span, less the spaces just inside it. An empty mark gives none."""
    parts, spans, length = [], [], 0
    for number, escaped in enumerate(_MARK.split(marked)):
        part = _ESCAPE.sub(r"\1", escaped)
        if number % 2 and part.strip():
            spans.append((length + len(part) - len(part.lstrip()), length + len(part.rstrip())))
        parts.append(part)
        length += len(part)
    return MarkedText("".join(parts), spans)


def guard_cell(cell: str) -> str:
    return GUARD + cell if re.match(LIKE_FORMULA, cell) and not re.match(NEGATIVE_NUMBER, cell) else cell


def unguard_cell(cell: str) -> str:
    """The cell as it was before `guard_cell`, whether or not the spreadsheet kept the guard."""
    return cell.removeprefix(GUARD) if re.match(LIKE_FORMULA, cell) else cell
