"""A greedy part-of-speech tagger: a softmax over sums of hashed feature weights."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit

from shotgun_dist.text import characters as ch
from shotgun_dist.text.tags import POS_OF_COLUMN, TAG, TAGS
from shotgun_dist.text.words import Tokens

BITS = 18
FEATURES = 24
UNIT = 1 / 24  # what one step of a stored int8 weight is worth

_TAGS, _CONTENT_TAGS = len(TAGS), len(POS_OF_COLUMN)
_VBP, _VBD, _MD, _CC, _COMMA = (TAG[name] for name in ("VBP", "VBD", "MD", "CC", ","))
_MIX = -0x61C8864680B583EB
_NEGLIGIBLE = -7 / UNIT


class Clues(NamedTuple):
    """What the tagger sees of each token."""

    word: np.ndarray
    suffix: np.ndarray  # the last three letters, a byte each
    shape: np.ndarray
    profile: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, profile: np.ndarray) -> Self:
        word = np.where(tokens.shape == ch.NUMBER, 1, tokens.key.view(np.int64))
        suffix = _suffixes(*tokens.letters)
        return cls(word, suffix, tokens.shape, profile.astype(np.int64) * 16 + tokens.shape)


@njit(cache=True, nogil=True)
def _suffixes(chars: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    suffix = np.zeros(len(start), np.int64)
    for token in range(len(start)):
        for at in range(max(start[token], end[token] - 3), end[token]):
            suffix[token] = suffix[token] << 8 | (chars[at] | 32) & 255
    return suffix


@njit(cache=True, nogil=True)
def _row(feature: int, one: Any, two: Any, three: Any) -> int:
    mixed = ((((feature * _MIX) ^ one) * _MIX + two) * _MIX + three) * _MIX
    return ((mixed ^ (mixed >> 29)) * _MIX >> (64 - BITS)) & (2**BITS - 1)


@njit(cache=True, nogil=True, forceinline=True)
def find_features(clues: Clues, tags: np.ndarray, at: int, first: int, stop: int, rows: np.ndarray) -> None:
    """The rows of weights for a token, given the tags before it in its sentence."""
    word, suffix, shape, profile = clues.word[at], clues.suffix[at], np.int64(clues.shape[at]), clues.profile[at]
    word_1 = word_2 = word1 = word2 = tag_1 = tag_2 = shape_1 = shape1 = profile1 = profile2 = suffix1 = zero = at - at
    if at > first:
        word_1, tag_1, shape_1 = clues.word[at - 1], tags[at - 1] + 1, clues.shape[at - 1] + 1
    if at > first + 1:
        word_2, tag_2 = clues.word[at - 2], tags[at - 2] + 1
    if at + 1 < stop:
        word1, shape1 = clues.word[at + 1], clues.shape[at + 1] + 1
        profile1, suffix1 = clues.profile[at + 1] + 1, clues.suffix[at + 1]
    if at + 2 < stop:
        word2, profile2 = clues.word[at + 2], clues.profile[at + 2] + 1
    clause = zero  # The nearest finite verb, conjunction or comma says whether a verb is still to come.
    for before in range(max(first, at - 8), at):
        if _VBP <= tags[before] <= _VBD or _MD <= tags[before] <= _CC or tags[before] == _COMMA:
            clause = tags[before] + 1
    features = (
        (word, zero, zero),
        (word, shape, np.int64(at == first)),
        (profile, np.int64(at == first), zero),
        (suffix, shape, zero),
        (suffix & 0xFFFF, zero, zero),
        (shape_1, shape, shape1),
        (word_1, zero, zero),
        (word_2, zero, zero),
        (word1, zero, zero),
        (word2, zero, zero),
        (suffix1, zero, zero),
        (profile1, zero, zero),
        (profile2, zero, zero),
        (tag_1, tag_2, zero),
        (word, tag_1, zero),
        (word, word_1, zero),
        (word, word1, zero),
        (word, profile1, zero),
        (profile, tag_1, zero),
        (profile, word_1, zero),
        (profile, word1, zero),
        (profile, profile1, zero),
        (profile, clause, tag_1),
        (profile1, tag_1, clause),
    )
    for feature in range(FEATURES):
        one, two, three = features[feature]
        rows[feature] = _row(feature + 1, one, two, three)


@njit(cache=True, nogil=True)
def _sum_rows(weights: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
    """Looping to a length that is no constant makes LLVM use vector instructions, where it would else unroll."""
    for column in range(len(scores)):
        scores[column] = 0
    for row in rows:
        for column in range(len(scores)):
            scores[column] += weights[row, column]


@njit(cache=True, nogil=True)
def tag(clues: Clues, sentence_offsets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each token's best tag, and the chance of each content tag."""
    tags = np.empty(len(clues.word), np.int8)
    chances = np.zeros((len(clues.word), _CONTENT_TAGS), np.float32)
    rows, scores = np.empty(FEATURES, np.int64), np.empty(_TAGS, np.int16)
    for sentence in range(len(sentence_offsets) - 1):
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for at in range(first, stop):
            find_features(clues, tags, at, first, stop, rows)
            _sum_rows(weights, rows, scores)
            best, total = 0, 0.0
            for column in range(_TAGS):
                if scores[column] > scores[best]:
                    best = column
            for column in range(_TAGS):
                if scores[column] - scores[best] > _NEGLIGIBLE:
                    odds = np.exp((scores[column] - scores[best]) * UNIT)
                    total += odds
                    if column < _CONTENT_TAGS:
                        chances[at, column] = odds
            for column in range(_CONTENT_TAGS):
                chances[at, column] /= total
            tags[at] = best
    return tags, chances
