"""The kernels against ShotgunWSD written out plainly, on random problems."""

import math
import pickle
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np
import pytest

from shotgun_dist.ragged import offsets_of
from shotgun_dist.scoring.relatedness import VectorRelatedness
from shotgun_dist.shotgun import Problem, Search, choose, search_windows, windows


def plain_score(problem, search, start, picks):
    candidates = [problem.offsets[start + i] + pick for i, pick in enumerate(picks)]
    vectors = problem.relatedness.vectors[problem.relatedness.rows[candidates]]
    total = sum(round(float(problem.evidence[a]) * windows.SCALE) for a in candidates)
    for p, q in combinations(range(len(picks)), 2):
        weight = 0.1 ** ((q - p - 1) / (search.window - 1)) if search.distance_weighted else 1
        total += float(np.float32(round(weight * float(vectors[p] @ vectors[q]) * windows.SCALE)))
    return total / windows.SCALE


def plain_window(problem, search, start, stop):
    sizes = np.diff(problem.offsets[start : stop + 1])
    scored = [(picks, plain_score(problem, search, start, picks)) for picks in product(*map(range, sizes))]
    c = search.configurations if len(sizes) > 1 else 1
    if search.keep_rule == "best" or len(sizes) == 1:
        return sorted(scored, key=lambda entry: -entry[1])[:c]
    if len(scored) < c:
        return scored[::-1]
    kept = sorted(scored[:c], key=lambda entry: -entry[1])[::-1]
    for entry in scored[c:]:
        if entry[1] >= kept[-1][1]:
            kept = [*kept[1:], entry]
    return kept


def plain_assembly(lists, n):
    """Entries are (picks, score, the first window's score, the last window's place among all)."""
    for least in range(min(5, n - 1), 0, -1):
        for start in sorted(lists):
            for a, score, head_score, _ in lists[start]:
                for offset in range(1, len(a) - least + 1):
                    for entry in list(lists.get(start + offset, [])):
                        b, b_score, b_head_score, place = entry
                        if all(x == y for x, y in zip(a[offset:], b, strict=False)):
                            lists[start + offset].remove(entry)
                            overlap = len(a) - offset
                            if len(b) >= overlap:
                                joined = b_score + np.float32(float(score) - float(b_head_score) * overlap / n)
                                lists[start].append((a + b[overlap:], joined, head_score, place))


def plain_vote(lists, search, word):
    direction = 1 if search.keep_rule == "best" else -1
    covering = sorted(
        (-len(picks), -score, direction * place, picks[word - start])
        for start, entries in lists.items()
        for picks, score, _, place in entries
        if start <= word < start + len(picks)
    )
    tally = defaultdict(float)
    for length, _, _, pick in covering[: search.votes]:
        tally[pick] += math.log(-length)
    return max(tally, key=tally.get)


def plain_shotgun(problem, search):
    kept, chosen = [], []
    for first, stop in pairwise(problem.doc_offsets):
        lists = {}
        for start in range(first, min(stop, max(first + 1, stop - search.window + 1))):
            found = plain_window(problem, search, start, min(stop, start + search.window))
            lists[start] = [(p, np.float32(s), np.float32(s), len(kept) + i) for i, (p, s) in enumerate(found)]
            kept += found
        if search.assembly:
            plain_assembly(lists, search.window)
        picks = [plain_vote(lists, search, word) for word in range(first, stop)]
        kinds = problem.relatedness.senses[problem.offsets[first:stop]]
        for kind, pick in zip(kinds, picks, strict=True):
            counts = Counter(p for k, p in zip(kinds, picks, strict=True) if k == kind).most_common(2)
            unrivalled = len(counts) == 1 or counts[0][1] > counts[1][1]
            chosen.append(counts[0][0] if search.one_sense_per_document and unrivalled else pick)
    return kept, problem.offsets[:-1] + np.array(chosen, int)


