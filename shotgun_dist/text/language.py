"""Tells documents that are plainly not English."""

import numpy as np

from shotgun_dist.ragged import offsets_of
from shotgun_dist.text import characters as ch
from shotgun_dist.text.forms import ALIEN, BE, FUNCTION, HAVE
from shotgun_dist.text.words import Tokens

_PLAINLY = 8  # votes; an unknown word costs 2


def is_english(tokens: Tokens, known: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Per document: whether what speaks against English fails to outweigh, clearly, what speaks for it.

    Short words say little, since most are words of several languages, and so do capitalised ones, which may be names.
    """
    length, shape = tokens.end - tokens.start, tokens.shape
    common = (shape == ch.LOWER) | (shape == ch.HEADLINE)
    grammar = (flags & (FUNCTION | BE | HAVE) != 0) & (shape <= ch.HEADLINE)
    votes = np.select(
        [shape == ch.FOREIGN, common & (flags & ALIEN != 0), grammar, common & known, common & (length > 4)],
        [-1 - length // 4, -3, np.where(length > 2, 6, 1), 2 * (length > 3), np.where(shape == ch.LOWER, -2, -1)],
    )
    return np.diff(offsets_of(votes)[tokens.doc_offsets]) > -_PLAINLY
