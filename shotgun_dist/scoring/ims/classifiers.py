"""One layer of an IMS model: a linear classifier per word type, all in two tables."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged, owners, ranges
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.stored import load_columns, save_columns

UNSEEN = -1000.0  # the evidence for a sense that training never showed, less its rank


class Classifiers(NamedTuple):
    """Both tables are sorted by their first column."""

    features: np.ndarray  # int64[features]: the entry in the high half, a feature's hash in the low half
    offsets: np.ndarray  # [features + 1]: each feature's first weight, then the total
    ranks: np.ndarray  # uint8[weights]: which of that entry's senses it speaks for
    weights: np.ndarray  # float16[weights]
    senses: np.ndarray  # int64[senses]: those that training showed
    bias: np.ndarray  # float32[senses]
    vectors: np.ndarray  # float16[senses, dimensions]: the weights of the context vector

    @classmethod
    def load(cls, folder: Path, layer: int) -> Self:
        features, senses = map(load_columns, _files(folder, layer))
        ranks, weights = Ragged.from_arrow(features["ranks"]), Ragged.from_arrow(features["weights"])
        vectors = senses.get("vector", np.zeros((len(senses["sense"]), 0), np.float16))
        return cls(features["feature"], *ranks, weights.values, senses["sense"], senses["bias"], vectors)

    def save(self, folder: Path, layer: int) -> None:
        features_file, senses_file = _files(folder, layer)
        ranks, weights = (pa.ListArray.from_arrays(self.offsets, values) for values in (self.ranks, self.weights))
        save_columns(features_file, {"feature": self.features, "ranks": ranks, "weights": weights})
        vectors = {"vector": self.vectors} if self.vectors.shape[1] else {}
        save_columns(senses_file, {"sense": self.senses, "bias": self.bias, **vectors})

    def weigh(self, lexicon: Lexicon, choices: Ragged, features: Ragged, context: np.ndarray) -> Candidates:
        """The decision value of each sense of each word. A word type without a classifier gets its first sense.

        `choices` holds each word's senses, `features` its hashes, and `context` is [words, dimensions].
        """
        entries = lexicon.sense_entry[first_senses(choices)]
        offsets, senses = lexicon.senses_of(entries)
        evidence = UNSEEN - lexicon.sense_rank(senses)
        seen, rows = find_rows(self.senses, senses)
        evidence[seen] = self.bias[rows]
        evidence[seen] += np.einsum("ij,ij->i", self.vectors[rows].astype(np.float32), context[owners(offsets)[seen]])

        word = owners(features.offsets)
        known, rows = find_rows(self.features, entries.astype(np.int64)[word] << 32 | features.values)
        cells = ranges(self.offsets[rows], self.offsets[rows + 1])
        candidate = np.repeat(offsets[word[known]], cells.lengths) + self.ranks[cells.values]
        evidence += np.bincount(candidate, self.weights[cells.values], len(senses))
        # A name may have only some of its entry's senses.
        allowed = np.repeat(offsets[:-1], choices.lengths) + lexicon.sense_rank(choices.values)
        return Candidates(*choices, evidence[allowed].astype(np.float32))


def first_senses(choices: Ragged) -> np.ndarray:
    return choices.values[choices.offsets[:-1]]


def best_senses(candidates: Candidates) -> np.ndarray:
    """Each word's sense with the most evidence."""
    return candidates.senses[candidates.best()]


def _files(folder: Path, layer: int) -> tuple[Path, Path]:
    return folder / f"layer-{layer}-features.arrow", folder / f"layer-{layer}-senses.arrow"


def find_rows(table: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which keys the sorted table has, and in which rows."""
    rows = np.searchsorted(table, keys)
    found = np.flatnonzero(rows < len(table))
    found = found[table[rows[found]] == keys[found]]
    return found, rows[found]