def random_problem(rng, lengths, most_senses=3):
    """Small whole numbers, so that products are exact and ties are common."""
    senses = offsets_of(rng.integers(1, most_senses + 1, 8))
    kinds = rng.integers(0, 8, sum(lengths))
    rows = np.array([row for kind in kinds for row in range(senses[kind], senses[kind + 1])], int)
    spread = rng.choice([1, 3])
    vectors = rng.integers(-spread, spread + 1, (senses[-1], 3))
    evidence = rng.integers(-4, 1, len(rows)).astype(np.float32) * rng.choice([0, 1])
    return Problem(offsets_of(lengths), offsets_of(np.diff(senses)[kinds]), evidence, VectorRelatedness(vectors, rows))


def solve(problem, search, parts=1):
    return choose(problem, search, [search_windows(problem, search, part, parts) for part in range(parts)])


@pytest.mark.parametrize("seed", range(120))
def test_kernels_agree_with_the_plain_version(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 9))
    flags = (rng.random(3) < [0.5, 0.85, 0.3]).tolist()
    search = Search(n, int(rng.integers(1, 9)), int(rng.integers(1, 9)), ("best", "records")[seed % 2], *flags)
    problem = random_problem(rng, rng.choice([0, 1, 2, n, n + 1, 20, 30], 3), 4 if n < 5 else 3 if n < 7 else 2)
    expected_kept, expected = plain_shotgun(problem, search)
    kept = search_windows(problem, search)
    assert [tuple(row[: len(picks)]) for row, (picks, _) in zip(kept.picks, expected_kept, strict=True)] == [
        picks for picks, _ in expected_kept
    ]
    assert kept.scores.tolist() == [np.float32(score) for _, score in expected_kept]
    assert choose(problem, search, [kept]).tolist() == expected.tolist()


@pytest.mark.parametrize("keep_rule", ["best", "records"])
def test_parts_blocks_and_neighbours_change_nothing(keep_rule, monkeypatch):
    problem = random_problem(np.random.default_rng(1), [300, 0, 3, 500], 6)
    search = Search(5, 6, 4, keep_rule, one_sense_per_document=True)
    whole = solve(problem, search)
    monkeypatch.setattr(windows, "BLOCK_CANDIDATES", 40)
    for parts in (1, 7, 1000):
        assert solve(pickle.loads(pickle.dumps(problem)), search, parts).tolist() == whole.tolist()
    for first, stop in pairwise(problem.doc_offsets):
        low, high = problem.offsets[[first, stop]]
        relatedness = VectorRelatedness(problem.relatedness.vectors, problem.relatedness.rows[low:high])
        offsets = problem.offsets[first : stop + 1] - low
        alone = Problem(np.array([0, stop - first]), offsets, problem.evidence[low:high], relatedness)
        assert (solve(alone, search) + low).tolist() == whole[first:stop].tolist()


def test_relatedness_outweighs_weak_evidence_only():
    def picks(weight):
        relatedness = VectorRelatedness(np.eye(2), np.array([0, 1, 1]), weight)
        problem = Problem(np.array([0, 2]), np.array([0, 2, 3]), np.float32([-0.5, -1, 0]), relatedness)
        return solve(problem, Search(4, 4, 1, "best")).tolist()

    assert picks(0.4) == [0, 2]
    assert picks(0.6) == [1, 2]


def test_a_name_with_fewer_senses_keeps_its_own_choice():
    relatedness = VectorRelatedness(np.zeros((3, 1)), np.array([0, 1, 2, 0, 1, 2, 0, 2]))
    problem = Problem(np.array([0, 3]), np.array([0, 3, 6, 8]), np.float32([0, 0, 1, 0, 0, 1, 1, 0]), relatedness)
    assert solve(problem, Search(3, 1, 1, "best", one_sense_per_document=True)).tolist() == [2, 5, 6]


def test_a_window_of_countless_ties_ends():
    relatedness = VectorRelatedness(np.zeros((1, 4)), np.zeros(590, int))
    problem = Problem(np.array([0, 10]), np.arange(0, 591, 59), np.zeros(590, np.float32), relatedness)
    search = Search(10, 20, 15, "records")
    assert search_windows(problem, search).counts.tolist() == [20] + [0] * 9
    assert solve(problem, replace(search, keep_rule="best")).tolist() == problem.offsets[:-1].tolist()
