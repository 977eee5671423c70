"""Counts over all annotations. Memory grows with WordNet's size, never with the corpus."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.lexicon import POS_NAMES, Lexicon, load_lexicon

COLUMNS = ["sense_key", "confidence"]
CONFIDENCE_BINS = 10
_ROWS_PER_LOOKUP = 2**20  # Looking up keys costs a pass over WordNet, so small parts are gathered first.


class SenseShare(NamedTuple):
    key: str
    synonyms: str
    supersense: str
    share: float
    confidence: float | None


class Lemma(NamedTuple):
    name: str
    pos: str
    total: int
    senses: list[SenseShare]


@dataclass
class Tallies:
    lexicon: Lexicon
    counts: np.ndarray  # by sense, as are the next two
    rated: np.ndarray  # annotations that have a confidence
    confidence_sums: np.ndarray
    histogram: np.ndarray  # of the confidence of ambiguous words

    def supersenses(self) -> list[tuple[str, int]]:
        lexicon = self.lexicon
        counts = np.bincount(lexicon.synset_supersense[lexicon.sense_synset], self.counts).astype(int)
        return (+Counter(dict(zip(lexicon.supersenses.to_pylist(), counts.tolist(), strict=False)))).most_common()

    def ambiguous_lemmas(self, most: int) -> list[Lemma]:
        """The commonest of those that have several senses in WordNet."""
        starts = self.lexicon.entry_senses
        totals = np.add.reduceat(self.counts, starts[:-1]) * (np.diff(starts) > 1)
        return [self._lemma(entry, totals[entry]) for entry in np.argsort(-totals, stable=True)[:most] if totals[entry]]

    def _lemma(self, entry: int, total: int) -> Lemma:
        lexicon = self.lexicon
        senses = sorted(range(*lexicon.entry_senses[entry : entry + 2]), key=lambda sense: -self.counts[sense])
        shares = [
            SenseShare(
                lexicon.sense_keys[sense].as_py(),
                synonyms(lexicon, sense),
                lexicon.supersenses[lexicon.synset_supersense[lexicon.sense_synset[sense]]].as_py(),
                self.counts[sense] / total,
                self.confidence_sums[sense] / self.rated[sense] if self.rated[sense] else None,
            )
            for sense in senses
            if self.counts[sense]
        ]
        return Lemma(_spelling(lexicon, entry), POS_NAMES[lexicon.entry_pos[entry]], int(total), shares)

    def add(self, table: pa.Table) -> None:
        keys = pc.dictionary_encode(table["sense_key"].combine_chunks())
        senses = self.lexicon.find_senses(keys.dictionary.to_pylist())[keys.indices.to_numpy()]
        confidence = table["confidence"].to_numpy()
        self.counts += np.bincount(senses, minlength=len(self.counts))
        senses, confidence = senses[~np.isnan(confidence)], confidence[~np.isnan(confidence)]
        self.rated += np.bincount(senses, minlength=len(self.counts))
        self.confidence_sums += np.bincount(senses, confidence, len(self.counts))
        ambiguous = np.diff(self.lexicon.entry_senses)[self.lexicon.sense_entry[senses]] > 1
        self.histogram += np.histogram(confidence[ambiguous].clip(0, 1), CONFIDENCE_BINS, (0, 1))[0]


def tally(batches: Iterable[pa.RecordBatch]) -> Tallies:
    lexicon = load_lexicon()
    size = len(lexicon.sense_keys)
    tallies = Tallies(lexicon, np.zeros(size, int), np.zeros(size, int), np.zeros(size), np.zeros(CONFIDENCE_BINS, int))
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(batch)
        if rows >= _ROWS_PER_LOOKUP:
            tallies.add(pa.Table.from_batches(held))
            held, rows = [], 0
    if rows:
        tallies.add(pa.Table.from_batches(held))
    return tallies


def synonyms(lexicon: Lexicon, sense: int) -> str:
    """The other words of the sense's synset or, if it has none, what it is a kind of."""
    synset = lexicon.sense_synset[sense]
    if others := [member for member in lexicon.synset_senses.row(synset) if member != sense]:
        return ", ".join(_spelling(lexicon, lexicon.sense_entry[member]) for member in others[:4])
    for relation, wording in (("hypernyms", "a kind of"), ("instance_hypernyms", "one"), ("similar_tos", "like")):
        for related in lexicon.related[relation].row(synset):
            return f"{wording} “{_spelling(lexicon, lexicon.sense_entry[lexicon.synset_senses.row(related)[0]])}”"
    return ""


def _spelling(lexicon: Lexicon, entry: int) -> str:
    return lexicon.lemmas[entry].as_py().replace("_", " ")
