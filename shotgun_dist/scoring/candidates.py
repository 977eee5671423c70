"""The senses that each word may have, with the evidence for each."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shotgun_dist.ragged import offsets_of, ranges


class Candidates(NamedTuple):
    """Word i may have senses[offsets[i]:offsets[i + 1]], never none. Ties go to the earlier sense."""

    offsets: np.ndarray
    senses: np.ndarray
    evidence: np.ndarray  # float32; more is better
    probability: np.ndarray | None = None  # calibrated, from methods that can tell
    unpruned: "Candidates | None" = None  # all that were weighed, if the hopeless ones have been dropped
    word_odds: np.ndarray | None = None  # per word: the log odds that it is one, from methods that can tell

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, np.float32))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the evidence for consecutive runs of words."""
        if len(parts) == 1:
            return parts[0]
        odds = [part.word_odds for part in parts if part.word_odds is not None]
        return cls(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.senses for part in parts]),
            np.concatenate([part.evidence for part in parts]),
            word_odds=np.concatenate(odds) if odds else None,
        )

    def take(self, words: np.ndarray) -> "Candidates":
        """Those of some words."""
        offsets, places = ranges(self.offsets[words], self.offsets[words + 1])
        return self._at(offsets, places)._replace(word_odds=None if self.word_odds is None else self.word_odds[words])

    def with_rows(self, words: np.ndarray, others: "Candidates") -> "Candidates":
        """With other candidates for some words."""
        order = np.arange(len(self.offsets) - 1)
        order[words] = len(order) + np.arange(len(words))
        return Candidates.concatenate([self, others]).take(order)

    def where(self, kept: np.ndarray) -> "Candidates":
        """The same words, with only the kept candidates."""
        return self._at(offsets_of(kept)[self.offsets], kept)

    def _at(self, offsets: np.ndarray, places: np.ndarray) -> "Candidates":
        probability = None if self.probability is None else self.probability[places]
        return Candidates(offsets, self.senses[places], self.evidence[places], probability, None, self.word_odds)

    def best(self) -> np.ndarray:
        """Each word's candidate with the most evidence."""
        tops = np.repeat(np.maximum.reduceat(self.evidence, self.offsets[:-1]), np.diff(self.offsets))
        winners = np.flatnonzero(self.evidence == tops)
        return winners[np.searchsorted(winners, self.offsets[:-1])]
