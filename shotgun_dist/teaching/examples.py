"""Reads an examples file, and refuses its bad rows by their numbers."""

import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from shotgun_dist.corpus.lookup import Finder
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import read_file
from shotgun_dist.corpus.records import Document, Rejection
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.lexicon.meanings import OWN_PREFIX
from shotgun_dist.marked import MarkedText, read_marked, unguard_cell

log = logging.getLogger(__name__)

NONE = "none"
MAX_ROWS = 50_000
MAX_TEXT_CHARS = 10_000
_OPTIONS = InputOptions(keep_columns=["sense"])
_ROWS_SHOWN = 5
_FORMAT = "Save it as a table in UTF-8, such as CSV, with the columns text and sense"


class Place(NamedTuple):
    source: str
    position: int


class Example(NamedTuple):
    marked: MarkedText
    sense: str  # a key or a synset's name in lower case, NONE, or an own label
    place: Place


@dataclass
class Examples:
    """The distinct rows of a file, sorted, so that neither their order nor the file's format can change a result."""

    path: Path
    rows: list[Example] = field(default_factory=list)
    _faults: dict[Place, tuple[str, Place | None]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        examples = cls(path)
        distinct: dict[tuple[str, str], Place] = {}
        for record in _records(path):
            place = Place(record.source, record.position)
            if isinstance(record, Rejection):
                examples.refuse(place, _without_options(record.cause))
            elif len(record.text) > MAX_TEXT_CHARS:
                examples.refuse(place, f"the text is longer than the limit of {MAX_TEXT_CHARS:,} characters. Cut it.")
            else:
                distinct.setdefault((unguard_cell(record.text).strip(), _plain(record.kept[0] or "")), place)
        examples.rows = [Example(read_marked(text), sense, place) for (text, sense), place in sorted(distinct.items())]
        if not examples._faults and not any(row.sense for row in examples.rows):
            raise UsageError(f"{path} has no {'senses' if distinct else 'examples'}. {_FORMAT}.")
        return examples

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([row[:2] for row in self.rows]).encode()).hexdigest()

    def refuse(self, place: Place, fault: str, at_odds_with: Place | None = None) -> None:
        """Note a bad row, for `require_sound`."""
        self._faults.setdefault(place, (fault, at_odds_with))

    def warn(self, place: Place, warning: str) -> None:
        log.warning("%s, row %d: %s", self.path, self.number(place), warning)

    @property
    def first_faulty(self) -> list[Example]:
        """Those that `require_sound` would show."""
        shown = self._shown()
        return [row for row in self.rows if row.place in shown]

    def add_advice(self, place: Place, advice: str) -> None:
        fault, other = self._faults[place]
        self._faults[place] = fault + advice, other

    def require_sound(self) -> None:
        lines = []
        for place in self._shown():
            fault, other = self._faults[place]
            rival = f"this rule and that in row {self.number(other)} disagree: " if other else ""
            lines.append(f"{self.path}, row {self.number(place)}: {rival}{fault}")
        if more := len(self._faults) - len(lines):
            lines.append(f"{more:,} more of its rows are bad.")
        if lines:
            raise UsageError("\n".join(lines))

    def number(self, place: Place) -> int:
        """As a spreadsheet shows it. This reads the file again."""
        with Finder(_OPTIONS) as finder:
            return finder.row_number(*place)

    def _shown(self) -> list[Place]:
        return sorted(self._faults)[:_ROWS_SHOWN]


def _records(path: Path) -> Iterator[Document | Rejection]:
    if not path.is_file():
        raise UsageError(f"--examples {path} is not a file on this machine. Check the path.")
    try:
        records = list(islice(read_file(path, _OPTIONS), MAX_ROWS + 1))
    except ShotgunError as error:
        raise UsageError(_without_options(str(error))) from error
    if len(records) > MAX_ROWS:
        raise UsageError(f"{path} has more rows than the limit of {MAX_ROWS:,}. A few for each sense are enough.")
    for record in records:
        if isinstance(record, Rejection) and record.rest_lost and not record.position:
            raise UsageError(f"cannot read {path}: {_without_options(record.cause)}")
        if isinstance(record, Document | Rejection):
            yield record


def _without_options(cause: str) -> str:
    """The readers' advice names options that apply only to the corpus."""
    sentences = cause.replace(" (--format gives one)", "").removesuffix(".").split(". ")
    kept = [sentence for sentence in sentences if " --" not in sentence or sentence is sentences[0]]
    return ". ".join(kept + [_FORMAT] * (kept != sentences or "extension" in cause)) + "."


def _plain(sense: str) -> str:
    """A spreadsheet may have given it a capital, or spaces."""
    sense = sense.strip()
    if sense.lower().startswith(OWN_PREFIX):
        return OWN_PREFIX + " ".join(sense[len(OWN_PREFIX) :].split())
    return sense.lower()
