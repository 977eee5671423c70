"""Phase 3: the longest chains that cover a word vote on its sense (Algorithm 1, steps 40 to 44)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from shotgun_dist.ragged import offsets_of, owners
from shotgun_dist.shotgun.assembly import Chains, assemble
from shotgun_dist.shotgun.problem import Kept, Problem, Search


def choose(problem: Problem, search: Search, kept: Sequence[Kept]) -> np.ndarray:
    """Each word's chosen candidate, from the results of `search_windows` for all the parts in order."""
    whole = Kept.concatenate(kept)
    words = len(whole.counts)
    offsets = problem.offsets.astype(np.int64)
    stops = problem.window_stops(np.arange(words), search.window).astype(np.int64)
    chains = assemble(whole, stops, search)
    ranking = _rank(chains, stops, search)
    chosen = np.zeros(words, np.int64)
    cast, next_open = np.zeros(words, np.int64), np.arange(words + 1)  # per word: the votes so far, and see `_vote`
    tally, first_vote = np.zeros(offsets[-1]), np.zeros(offsets[-1], np.int64)  # per candidate
    work = cast, next_open, tally, first_vote
    _vote(offsets, stops, whole.picks, chains.window, chains.parent, chains.root, ranking, search.votes, chosen, *work)
    return _one_sense_per_document(problem, chosen) if search.one_sense_per_document and words else chosen


def _rank(chains: Chains, stops: np.ndarray, search: Search) -> np.ndarray:
    """Longest first, then by score. Ties go to the better end of a window's list, which for records is the last."""
    bits = (chains.scores + np.float32(0)).view(np.int32)  # Adding zero turns -0.0 into 0.0.
    keys = stops[chains.window]
    keys -= chains.window[chains.root]
    keys <<= 32
    keys += np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)  # integers in the order of the floats
    if search.keep_rule == "records":
        return np.argsort(keys, kind="stable")[::-1].copy()
    return np.argsort(-keys, kind="stable")


@njit(cache=True, nogil=True)
def _vote(
    offsets: np.ndarray,
    stops: np.ndarray,
    picks: np.ndarray,
    window: np.ndarray,
    parent: np.ndarray,
    root: np.ndarray,
    ranking: np.ndarray,
    votes: int,
    chosen: np.ndarray,
    cast: np.ndarray,
    next_open: np.ndarray,
    tally: np.ndarray,
    first_vote: np.ndarray,
) -> None:
    """Each chain votes with weight ln(length) on those of its words that have had fewer than `votes` votes.

    `next_open` leads past the words that have had them all, so at most `votes` chains of a tree are ever walked.
    """
    for node in ranking:
        first, stop = window[root[node]], stops[window[node]]
        lowest = np.int64(first)
        while next_open[lowest] != lowest:
            next_open[lowest] = next_open[next_open[lowest]]
            lowest = next_open[lowest]
        if lowest >= stop:
            continue
        weight = np.log(stop - first)
        for word in range(stop - 1, lowest - 1, -1):
            if word < window[node]:
                node = parent[node]
            if cast[word] == votes:
                continue
            a = offsets[word] + picks[node, word - window[node]]
            cast[word] += 1
            if cast[word] == votes:
                next_open[word] = word + 1
            tally[a] += weight
            if first_vote[a] == 0:
                first_vote[a] = cast[word]
            leader = chosen[word]
            wins_tie = tally[a] == tally[leader] and first_vote[a] < first_vote[leader]
            if cast[word] == 1 or tally[a] > tally[leader] or wins_tie:
                chosen[word] = a


def _one_sense_per_document(problem: Problem, chosen: np.ndarray) -> np.ndarray:
    """A sense that a document chose strictly more often than the word's others goes to all its occurrences."""
    starts, sizes = problem.offsets[:-1], np.diff(problem.offsets)
    # A name has only some of its lemma's senses, so the first one alone does not tell words apart.
    senses = problem.relatedness.senses[starts].astype(np.int64)
    kinds = (owners(problem.doc_offsets) * (senses.max() + 1) + senses) * (sizes.max() + 1) + sizes
    _, example, kind = np.unique(kinds, return_index=True, return_inverse=True)
    picks = chosen - starts
    rows = offsets_of(sizes[example])
    counts = np.bincount(rows[kind] + picks, minlength=rows[-1])
    commonest = counts == np.maximum.reduceat(counts, rows[:-1])[owners(rows)]
    unrivalled = np.add.reduceat(commonest, rows[:-1], dtype=np.int64) == 1
    winner = np.maximum.reduceat(commonest * np.arange(len(counts)), rows[:-1]) - rows[:-1]
    return starts + np.where(unrivalled[kind], winner[kind], picks)
