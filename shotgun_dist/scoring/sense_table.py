"""The trained vector of every synset, as int8, and the sums over them that inference needs."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.scoring.pieces import quantize_rows
from shotgun_dist.stored import load_columns, save_columns

FIT_WEIGHT = 8.0  # A word's log odds of having a sense rise with the cosine of the sense that suits it best.


class SenseTable(NamedTuple):
    vectors: np.ndarray
    unit: np.ndarray  # gives a row length 1
    counts: np.ndarray  # per sense: how often the training corpus or WordNet's concordances have it
    recent: np.ndarray  # per sense: how often present-day text has it

    @classmethod
    def load(cls, folder: Path) -> Self:
        synsets, counts = load_columns(folder / "synsets.arrow"), load_columns(folder / "counts.arrow")
        recent = counts.get("recent", np.zeros(len(counts["count"]), np.float32))  # Format 1 has none.
        return cls(synsets["vector"], synsets["unit"], counts["count"], recent)

    @staticmethod
    def save(folder: Path, vectors: np.ndarray, counts: np.ndarray, recent: np.ndarray) -> None:
        rows, scale = _quantized(vectors)
        save_columns(folder / "synsets.arrow", {"vector": rows, "unit": scale})
        save_columns(folder / "counts.arrow", {"count": counts.astype(np.int32), "recent": recent.astype(np.float32)})

    def with_own(self, vectors: np.ndarray, lexicon: Lexicon) -> Self:
        """WordNet's rows, and after them these vectors for the user's own senses, which no corpus has counted."""
        if not len(vectors):
            return self
        synsets, senses = len(lexicon.synset_ids) - len(vectors), lexicon.wordnet_senses
        columns = [
            *(np.concatenate([old[:synsets], new]) for old, new in zip(self[:2], _quantized(vectors), strict=True)),
            *(np.pad(old[:senses], (0, len(vectors))) for old in self[2:]),
        ]
        for column in columns:
            column.flags.writeable = False  # like the stored ones, or Numba compiles its kernels again
        return type(self)(*columns)

    def likeness(
        self, doc_offsets: np.ndarray, offsets: np.ndarray, synsets: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """About the cosine of each candidate with the weighted sum of its document's other words' candidates."""
        scale = self.unit[synsets]
        return _likeness(doc_offsets, offsets, self.vectors, synsets, (weights * scale).astype(np.float32)) * scale


def _quantized(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = quantize_rows(vectors)["vector"]
    return rows, 1 / np.maximum(np.linalg.norm(rows.astype(np.float32), axis=1), 1)


@njit(cache=True, nogil=True, fastmath=True)
def _dot(floats: np.ndarray, row: int, table: np.ndarray, synset: int) -> np.float32:
    total = np.float32(0)
    for at in range(table.shape[1]):
        total += floats[row, at] * np.float32(table[synset, at])
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _add(sums: np.ndarray, row: int, table: np.ndarray, synset: int, weight: np.float32) -> None:
    for at in range(table.shape[1]):
        sums[row, at] += weight * np.float32(table[synset, at])


@njit(cache=True, nogil=True)
def _likeness(
    doc_offsets: np.ndarray, offsets: np.ndarray, table: np.ndarray, synsets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    likeness = np.zeros(len(synsets), np.float32)
    sums = np.empty((2, table.shape[1]), np.float32)  # of the document, and of it less one word
    whole, others = len(sums) - 2, len(sums) - 1
    for doc in range(len(doc_offsets) - 1):
        for at in range(table.shape[1]):
            sums[whole, at] = 0
        for candidate in range(offsets[doc_offsets[doc]], offsets[doc_offsets[doc + 1]]):
            _add(sums, whole, table, synsets[candidate], weights[candidate])
        length = 0.0
        for at in range(table.shape[1]):
            length += sums[whole, at] ** 2
        for word in range(doc_offsets[doc], doc_offsets[doc + 1]):
            if offsets[word + 1] - offsets[word] > 1:
                for at in range(table.shape[1]):
                    sums[others, at] = sums[whole, at]
                for candidate in range(offsets[word], offsets[word + 1]):
                    _add(sums, others, table, synsets[candidate], -weights[candidate])
                for candidate in range(offsets[word], offsets[word + 1]):
                    likeness[candidate] = _dot(sums, others, table, synsets[candidate]) / (np.sqrt(length) + 1)
    return likeness


@njit(cache=True, nogil=True, fastmath=True)
def _length(outputs: np.ndarray, row: int, dimensions: int) -> np.float32:
    total = np.float32(1e-20)
    for at in range(dimensions):
        total += outputs[row, at] * outputs[row, at]
    return np.sqrt(total)


@njit(cache=True, nogil=True)
def score_outputs(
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
    """Fills the last four arrays for some words, from a row of outputs each. `judging` says what they all hold."""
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
