"""Picks, among overlapping proposals, words that do not overlap."""

import numpy as np
from numba import njit

from shotgun_dist.text.words import SINGLE, Words

_LIKELY = 0.5


def pick_words(proposals: Words, chance: np.ndarray) -> np.ndarray:
    """The rows of the proposals that are words, in order.

    A multiword's chance is that its tokens are that word. A single token's is that it has a sense, given that it is
    in no multiword. So likely multiwords go first, the longer before the shorter, and single tokens take what is left.
    """
    likely = chance > _LIKELY
    joined = np.flatnonzero(likely & (proposals.kind != SINGLE))
    worth = chance[joined] * np.maximum(proposals.stop[joined] - proposals.first[joined], 2)
    order = np.concatenate(
        [joined[np.argsort(-worth, kind="stable")], np.flatnonzero(likely & (proposals.kind == SINGLE))]
    )
    return np.flatnonzero(_claim(order, proposals.first, proposals.stop, proposals.last, len(proposals.tokens)))


def unclaimed_chance(proposals: Words, chance: np.ndarray, picked: np.ndarray) -> np.ndarray:
    """For each picked word: the chance that it is one, and that no multiword which was passed over takes its token."""
    passed_over = proposals.kind != SINGLE
    passed_over[picked] = False
    rival = np.zeros(len(proposals.tokens), np.float32)
    for tokens in (proposals.first, proposals.last):
        np.maximum.at(rival, tokens[passed_over], np.minimum(chance[passed_over], _LIKELY))
    return chance[picked] * np.where(proposals.kind[picked] == SINGLE, 1 - rival[proposals.first[picked]], 1)


@njit(cache=True, nogil=True)
def _claim(order: np.ndarray, first: np.ndarray, stop: np.ndarray, last: np.ndarray, tokens: int) -> np.ndarray:
    """Each proposal in turn takes its tokens, if they are all free."""
    taken, picked = np.zeros(tokens, np.bool_), np.zeros(len(first), np.bool_)
    for row in order:
        free = not taken[last[row]]
        for token in range(first[row], stop[row]):
            free &= not taken[token]
        if free:
            picked[row] = taken[last[row]] = True
            for token in range(first[row], stop[row]):
                taken[token] = True
    return picked
