"""Reads the model-labelled sentences that were written for this project. `sentences/README.md` has their format."""

import re
from collections.abc import Iterable
from pathlib import Path

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.training.annotation import ALONE, NAME, NOTHING, WORD, annotated
from shotgun_dist.training.inflections import entries_by_spelling

FOLDER = Path(__file__).parent / "sentences"
_MARK = re.compile(r"\{([^{}|]+)\|([^{}|]+)\}")
_SENSE = re.compile(r"(?:(.+)\.)?([nvar])(\d+)")
_TAGS = {"name": NAME, "none": NOTHING, "word": WORD, "+": None}
_PASSAGES = "passages"
_BOUNDED = ("informal", _PASSAGES)  # In other files, a marked word may still be part of a multiword.


def written_files() -> list[Path]:
    return sorted(FOLDER.glob("*.txt"))


def written_sentences(lexicon: Lexicon) -> list[GoldDocument]:
    """Each was written for a word or two."""
    return _read((path for path in written_files() if not path.stem.startswith(_PASSAGES)), lexicon)


def written_passages(lexicon: Lexicon) -> list[GoldDocument]:
    """Running text, in which most ambiguous words are marked."""
    return _read((path for path in written_files() if path.stem.startswith(_PASSAGES)), lexicon)


def _read(paths: Iterable[Path], lexicon: Lexicon) -> list[GoldDocument]:
    """A document for each line."""
    documents = []
    for path in paths:
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            try:
                words = parse_line(line, lexicon, bounded=path.stem.startswith(_BOUNDED))
            except ValueError as error:
                raise ShotgunError(f"{path}, line {number}: {error}.") from None
            documents.append(GoldDocument(f"{path.stem}.{number}", [words]))
    return documents


def parse_line(line: str, lexicon: Lexicon, bounded: bool) -> list[GoldWord]:
    """With `bounded`, a marked word is no part of a longer multiword."""
    parts = _MARK.split(line)  # plain text, then a mark's text and its label, and so on
    words: list[GoldWord] = []
    for at in range(0, len(parts), 3):
        if re.search("[{}]", parts[at]):
            raise ValueError("a mark is not of the form {text|label}")
        words += map(GoldWord, parts[at].split())
        if at + 1 < len(parts):
            words.append(_marked(parts[at + 1], parts[at + 2], lexicon, bounded))
    return words


def _marked(text: str, label: str, lexicon: Lexicon, bounded: bool) -> GoldWord:
    if label in _TAGS:
        return GoldWord(text, tag=ALONE if bounded and label == "word" else _TAGS[label])
    senses, lemma = [], None
    for name in label.split(","):
        if not (found := _SENSE.fullmatch(name.strip())):
            raise ValueError(f"{name} is no label")
        lemma, pos, rank = found[1] or lemma, "nvar".index(found[2]), int(found[3]) - 1
        entries = [lexicon.find_entry(lemma, pos)] if lemma else _entries_of(text.lower(), pos, lexicon)
        entries = [entry for entry in entries if entry >= 0 and 0 <= rank < lexicon.polysemy(entry)]
        if not entries:
            raise ValueError(f"{text} has no sense {name}")
        senses.append(lexicon.entry_senses[entries[0]] + rank)
    return annotated(lexicon, text, senses, tag=ALONE if bounded else None)


def _entries_of(spelling: str, pos: int, lexicon: Lexicon) -> list[int]:
    """Those of which it is a form, the one with most senses first: `days` is of `day`, though WordNet has both."""
    entries = [entry for entry in entries_by_spelling(lexicon).get(spelling, ()) if lexicon.entry_pos[entry] == pos]
    return sorted(entries, key=lambda entry: -int(lexicon.polysemy(entry)))
