"""Scores an encoder's outputs against each word's senses, and tells which words are still in doubt."""

from typing import NamedTuple

import numpy as np
from numba import njit

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.sense_table import SenseTable

FIT_WEIGHT = 8.0  # A word's log odds of having a sense rise with the cosine of the sense that suits it best.
_CAPITALISED = 4  # the class after the parts of speech


def sense_classes(lexicon: Lexicon) -> np.ndarray:
    """Per sense: which of the class scores in `exits.LOGITS` it gets, from 0 for the first."""
    return np.where(lexicon.sense_capitalised, _CAPITALISED, lexicon.entry_pos[lexicon.sense_entry]).astype(np.int8)


class Scores(NamedTuple):
    """What the encoder says."""

    cosine: np.ndarray  # per candidate: of its synset's vector and its word's
    of_class: np.ndarray  # per candidate
    word: np.ndarray  # per word: the log odds that it has a sense
    doubt: np.ndarray  # per word: the chance that the likeliest answer, a sense or none, is wrong
    outputs: np.ndarray | None = None  # (exits, words, outputs), of the words whose outputs were asked for


class Known(NamedTuple):
    """The log odds that the encoder's scores are added to, and the weights that those scores get."""

    candidate: np.ndarray
    word: np.ndarray
    cosine_weight: float
    class_weight: float
    word_weight: float


class Judge:
    """Fills `scores`, as an encoder calls it with each batch's outputs."""

    def __init__(
        self, senses: Ragged, synsets: np.ndarray, classes: np.ndarray, table: SenseTable, known: Known
    ) -> None:
        """`synsets` and `classes` are beside the senses."""
        per_candidate, per_word = np.zeros((2, len(synsets)), np.float32), np.zeros((2, len(known.word)), np.float32)
        self.scores = Scores(*per_candidate, *per_word)
        self._arguments: tuple = (
            senses.offsets,
            synsets,
            classes,
            table.vectors,
            table.unit,
            *known,
            *per_candidate,
            *per_word,
        )

    def __call__(self, words: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Gives those words' doubts. A row of outputs may be a vector alone, with no logits."""
        _score(words, outputs, *self._arguments)
        return self.scores.doubt[words]


@njit(cache=True, nogil=True, fastmath=True)
def _dot(outputs: np.ndarray, row: int, table: np.ndarray, synset: int) -> np.float32:
    total = np.float32(0)
    for at in range(table.shape[1]):
        total += outputs[row, at] * np.float32(table[synset, at])
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _length(outputs: np.ndarray, row: int, dimensions: int) -> np.float32:
    total = np.float32(1e-20)
    for at in range(dimensions):
        total += outputs[row, at] * outputs[row, at]
    return np.sqrt(total)


@njit(cache=True, nogil=True)
def _score(
    words: np.ndarray,
    outputs: np.ndarray,
    offsets: np.ndarray,
    synsets: np.ndarray,
    classes: np.ndarray,
    table: np.ndarray,
    unit: np.ndarray,
    known: np.ndarray,
    known_of_word: np.ndarray,
    cosine_weight: float,
    class_weight: float,
    word_weight: float,
    cosine: np.ndarray,
    of_class: np.ndarray,
    word_odds: np.ndarray,
    doubt: np.ndarray,
) -> None:
    dimensions = table.shape[1]
    for row in range(len(words)):
        word, length = words[row], _length(outputs, row, dimensions)
        for at in range(offsets[word], offsets[word + 1]):
            cosine[at] = _dot(outputs, row, table, synsets[at]) * unit[synsets[at]] / length
        if outputs.shape[1] == dimensions:
            continue
        fit, best, total = -1.0, -np.inf, 0.0
        for at in range(offsets[word], offsets[word + 1]):
            of_class[at] = outputs[row, dimensions + 1 + classes[at]]
            fit = max(fit, cosine[at])
            best = max(best, known[at] + cosine_weight * cosine[at] + class_weight * of_class[at])
        for at in range(offsets[word], offsets[word + 1]):
            total += np.exp(np.float32(known[at] + cosine_weight * cosine[at] + class_weight * of_class[at] - best))
        word_odds[word] = outputs[row, dimensions] + FIT_WEIGHT * fit
        no_sense = 1 / (1 + np.exp(known_of_word[word] + word_weight * word_odds[word]))
        doubt[word] = 1 - max(no_sense, (1 - no_sense) / total)
