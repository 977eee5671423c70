"""Relatedness as the product of two sense vectors."""

from typing import NamedTuple

import numpy as np
from numba import njit


class VectorRelatedness:
    """`weight` times the dot product of vectors[rows[a]] and vectors[rows[b]].

    `vectors` is [rows, dimensions], and `rows` and `senses` are [candidates]. `senses` tells apart the senses that
    share a row.
    """

    def __init__(
        self, vectors: np.ndarray, rows: np.ndarray, weight: float = 1.0, senses: np.ndarray | None = None
    ) -> None:
        self.vectors = np.ascontiguousarray(vectors, np.float32)
        self.rows = np.ascontiguousarray(rows, np.int64)
        self.weight = float(weight)
        self.senses = self.rows if senses is None else senses

    def score_pairs(self, first: int, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        pairs = np.empty((stops - starts).sum(), np.float32)
        _multiply(read_only(self.vectors), read_only(self.rows), first, starts, stops, pairs)
        pairs *= self.weight
        return pairs


class QuantizedRelatedness(NamedTuple):
    """The dot product of vectors held as int8 with a scale per row, in a quarter of the memory."""

    vectors: np.ndarray  # int8[rows, dimensions]
    scales: np.ndarray  # float32[rows]
    rows: np.ndarray  # [candidates]
    senses: np.ndarray  # [candidates]

    def score_pairs(self, first: int, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        used, rows = np.unique(self.rows[first : stops.max(initial=first)], return_inverse=True)
        block = VectorRelatedness(self.vectors[used] * self.scales[used, None], rows)
        return block.score_pairs(0, starts - first, stops - first)


def read_only(array: np.ndarray) -> np.ndarray:
    """Arrays from a mapped file or Ray's object store are read-only, and Numba would compile again for those."""
    view = array.view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True, fastmath=True)
def _multiply(
    vectors: np.ndarray, rows: np.ndarray, first: int, starts: np.ndarray, stops: np.ndarray, pairs: np.ndarray
) -> None:
    pair = 0
    for i in range(len(starts)):
        left = rows[first + i]
        for b in range(starts[i], stops[i]):
            right = rows[b]
            product = np.float32(0)
            for d in range(vectors.shape[1]):
                product += vectors[left, d] * vectors[right, d]
            pairs[pair] = product
            pair += 1
