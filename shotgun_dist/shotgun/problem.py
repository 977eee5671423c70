"""What the three phases take and hand on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np


@dataclass(frozen=True)
class Search:
    """The parameters of Algorithm 1 in Butnaru and Ionescu (2019), and those that it leaves open."""

    window: int  # n
    configurations: int  # c
    votes: int  # k
    keep_rule: str  # "best" or "records"
    distance_weighted: bool = True
    assembly: bool = True
    one_sense_per_document: bool = False

    def distance_weights(self) -> np.ndarray:
        """The weight of a pair, by its distance d from 0: 0.1^((d - 1) / (n - 1)), Algorithm 1, step 19."""
        base = 0.1 if self.distance_weighted else 1.0
        return base ** ((np.arange(self.window) - 1) / (self.window - 1))


class Relatedness(Protocol):
    """How well candidates go together. Candidates are known by their index in the batch."""

    @property
    def senses(self) -> np.ndarray:
        """A number per candidate, the same wherever one sense recurs in a document."""

    def score_pairs(self, first: int, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Candidate first + i against each from starts[i] up to stops[i], row after row, as a new float32 array."""


class Problem(NamedTuple):
    """The words of a batch of documents. Word i has the candidates from offsets[i] up to offsets[i + 1]."""

    doc_offsets: np.ndarray  # [documents + 1]: each one's first word, then the total
    offsets: np.ndarray  # [words + 1]
    evidence: np.ndarray  # float32[candidates]
    relatedness: Relatedness

    def window_stops(self, words: np.ndarray, window: int) -> np.ndarray:
        """Where `window` words from each of these end, or their document if that comes first."""
        return np.minimum(words + window, self.doc_offsets[np.searchsorted(self.doc_offsets, words, "right")])


class Kept(NamedTuple):
    """The configurations kept in the windows that start at consecutive words, in the order that assembly takes."""

    counts: np.ndarray  # [words]: how many its window keeps; 0 where no window starts
    picks: np.ndarray  # uint8[configurations, window]: which of its candidates each word takes
    scores: np.ndarray  # float32[configurations]

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
