"""Cuts documents into the passages that an encoder reads. The cuts depend on the document alone."""

from typing import NamedTuple

import numpy as np
from numba import njit

from shotgun_dist.ragged import Ragged, offsets_of, ranges
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.text import characters as ch
from shotgun_dist.text.words import Tokens

PASSAGE_TOKENS = 56  # Whole sentences share a passage up to this length; longer passages gain nothing.
_LONGEST_SENTENCE = 80  # A longer one is cut into equal parts.
_SHAPES = ch.PUNCTUATION + 1
CASES = 2 * _SHAPES + 1  # a token's shape, apart for one that opens a sentence; last, that of a passage's frame


class Passages(NamedTuple):
    pieces: Ragged  # with the opening and closing piece
    cases: np.ndarray  # beside pieces.values
    word_offsets: np.ndarray  # each passage's first word, then the total
    spans: np.ndarray  # two rows: each word's first and last piece within its passage

    def take(self, rows: np.ndarray) -> tuple[Ragged, np.ndarray, np.ndarray]:
        """The pieces of some passages, their words, and those words' spans among all these pieces."""
        pieces = self.pieces.take(rows)
        words = ranges(self.word_offsets[rows], self.word_offsets[rows + 1])
        return pieces, words.values, self.spans[:, words.values] + np.repeat(pieces.offsets[:-1], words.lengths)

    def grid(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """As `take`, for passages of one length: their pieces and cases, with a row each, then words and spans."""
        return _gather(*self.pieces, self.cases, self.word_offsets, self.spans, rows)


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
    tokens_used = slice(low, cuts[used[-1] + 1])
    of_token = tokens.shape[tokens_used] + np.uint8(_SHAPES) * tokens.opens_sentence[tokens_used]
    cases = np.repeat(of_token, np.diff(offsets)).take(bounds.values, mode="clip")
    cases[bounds.offsets[:-1]] = cases[bounds.offsets[1:] - 1] = CASES - 1
    spans = np.stack([offsets[first - low] + 1, offsets[np.minimum(stop, cuts[passage + 1]) - low]])
    return Passages(Ragged(bounds.offsets, framed), cases, offsets_of(counts), spans - offsets[cuts[passage] - low])


@njit(cache=True, nogil=True)
def _gather(
    offsets: np.ndarray,
    pieces: np.ndarray,
    cases: np.ndarray,
    word_offsets: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    length, count = offsets[rows[0] + 1] - offsets[rows[0]], 0
    for row in rows:
        count += word_offsets[row + 1] - word_offsets[row]
    own_pieces, own_cases = np.empty((len(rows), length), np.int64), np.empty((len(rows), length), np.int64)
    words, own_spans, count = np.empty(count, np.int64), np.empty((2, count), np.int64), 0
    for at, row in enumerate(rows):
        for place in range(length):
            own_pieces[at, place], own_cases[at, place] = pieces[offsets[row] + place], cases[offsets[row] + place]
        for word in range(word_offsets[row], word_offsets[row + 1]):
            words[count] = word
            own_spans[0, count], own_spans[1, count] = spans[0, word] + at * length, spans[1, word] + at * length
            count += 1
    return own_pieces, own_cases, words, own_spans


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
