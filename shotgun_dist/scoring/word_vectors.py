"""Vectors for the words of WordNet's glosses: the packaged ones, or a user's."""

import hashlib
import threading
from collections.abc import Callable
from os import PathLike, fspath

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.scoring.pieces import packaged_pieces
from shotgun_dist.scoring.vector_files import read_vectors
from shotgun_dist.stored import PACKAGED, digest_of

SAMPLE_WORDS = 2000  # enough to estimate a mean or the principal axes
_STEP = 8192


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length 1, in place. A zero row stays zero."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-30)[:, None]
    return vectors


def evenly(items: np.ndarray, count: int = SAMPLE_WORDS) -> np.ndarray:
    return items[:: max(1, len(items) // count)]


class LazyTable:
    """A vector per id, computed when first asked for. Memory is touched only as rows fill."""

    def __init__(self, ids: int, width: int, compute: Callable[[np.ndarray], np.ndarray]) -> None:
        self.vectors = np.zeros((ids, width), np.float32)  # in the order that they were asked for
        self._rows = np.full(ids, -1)  # per id; -1 until it is computed
        self._filled = 0
        self._compute = compute
        self._lock = threading.Lock()

    def rows(self, ids: np.ndarray) -> np.ndarray:
        """Where in `vectors` each id is."""
        with self._lock:
            rows = self._rows[ids]
            if rows.min(initial=0) >= 0:
                return rows
            missing = np.unique(ids[rows < 0])
            for at in range(0, len(missing), _STEP):
                new = missing[at : at + _STEP]
                rows = np.arange(self._filled, self._filled + len(new))
                self.vectors[rows] = self._compute(new)
                self._rows[new] = rows
                self._filled += len(new)
            return self._rows[ids]

    def take(self, ids: np.ndarray) -> np.ndarray:
        return self.vectors[self.rows(ids)]


class GlossVectors:
    """`table` holds a vector for each gloss word that is `known`."""

    def __init__(self, lexicon: Lexicon, source: str | PathLike[str] | None) -> None:
        self._packaged = source is None
        words = lexicon.gloss_words
        self.known = np.ones(len(words), bool)
        if source is None:
            centre = packaged_centre(lexicon)
            embed = packaged_pieces().embed
            self.table = LazyTable(len(words), len(centre), lambda ids: unit(embed(words.take(ids).tolist()) - centre))
            return
        spellings = words.tolist()
        found = read_vectors(fspath(source), set(spellings))
        self.known[:] = [word in found for word in spellings]
        width = len(next(iter(found.values())))
        self.table = LazyTable(len(words), width, lambda ids: np.stack([found.pop(spellings[i]) for i in ids]))
        self.table.rows(np.flatnonzero(self.known))

    def describe(self) -> dict[str, str]:
        """Names the vectors' content. The packaged ones are part of the packaged model."""
        if self._packaged:
            return {"vectors": "packaged", "model": digest_of([PACKAGED / "context" / "pieces.arrow"])}
        digest = hashlib.sha256(self.known.data)
        digest.update(self.table.vectors[: np.count_nonzero(self.known)].data)
        return {"vectors": digest.hexdigest()}


def packaged_centre(lexicon: Lexicon) -> np.ndarray:
    """The encoder's input vectors share a large component, which would make all words look alike."""
    words = lexicon.gloss_words
    return packaged_pieces().embed(words.take(evenly(np.arange(len(words)))).tolist()).mean(axis=0)
