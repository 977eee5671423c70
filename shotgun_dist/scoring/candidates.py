"""The senses that each word may have, with the evidence for each."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shotgun_dist.ragged import offsets_of


class Candidates(NamedTuple):
    """Word i may have senses[offsets[i]:offsets[i + 1]], never none. Ties go to the earlier sense."""

    offsets: np.ndarray
    senses: np.ndarray
    evidence: np.ndarray  # float32; more is better
    probability: np.ndarray | None = None  # calibrated, from methods that can tell
    unpruned: "Candidates | None" = None  # all that were weighed, if the hopeless ones have been dropped

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, np.float32))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the evidence for consecutive runs of words."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.senses for part in parts]),
            np.concatenate([part.evidence for part in parts]),
        )

    def best(self) -> np.ndarray:
        """Each word's candidate with the most evidence."""
        tops = np.repeat(np.maximum.reduceat(self.evidence, self.offsets[:-1]), np.diff(self.offsets))
        winners = np.flatnonzero(self.evidence == tops)
        return winners[np.searchsorted(winners, self.offsets[:-1])]
