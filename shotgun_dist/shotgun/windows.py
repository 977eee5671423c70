"""Phase 1: the configurations that each window keeps (Algorithm 1, steps 12 to 22), by branch and bound.

A configuration scores the evidence of its senses plus the weighted relatedness of their pairs. Configurations are
enumerated in candidate order, last word fastest, and a branch is skipped when nothing in it could be kept.
"""

from itertools import pairwise

import numpy as np
from numba import njit

from shotgun_dist.ragged import offsets_of, owners
from shotgun_dist.shotgun.problem import Kept, Problem, Search

MAX_CANDIDATES = 256  # of one word, so that a pick is one byte
BLOCK_CANDIDATES = 16_384  # Pair scores exist for one block at a time.
# The search is exponential at worst. After this many branches a window settles for what it has found.
MAX_BRANCHES = 200_000
# Terms are rounded to whole multiples of 1 / SCALE. Their sums are then exact, so bounds and ties are too.
SCALE = 2.0**20


def search_windows(problem: Problem, search: Search, part: int = 0, parts: int = 1) -> Kept:
    """Search the windows that start in one of `parts` equal shares of the words."""
    offsets = problem.offsets
    first, stop = ((len(offsets) - 1) * share // parts for share in (part, part + 1))
    marks = np.arange(offsets[first] + BLOCK_CANDIDATES, offsets[stop], BLOCK_CANDIDATES)
    bounds = [first, *np.searchsorted(offsets, marks).tolist(), stop]
    return Kept.concatenate([_search_block(problem, search, *block) for block in pairwise(bounds)])


def _search_block(problem: Problem, search: Search, first: int, stop: int) -> Kept:
    n, c = search.window, search.configurations
    words = np.arange(first, min(stop + n - 1, len(problem.offsets) - 1))
    stops = np.minimum(problem.window_stops(words, n), first + len(words))
    offsets = problem.offsets[first : first + len(words) + 1].astype(np.int64)
    sizes = np.diff(offsets)
    widest = int(sizes.max(initial=1))
    if widest > MAX_CANDIDATES:
        raise ValueError(f"a word has {widest} candidates; the limit is {MAX_CANDIDATES}")

    partner_starts, partner_stops = np.repeat(offsets[1:], sizes), np.repeat(offsets[stops - first], sizes)
    pairs = problem.relatedness.score_pairs(int(offsets[0]), partner_starts, partner_stops)
    evidence = np.rint(problem.evidence[offsets[0] : offsets[-1]].astype(np.float64) * SCALE)
    # pairs[rows[a] + b] is the score of a with a later candidate b, both counted from the block's first.
    rows = offsets_of(partner_stops - partner_starts)[:-1] - (partner_starts - offsets[0])
    offsets -= offsets[0]
    spans = stops - words  # [words]: the length of the window from each
    outlook = np.zeros((len(evidence), n))  # [candidates, distance]
    _weigh_pairs(offsets, spans, rows, pairs, search.distance_weights() * SCALE, outlook)

    # A document shorter than n is one short window; otherwise only whole windows count.
    opens_document = problem.doc_offsets[np.searchsorted(problem.doc_offsets, words)] == words
    spans = np.where((spans == n) | opens_document, spans, 0)[: stop - first]
    kept = Kept(np.zeros(len(spans), np.int64), np.zeros((len(spans) * c, n), np.uint8), np.zeros(len(spans) * c))
    gain = np.zeros((n, n * widest))  # [depth, the window's candidates]
    so_far, to_come, path = np.zeros(n), np.zeros(n), np.zeros(n, np.int64)  # [depth]
    work = gain, so_far, to_come, path
    total = _search(offsets, spans, rows, pairs, evidence, outlook, c, search.keep_rule == "records", *kept, *work)
    order = _assembly_order(kept.counts, kept.picks[:total], search)
    return Kept(kept.counts, kept.picks[order], (kept.scores[order] / SCALE).astype(np.float32))


def _assembly_order(counts: np.ndarray, picks: np.ndarray, search: Search) -> np.ndarray:
    """Reorder lists that run from worst to best. Earlier configurations get the first pick of extensions."""
    offsets = offsets_of(counts)
    order = np.arange(len(picks))
    if search.keep_rule == "best":
        return np.repeat(offsets[:-1] + offsets[1:] - 1, counts) - order
    # Records stay as they are, but a list that never filled is in reverse order of enumeration.
    unfilled = np.flatnonzero(np.repeat(counts < search.configurations, counts))
    order[unfilled] = unfilled[np.lexsort([*~picks[unfilled].T[::-1], owners(offsets)[unfilled]])]
    return order


@njit(cache=True, nogil=True)
def _weigh_pairs(
    offsets: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    weights: np.ndarray,
    outlook: np.ndarray,
) -> None:
    """Weigh the pairs in place, and set outlook[a, d] to the most that a can gain from the next d words."""
    for word in range(len(spans)):
        for a in range(offsets[word], offsets[word + 1]):
            for distance in range(1, spans[word]):
                most = -np.inf
                for pair in range(rows[a] + offsets[word + distance], rows[a] + offsets[word + distance + 1]):
                    pairs[pair] = np.rint(pairs[pair] * weights[distance])
                    if pairs[pair] > most:
                        most = pairs[pair]
                outlook[a, distance] = outlook[a, distance - 1] + most


@njit(cache=True, nogil=True)
def _search(
    offsets: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    evidence: np.ndarray,
    outlook: np.ndarray,
    capacity: int,
    records: bool,
    counts: np.ndarray,
    picks: np.ndarray,
    scores: np.ndarray,
    gain: np.ndarray,
    so_far: np.ndarray,
    to_come: np.ndarray,
    path: np.ndarray,
) -> int:
    """Fill counts, picks and scores, and return the number of configurations.

    With senses fixed for the words before depth d, so_far[d] is their score, gain[d, b] is what candidate b would
    add to it, and to_come[d] bounds what the words after d can add.
    """
    total = 0
    for start in range(len(spans)):
        last = spans[start] - 1
        if last < 0:
            continue
        # A lone word has no pairs, and a list of tied records would end on its rarest sense.
        room, by_records = (capacity, records) if last > 0 else (1, False)
        base = offsets[start]
        for b in range(base, offsets[start + last + 1]):
            gain[0, b - base] = evidence[b]
        count = depth = branches = 0
        needed = -np.inf
        to_come[0] = np.inf if last > 0 else 0.0
        path[0] = -1
        while depth >= 0 and branches < MAX_BRANCHES:
            path[depth] += 1
            a = offsets[start + depth] + path[depth]
            if a == offsets[start + depth + 1]:
                depth -= 1
                continue
            score = so_far[depth] + gain[depth, a - base]
            if score + outlook[a, last - depth] + to_come[depth] < needed:
                continue
            branches += 1
            if depth == last:
                count = _keep(picks, scores, total, count, room, by_records, path, last, score)
                if count == room:
                    needed = scores[total + count - 1] if by_records else scores[total] + 1
                continue
            nearest = beyond = 0.0
            for later in range(depth + 1, last + 1):
                most = -np.inf
                for b in range(offsets[start + later], offsets[start + later + 1]):
                    gained = gain[depth, b - base] + pairs[rows[a] + b]
                    gain[depth + 1, b - base] = gained
                    gained += outlook[b, last - later]
                    most = gained if gained > most else most
                if later == depth + 1:
                    nearest = most
                else:
                    beyond += most
            if score + nearest + beyond >= needed:
                depth += 1
                so_far[depth], to_come[depth], path[depth] = score, beyond, -1
        counts[start] = count
        total += count
    return total


@njit(cache=True, nogil=True)
def _keep(
    picks: np.ndarray,
    scores: np.ndarray,
    first: int,
    count: int,
    room: int,
    records: bool,
    path: np.ndarray,
    last: int,
    score: float,
) -> int:
    """Put a configuration into a window's list, which runs from worst to best, and return the list's length."""
    if count < room:
        slot, step, end = first + count, -1, first
    else:
        slot, step, end = first, 1, first + count - 1
    while slot != end:
        moves = scores[slot - 1] >= score if step < 0 else records or scores[slot + 1] < score
        if not moves:
            break
        scores[slot] = scores[slot + step]
        for word in range(last + 1):
            picks[slot, word] = picks[slot + step, word]
        slot += step
    scores[slot] = score
    for word in range(last + 1):
        picks[slot, word] = path[word]
    return count + (count < room)
