"""Text as arrays: passages, and for each word the senses to choose from."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.scoring.evidence import all_senses
from shotgun_dist.scoring.passages import PASSAGE_TOKENS, Passages, cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.prior import log_prior
from shotgun_dist.text import read_texts
from shotgun_dist.text.tagged import align
from shotgun_dist.training.corpora import is_ambiguous, senses_of
from shotgun_dist.training.inflections import all_inflections

_COMMON = 100  # Beyond this count, each further instance of a sense weighs less.
_WEAK_PRIOR = 0.5  # leaves rare senses enough chance to be learned from a teacher


class Lessons(NamedTuple):
    passages: Passages
    candidates: Ragged  # per word: senses
    prior: np.ndarray  # per candidate: added to its score, so that the network learns only what the context says
    right: np.ndarray  # per candidate
    weight: np.ndarray  # per word

    def batches(self, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """The passages in random order, about `size` pieces at a time."""
        lengths = self.passages.pieces.lengths
        order = rng.permutation(len(lengths))
        return np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1)


def make_lessons(
    documents: Sequence[GoldDocument],
    counts: np.ndarray,
    pieces: Pieces,
    *,
    length: int = PASSAGE_TOKENS,
    all_readings: bool = True,
    counted: bool = True,
) -> Lessons:
    """With `all_readings`, a word's rivals include the senses of other lemmas and parts of speech spelled like it.

    `counted` says whether the counts include these documents.
    """
    lexicon = load_lexicon()
    tokens, first, stop = align([document.sentences for document in documents])
    words = [(doc, word) for doc, document in enumerate(documents) for word in document.words]
    kept, golds, entries = [], [], []
    for at, (_, word) in enumerate(words):
        if word.keys and first[at] < stop[at] and (gold := senses_of(word)):
            rivals = _entries_by_spelling().get(word.text.lower(), set()) if all_readings else set()
            rivals = rivals | {lexicon.sense_entry[gold[0]]}
            if len(rivals) > 1 or is_ambiguous(gold[0]):
                kept.append(at)
                golds.append(gold)
                entries.append(sorted(rivals))
    readings, answers = Ragged.from_lists(entries), Ragged.from_lists(golds)
    offsets, senses = lexicon.senses_of(readings.values)
    offsets = offsets[readings.offsets]
    word_of = owners(offsets)
    right = is_among(Ragged(offsets, senses), answers)

    docs = np.array([words[at][0] for at in kept])
    natural = np.array([words[at][1].natural for at in kept])
    answer = answers.values[answers.offsets[:-1]]
    elsewhere = counts_elsewhere(counts, docs[word_of], senses, docs, answer) if counted else counts[senses]
    prior = log_prior(elsewhere * _weight(elsewhere), lexicon.sense_rank(senses)) * natural[word_of]
    weight = np.where(natural, _weight(counts[answer]), 1).astype(np.float32)
    return Lessons(
        cut_passages(tokens, first[kept], stop[kept], pieces, length), Ragged(offsets, senses), prior, right, weight
    )


def unlabelled_lessons(texts: Sequence[str], counts: np.ndarray, pieces: Pieces, *, length: int) -> Lessons:
    """Every doubtful word that the text stage finds."""
    words = read_texts(texts)
    senses, _ = all_senses(words, 0, len(words))
    doubtful = np.flatnonzero(senses.lengths > 1)
    senses = senses.take(doubtful)
    counts = counts[senses.values]
    prior = _WEAK_PRIOR * log_prior(counts, load_lexicon().sense_rank(senses.values))
    passages = cut_passages(words.tokens, words.first[doubtful], words.stop[doubtful], pieces, length)
    weight = np.where(np.maximum.reduceat(counts, senses.offsets[:-1]) > 1000, 0.3, 1).astype(np.float32)
    return Lessons(passages, senses, prior, np.zeros(len(prior), np.bool_), weight)


def is_among(senses: Ragged, answers: Ragged) -> np.ndarray:
    """Whether each sense is in the same row of the answers."""
    size = len(load_lexicon().sense_entry)
    return np.isin(owners(senses.offsets) * size + senses.values, owners(answers.offsets) * size + answers.values)


def counts_elsewhere(
    counts: np.ndarray, docs: np.ndarray, senses: np.ndarray, gold_docs: np.ndarray, gold_senses: np.ndarray
) -> np.ndarray:
    """Sense counts without each document's own share, as they will be for text that was never counted."""
    seen = np.sort(gold_docs * len(counts) + gold_senses)
    pairs = docs * len(counts) + senses
    return np.maximum(counts[senses] - np.searchsorted(seen, pairs, "right") + np.searchsorted(seen, pairs), 0)


def _weight(counts: np.ndarray) -> np.ndarray:
    return np.sqrt(_COMMON / np.maximum(counts, _COMMON))


@cache
def _entries_by_spelling() -> dict[str, set[int]]:
    entries = defaultdict(set)
    for entry, forms in enumerate(all_inflections()):
        for form in forms:
            if form.usual:
                entries[form.spelling].add(entry)
    return entries
