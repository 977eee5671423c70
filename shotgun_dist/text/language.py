"""Tells documents that are plainly not English."""

import numpy as np
from numba import njit

from shotgun_dist.ragged import offsets_of
from shotgun_dist.text import characters as ch
from shotgun_dist.text.forms import ALIEN, BE, FUNCTION, HAVE, NOT, Forms
from shotgun_dist.text.words import Tokens

_PLAINLY = 8  # votes; an unknown word costs 2
_LONGEST_CITATION = 60  # tokens
_OPENING, _CLOSING = (tuple(np.uint64(ch.key_of(mark)) for mark in marks) for marks in ("([", ")]"))
_ET, _AL = (np.uint64(ch.key_of(word)) for word in ("et", "al"))


def is_english(votes: np.ndarray) -> np.ndarray:
    """Per document: whether what speaks against English fails to outweigh, clearly, what speaks for it."""
    return votes > -_PLAINLY


def count_votes(tokens: Tokens, forms: Forms, form: np.ndarray) -> np.ndarray:
    """Per document: what speaks for English, less what speaks against it. `form` is each token's.

    Short words say little, since most are words of several languages, and so do capitalised ones, which may be names.
    """
    known, flags = forms.offsets[form + 1] > forms.offsets[form], forms.flags[form]
    length, shape = tokens.letters.end - tokens.letters.start, tokens.shape
    common = (shape == ch.LOWER) | (shape == ch.HEADLINE)
    grammar = (flags & (FUNCTION | BE | HAVE | NOT) != 0) & (shape <= ch.HEADLINE)
    votes = np.select(
        [shape == ch.FOREIGN, common & (flags & ALIEN != 0), grammar, common & known, common & (length > 4)],
        [-1 - length // 4, -3, np.where(length > 2, 6, 1), 2 * (length > 3), np.where(shape == ch.LOWER, -2, -1)],
    )
    _excuse_citations(votes, tokens.key, shape, tokens.doc_offsets)
    return np.diff(offsets_of(votes)[tokens.doc_offsets])


@njit(cache=True, nogil=True)
def _excuse_citations(votes: np.ndarray, key: np.ndarray, shape: np.ndarray, doc_offsets: np.ndarray) -> None:
    """`et al.`, and brackets that hold a number, say nothing against English."""
    for doc in range(len(doc_offsets) - 1):
        opened = number = -_LONGEST_CITATION
        for at in range(doc_offsets[doc], doc_offsets[doc + 1]):
            if key[at] == _AL and at > doc_offsets[doc] and key[at - 1] == _ET:
                votes[at - 1] = votes[at] = 0
            elif shape[at] == ch.NUMBER:
                number = at
            elif key[at] in _OPENING:
                opened = at
            elif key[at] in _CLOSING and at - _LONGEST_CITATION < opened < number:
                for inside in range(opened, at):
                    votes[inside] = max(votes[inside], 0)
