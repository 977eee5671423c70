"""Phase 2: join configurations that agree where they overlap (Algorithm 1, steps 23 to 39), in linear time.

Each start has a list. For each least overlap from 5 down, each start from the left, and each A in its list (those
added meanwhile too), every B that starts inside A and agrees with it leaves its own list, and A extended by B joins
A's. Taken literally that is quadratic, as chains grow to the length of the document. Two facts make it linear:

- Whatever agrees with A on a longer overlap has been taken already, by a prefix of A or in an earlier round. So
  only A's last window and B's first need comparing.
- A chain is therefore a path in a forest of the windows' configurations, and is known by its last node. Chains with
  one root agree with A or not together, so a join makes B's root a child of A.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from shotgun_dist.ragged import offsets_of
from shotgun_dist.shotgun.problem import Kept, Search

LONGEST_LEAST_OVERLAP = 5  # Algorithm 1, step 23
NONE = -1


class Chains(NamedTuple):
    """For each kept configuration, the chain that ends with it. Every array is [configurations]."""

    window: np.ndarray  # the first word of the configuration itself
    parent: np.ndarray  # the configuration before it, or NONE
    root: np.ndarray  # the chain's first configuration
    scores: np.ndarray  # Each configuration adds its score, in proportion to the words that it adds.


def assemble(kept: Kept, stops: np.ndarray, search: Search) -> Chains:
    """`stops` tells where the window from each word ends."""
    offsets = offsets_of(kept.counts)
    nodes = np.arange(len(kept.scores), dtype=np.int32)
    window = np.repeat(np.arange(len(kept.counts), dtype=np.int32), kept.counts)
    chains = Chains(window, np.full_like(nodes, NONE), nodes, kept.scores.copy())
    if search.assembly:
        # Each start's list is linked through `following`, from a head that comes after all the nodes.
        listed = kept.counts > 0
        following = np.concatenate([nodes + 1, np.where(listed, offsets[:-1], NONE)], dtype=np.int32)
        following[offsets[1:][listed] - 1] = NONE
        work = following, np.zeros(len(nodes), np.float32)
        first_least = min(LONGEST_LEAST_OVERLAP, search.window - 1)
        _assemble(offsets, stops, kept.picks, kept.scores, first_least, *chains, *work)
    return chains


@njit(cache=True, nogil=True)
def _assemble(
    offsets: np.ndarray,
    stops: np.ndarray,
    picks: np.ndarray,
    own_scores: np.ndarray,
    first_least: int,
    window: np.ndarray,
    parent: np.ndarray,
    root: np.ndarray,
    scores: np.ndarray,
    following: np.ndarray,
    bonus: np.ndarray,
) -> None:
    heads, n = picks.shape
    for least in range(first_least, 0, -1):
        longest = n - 1 if least == first_least else least
        for start in range(len(stops)):
            tail = heads + start
            while following[tail] != NONE:
                tail = following[tail]
            a = following[heads + start]
            while a != NONE:
                for overlap in range(longest, least - 1, -1):
                    there = window[a] + n - overlap
                    if there >= stops[window[a]]:  # a document shorter than a window
                        break
                    joined = False
                    for b in range(offsets[there], offsets[there + 1]):
                        if parent[b] != NONE:
                            continue
                        word = 0
                        while word < overlap and picks[a, n - overlap + word] == picks[b, word]:
                            word += 1
                        if word == overlap:
                            parent[b], joined = a, True
                            bonus[b] = scores[a] - own_scores[b] * overlap / n
                    if joined:
                        tail = _move(heads + there, tail, root[a], parent, root, scores, following, bonus)
                a = following[a]


@njit(cache=True, nogil=True)
def _move(
    head: int,
    tail: int,
    new_root: int,
    parent: np.ndarray,
    root: np.ndarray,
    scores: np.ndarray,
    following: np.ndarray,
    bonus: np.ndarray,
) -> int:
    """Move the chains whose root has just got a parent from one list to another's tail; return the new tail."""
    before = head
    while following[before] != NONE:
        b = following[before]
        if parent[root[b]] == NONE:
            before = b
            continue
        following[before], following[b], following[tail] = following[b], NONE, b
        scores[b] += bonus[root[b]]
        root[b], tail = new_root, b
    return tail
