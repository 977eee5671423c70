"""Sense bags, medians, pruning and gloss overlaps against plain versions."""

import math
from itertools import product

import numpy as np
import pytest
from miniature import MONEY_BANK
from scipy.optimize import minimize

from shotgun_dist.lexicon import NOUN, VERB, load_lexicon
from shotgun_dist.scoring.bags import BAG_RELATIONS, SenseBags, geometric_medians
from shotgun_dist.scoring.lesk import LeskRelatedness
from shotgun_dist.scoring.pieces import quantize_rows
from shotgun_dist.scoring.pruning import Pruner
from shotgun_dist.scoring.relatedness import QuantizedRelatedness, VectorRelatedness
from shotgun_dist.scoring.word_vectors import GlossVectors, unit


def sources(lexicon, sense):
    pos, synset = lexicon.entry_pos[lexicon.sense_entry[sense]], lexicon.sense_synset[sense]
    return pos, {"gloss": [synset]} | {name: lexicon.related[name].row(synset) for name in BAG_RELATIONS[pos]}


def test_bags_hold_the_words_of_a_synset_and_its_relatives_once(mini):
    bags = SenseBags(mini).take(mini.sense_synset)
    for sense in range(len(mini.sense_keys)):
        synsets = [synset for targets in sources(mini, sense)[1].values() for synset in targets]
        columns = mini.synset_lemma_words, mini.synset_gloss_words
        assert bags.row(sense).tolist() == sorted({word for s in synsets for words in columns for word in words.row(s)})


def test_a_nouns_bag_has_its_hyponyms_words_and_not_its_hypernyms(mini):
    bag = SenseBags(mini).take(mini.sense_synset[mini.find_senses([MONEY_BANK])]).values
    assert mini.gloss_words.take(bag).tolist() == "bank cash firm keeps lender lends money owned savers thrift".split()


@pytest.mark.parametrize("size", [1, 2, 5, 60])
def test_medians_minimise_the_sum_of_distances(size):
    points = np.random.default_rng(size).normal(size=(size, 20)).astype(np.float32)
    points[0] += 30
    medians = np.zeros((2, 20), np.float32)
    geometric_medians(np.array([0, 0, size]), np.arange(size), points, medians, np.zeros(20, np.float32))

    def distances(centre):
        return np.linalg.norm(points.astype(float) - centre, axis=1).sum()

    assert not medians[0].any()
    assert distances(medians[1]) == pytest.approx(
        minimize(distances, points.mean(axis=0, dtype=float)).fun, rel=1e-3, abs=1e-3
    )


def test_pruning_drops_the_smallest_clusters(mini, tmp_path):
    groups = [["money", "cash", "coin", "loan"], ["river", "lake", "sea"], ["dog", "cat", "cow"], ["violin"]]
    lines = (f"{word} {' '.join(map(str, np.eye(4)[at]))}\n" for at, group in enumerate(groups) for word in group)
    (tmp_path / "vectors.txt").write_text("".join(lines))
    vectors = GlossVectors(mini, str(tmp_path / "vectors.txt"))

    def dropped(clusters, share):
        survivors = Pruner(vectors, clusters, share).survivors(np.arange(len(vectors.known)))
        assert not (survivors & ~vectors.known).any()
        return set(mini.gloss_words.filter(vectors.known & ~survivors).tolist())

    assert dropped(4, 0.25) == {"violin"}
    assert dropped(4, 0.75) == {"violin", *groups[1], *groups[2]}
    assert dropped(4, 0) == dropped(250, 0.25) == set()


def test_quantized_vectors_give_nearly_the_same_cosines():
    rng = np.random.default_rng(0)
    vectors, rows = unit(rng.normal(size=(30, 384)).astype(np.float32)), rng.integers(0, 30, 50)
    starts, stops = np.array([12, 12, 20]), np.array([20, 12, 45])
    expected = [vectors[rows[10 + i]] @ vectors[rows[b]] for i in range(3) for b in range(starts[i], stops[i])]
    assert VectorRelatedness(vectors, rows).score_pairs(10, starts, stops) == pytest.approx(expected, abs=1e-5)
    quantized = QuantizedRelatedness(*quantize_rows(vectors).values(), rows, rows)
    assert quantized.score_pairs(10, starts, stops) == pytest.approx(expected, abs=3e-3)


def plain_overlap(one, other):
    scale, total = 1 + math.log(max(len(one) + len(other), 2) / 2), 0
    one, other = list(one), list(other)
    while True:
        runs = {}
        for j, i in product(reversed(range(len(other))), reversed(range(len(one)))):
            if one[i] == other[j]:
                runs[j, i] = 1 + runs.get((j + 1, i + 1), 0)
        if not runs:
            return total / scale
        (j, i), length = max(sorted(runs.items()), key=lambda run: run[1])
        one[i : i + length], other[j : j + length] = ["spent"] * length, ["gone"] * length
        total += length**2


def plain_lesk(lexicon, left, right):
    def text(synsets):
        return [lexicon.gloss_word_stem[word] for synset in synsets for word in lexicon.synset_gloss_words.row(synset)]

    (pos, ours), (other_pos, theirs) = sources(lexicon, left), sources(lexicon, right)
    return sum(
        plain_overlap(text(ours[a]), text(theirs[b]))
        for a, b in product(ours, theirs)
        if a == b == "gloss"
        or (pos == other_pos and (pos == NOUN or "gloss" in (a, b) or (pos == VERB and a == b == "hyponyms")))
    )


def assert_lesk_agrees_with_the_plain_version(lexicon, senses):
    count = len(senses)
    relatedness = LeskRelatedness(SenseBags(lexicon), np.array(senses))
    scores = relatedness.score_pairs(0, np.zeros(count, np.int64), np.full(count, count))
    assert np.count_nonzero(scores) > 2 * count
    assert scores == pytest.approx([plain_lesk(lexicon, *pair) for pair in product(senses, senses)], rel=1e-5)


def test_extended_lesk_on_every_pair_of_the_miniature(mini):
    assert_lesk_agrees_with_the_plain_version(mini, range(len(mini.sense_keys)))


@pytest.mark.parametrize("seed", range(3))
def test_extended_lesk_on_wordnets_long_glosses(seed):
    lexicon = load_lexicon()
    common = np.random.default_rng(seed).choice(np.flatnonzero(lexicon.sense_count > 20), 60)
    senses = [sense for sense in common if sum(map(len, sources(lexicon, sense)[1].values())) < 12]
    assert_lesk_agrees_with_the_plain_version(lexicon, senses[:20])
