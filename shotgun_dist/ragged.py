"""Lists of lists as two flat arrays, the shape in which all data moves here."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa


def offsets_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where each row starts, followed by the total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def owners(offsets: np.ndarray) -> np.ndarray:
    """The row that each value belongs to."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def ranges(starts: np.ndarray, stops: np.ndarray) -> "Ragged":
    """Row i counts from starts[i] up to stops[i]."""
    lengths = stops - starts
    offsets = offsets_of(lengths)
    return Ragged(offsets, (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1]))


class Ragged(NamedTuple):
    """Row i is values[offsets[i]:offsets[i + 1]]."""

    offsets: np.ndarray
    values: np.ndarray

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Self:
        return cls(offsets_of([len(row) for row in rows]), np.fromiter(chain.from_iterable(rows), np.int32))

    @classmethod
    def from_arrow(cls, lists: pa.ListArray) -> Self:
        return cls(lists.offsets.to_numpy(), lists.values.to_numpy())

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def row(self, index: int) -> np.ndarray:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, rows: np.ndarray) -> "Ragged":
        offsets, positions = ranges(self.offsets[rows], self.offsets[rows + 1])
        return Ragged(offsets, self.values[positions])

    def where(self, kept: np.ndarray) -> "Ragged":
        """The same rows, with only the kept values."""
        return Ragged(offsets_of(kept)[self.offsets], self.values[kept])
