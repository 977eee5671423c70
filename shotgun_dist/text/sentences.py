"""Finds where sentences end, and which of them are headlines."""

import numpy as np
from numba import njit

from shotgun_dist.text import characters as ch

# Capitalised, these begin a sentence even after an abbreviation or a mere line break.
_OPENERS = ch.sorted_keys(
    "the a an this that these those it he she we they you there but however in on at if when while as for "
    "his her its our their what why how after"
)
_SHORT_LINE = 45  # code points; wrapped prose has longer lines


def split_sentences(
    points: np.ndarray,
    kinds: np.ndarray,
    doc_offsets: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    key: np.ndarray,
    shape: np.ndarray,
) -> np.ndarray:
    """Each sentence's first token, then the total."""
    opener = _OPENERS[np.searchsorted(_OPENERS[:-1], key)] == key
    begins = np.zeros(len(start) + 1, np.bool_)
    begins[doc_offsets] = True
    _mark_beginnings(points, kinds, start, end, shape, opener, begins)
    return np.flatnonzero(begins)


@njit(cache=True, nogil=True)
def _mark_beginnings(
    points: np.ndarray,
    kinds: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    shape: np.ndarray,
    opener: np.ndarray,
    begins: np.ndarray,
) -> None:
    line_start = 0
    line_in_capitals = True
    closer = ch.SPACE  # PERIOD or STOP, while nothing but closing quotes and brackets has followed it
    for token in range(len(start)):
        kind, this = kinds[start[token]], shape[token]
        breaks = 0
        if not begins[token]:
            for at in range(end[token - 1], start[token]):
                breaks += kinds[at] == ch.NEWLINE and not (points[at] == 10 and points[at - 1] == 13)
            spaced = start[token] > end[token - 1]
            clearly_new = this == ch.TITLE and opener[token]
            if breaks > 1:
                begins[token] = True
            elif closer != ch.SPACE:
                quoted = shape[token - 1] == ch.PUNCTUATION and kinds[end[token - 1] - 1] != closer
                trails_off = end[token - 1] - start[token - 1] > 1 and closer == ch.PERIOD
                carries_on = kind == ch.PERIOD or kind == ch.STOP or (this == ch.LOWER and (quoted or trails_off))
                begins[token] = (spaced or this == ch.TITLE or this == ch.FOREIGN) and not carries_on
            elif kinds[end[token - 1] - 1] == ch.PERIOD:
                begins[token] = clearly_new
            if breaks == 1 and this != ch.LOWER and shape[token - 1] != ch.JOINER:
                short = end[token - 1] - line_start < _SHORT_LINE
                begins[token] |= clearly_new or short or line_in_capitals
        if breaks or (begins[token] and closer == ch.SPACE):
            line_start, line_in_capitals = start[token], True
        line_in_capitals &= this != ch.LOWER
        if this == ch.PUNCTUATION and (kind == ch.PERIOD or kind == ch.STOP):
            closer = kind
        elif begins[token] or this != ch.PUNCTUATION or not (kind == ch.CLOSER or kind == ch.APOSTROPHE):
            closer = ch.SPACE
        if token + 1 < len(start) and begins[token + 1]:
            closer = ch.SPACE  # Nothing carries over into the next document.


@njit(cache=True, nogil=True)
def mark_headlines(sentence_offsets: np.ndarray, start: np.ndarray, end: np.ndarray, shape: np.ndarray) -> None:
    """Give the shape HEADLINE to the words of sentences in capitals or in title case."""
    for sentence in range(len(sentence_offsets) - 1):
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        upper = title = short_lower = long_lower = 0
        for token in range(first, stop):
            upper += shape[token] == ch.UPPER
            title += shape[token] == ch.TITLE
            if shape[token] == ch.LOWER:
                long_lower += end[token] - start[token] > 4
                short_lower += 1
        in_capitals = upper >= 2 and upper > 3 * (title + short_lower)
        in_title_case = title >= 3 and title + upper > 2 * short_lower and long_lower == 0
        if in_capitals or (in_title_case and (shape[stop - 1] != ch.PUNCTUATION or short_lower == 0)):
            for token in range(first, stop):
                if shape[token] == ch.TITLE or (in_capitals and shape[token] == ch.UPPER):
                    shape[token] = ch.HEADLINE
