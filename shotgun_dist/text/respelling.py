"""Gives some informal spellings the key of the word that they stand for. Their text and offsets stay as written."""

import numpy as np
from numba import njit

from shotgun_dist.text import characters as ch
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.words import Tokens

_NEGATED = "ai are ca could did does do had has have is must need should was were wo would".split()
_STEM_OF = {ch.key_of(f"{stem}n"): ch.key_of(stem) for stem in _NEGATED}
_STEMS_WITH_N = np.array(sorted(_STEM_OF), np.uint64)
_STEMS = np.array([_STEM_OF[key] for key in sorted(_STEM_OF)], np.uint64)
_T, _NOT = np.uint64(ch.key_of("t")), np.uint64(ch.key_of("n't"))
_LONGEST_DEBRIS = 3  # tokens that stand where an apostrophe was
_LOWER_CASE = 32  # the bit that makes an ASCII letter so
_G, _I, _N = map(ord, "gin")
_BASE = np.uint64(ch.BASE)


def respell(tokens: Tokens, forms: Forms) -> tuple[np.ndarray, np.ndarray]:
    """Each token's key and its form."""
    key = tokens.key.copy()
    _mend_negations(key, tokens.shape, tokens.sentence_offsets)
    form = forms.find(key)
    unknown = np.flatnonzero((form == 0) & (tokens.shape <= ch.HEADLINE))
    which, guesses = _guess_spellings(unknown, tokens.doc_offsets, key, tokens.shape, *tokens.letters)
    if len(which):
        found = forms.find(guesses)
        known = np.flatnonzero(forms.offsets[found + 1] > forms.offsets[found])
        key[which[known]], form[which[known]] = guesses[known], found[known]  # A token's last guess is its best.
    return key, form


@njit(cache=True, nogil=True)
def _mend_negations(key: np.ndarray, shape: np.ndarray, sentence_offsets: np.ndarray) -> None:
    """`won t`, `won"t` and `won #39;t` read as `wo n't`."""
    for sentence in range(len(sentence_offsets) - 1):
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for at in range(first + 1, stop):
            if key[at] != _T or shape[at] == ch.TITLE or (at + 1 < stop and shape[at + 1] == ch.JOINER):
                continue
            before = at - 1
            while before > max(first, at - 1 - _LONGEST_DEBRIS) and shape[before] > ch.HEADLINE:
                before -= 1
            for row in range(len(_STEMS)):
                if key[before] == _STEMS_WITH_N[row]:
                    key[before], key[at] = _STEMS[row], _NOT


@njit(cache=True, nogil=True)
def _guess_spellings(
    unknown: np.ndarray,
    doc_offsets: np.ndarray,
    key: np.ndarray,
    shape: np.ndarray,
    points: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Tokens, and keys that they may stand for: `walkin` for `walking`, and `goood` for `god` or, better, `good`."""
    which, guesses = np.empty(2 * len(unknown), np.int64), np.empty(2 * len(unknown), np.uint64)
    count = doc = 0
    for token in unknown:
        while doc_offsets[doc + 1] <= token:
            doc += 1
        first, stop = start[token], end[token]
        once, twice, at = np.uint64(0), np.uint64(0), first
        while at < stop:
            letter, run = points[at] | _LOWER_CASE, 1
            while at + run < stop and points[at + run] | _LOWER_CASE == letter:
                run += 1
            once, twice = once * _BASE + np.uint64(letter), twice * _BASE + np.uint64(letter)
            if run > 1:
                twice = twice * _BASE + np.uint64(letter)
            if run == 2:
                once = once * _BASE + np.uint64(letter)
            at += run
        if once != twice and stop - first > 3:  # WWW is not stretched.
            which[count], guesses[count], which[count + 1], guesses[count + 1] = token, once, token, twice
            count += 2
        elif stop - first > 3 and points[stop - 2] | _LOWER_CASE == _I and points[stop - 1] | _LOWER_CASE == _N:
            ends_document = token + 1 == doc_offsets[doc + 1]
            clipped = not ends_document and (points[stop] == ord("'") or points[stop] == ord("’"))
            if shape[token] != ch.TITLE or clipped:  # Carlin is a name.
                which[count], guesses[count] = token, key[token] * _BASE + np.uint64(_G)
                count += 1
    return which[:count], guesses[:count]
