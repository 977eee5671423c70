"""Cuts documents into the passages that an encoder reads. The cuts depend on the document alone."""

from typing import NamedTuple

import numpy as np
from numba import njit

from shotgun_dist.ragged import Ragged, offsets_of, ranges
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.text.words import Tokens

PASSAGE_TOKENS = 56  # Whole sentences share a passage up to this length; longer passages gain nothing.
_LONGEST_SENTENCE = 80  # A longer one is cut into equal parts.


class Passages(NamedTuple):
    pieces: Ragged  # with the opening and closing piece
    word_offsets: np.ndarray  # each passage's first word, then the total
    spans: np.ndarray  # two rows: each word's first and last piece within its passage

    def take(self, rows: np.ndarray) -> tuple[Ragged, np.ndarray, np.ndarray]:
        """The pieces of some passages, their words, and those words' spans among all these pieces."""
        pieces = self.pieces.take(rows)
        words = ranges(self.word_offsets[rows], self.word_offsets[rows + 1])
        return pieces, words.values, self.spans[:, words.values] + np.repeat(pieces.offsets[:-1], words.lengths)


def cut_passages(
    tokens: Tokens, first: np.ndarray, stop: np.ndarray, pieces: Pieces, length: int = PASSAGE_TOKENS
) -> Passages:
    """The passages that hold the given words, of which there is at least one."""
    cuts = _cuts(tokens.doc_offsets, tokens.sentence_offsets, length)
    passage = np.searchsorted(cuts, first, side="right") - 1
    used, counts = np.unique(passage, return_counts=True)
    low = cuts[used[0]]
    offsets, ids = pieces.split(tokens, low, cuts[used[-1] + 1])
    bounds = ranges(offsets[cuts[used] - low] - 1, offsets[cuts[used + 1] - low] + 1)
    framed = ids.take(bounds.values, mode="clip")
    framed[bounds.offsets[:-1]], framed[bounds.offsets[1:] - 1] = pieces.opening, pieces.closing
    spans = np.stack([offsets[first - low] + 1, offsets[np.minimum(stop, cuts[passage + 1]) - low]])
    return Passages(Ragged(bounds.offsets, framed), offsets_of(counts), spans - offsets[cuts[passage] - low])


@njit(cache=True, nogil=True)
def _cuts(doc_offsets: np.ndarray, sentence_offsets: np.ndarray, length: int) -> np.ndarray:
    cuts = np.empty(len(sentence_offsets) + sentence_offsets[-1] // _LONGEST_SENTENCE + 1, np.int64)
    count = doc = 0
    for sentence in range(len(sentence_offsets) - 1):
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        while doc_offsets[doc] < first:
            doc += 1
        if doc_offsets[doc] == first or stop - cuts[count - 1] > length:
            parts = -((first - stop) // _LONGEST_SENTENCE)
            for part in range(parts):
                cuts[count] = first + (stop - first) * part // parts
                count += 1
    cuts[count] = sentence_offsets[-1]
    return cuts[: count + 1]
