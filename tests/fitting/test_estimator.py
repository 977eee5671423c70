"""The estimate of a corpus's frequencies, from made-up evidence."""

import numpy as np
import pytest

from shotgun_dist.cli.annotate import _print_moves
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import offsets_of
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.frequencies import Estimator, Usage
from shotgun_dist.scoring.sense_table import SenseTable

LEXICON = load_lexicon()
SLOPE, LENDER, RODENT, DEVICE, MONEY = LEXICON.find_senses(
    ["bank%1:17:01::", "bank%1:14:00::", "mouse%1:05:00::", "mouse%1:06:00::", "money%1:21:00::"]
)


@pytest.fixture(scope="module")
def estimator():
    """Money lies near the bank that lends, and all else is unrelated. The model expects slopes and lenders alike."""
    senses = len(LEXICON.sense_entry)
    vectors, counts = np.zeros((len(LEXICON.synset_ids), 2), np.int8), np.zeros(senses)
    vectors[LEXICON.sense_synset[[MONEY, LENDER]], 0] = 1
    counts[[SLOPE, LENDER, RODENT, MONEY]] = 10
    table = SenseTable(vectors, np.ones(len(vectors), np.float32), counts, np.zeros(senses))
    return Estimator(LEXICON, table, np.log(counts + 0.01), encoder_weight=12)


def usage(count, chances, repeats=1):
    """That many words, each with these chances of its senses."""
    evidence = np.log(np.tile(list(chances.values()), count), dtype=np.float32)
    candidates = Candidates(offsets_of([len(chances)] * count), np.tile(list(chances), count), evidence)
    return Usage(candidates, np.ones(count), np.full(count, repeats))


def lead(estimator, *parts, of=LENDER, over=SLOPE):
    shifts = estimator.estimate(parts, 0).per_sense(len(LEXICON.sense_entry))
    return shifts[of] - shifts[over]


def test_the_shift_grows_from_nothing_with_the_evidence_and_is_bounded(estimator):
    leads = [lead(estimator, usage(count, {SLOPE: 0.1, LENDER: 0.9})) for count in (1, 3, 30, 3000)]
    assert leads[0] == 0 < leads[1] < leads[2] < leads[3] < 3


def test_a_corpus_that_is_as_expected_moves_nothing(estimator):
    assert lead(estimator, usage(500, {SLOPE: 0.1, LENDER: 0.9}), usage(500, {SLOPE: 0.9, LENDER: 0.1})) == 0


def test_confidence_is_softened_as_far_as_senses_are_shifted(estimator):
    one, few, many = (estimator.estimate([usage(n, {SLOPE: 0.1, LENDER: 0.9})], 0).sharpness for n in (1, 5, 500))
    assert 1 == one > few > many > 0.7


def test_one_document_alone_teaches_nothing_of_its_own_words(estimator):
    assert lead(estimator, usage(50, {SLOPE: 0.1, LENDER: 0.9}, repeats=50)) == 0


def test_other_words_tell_the_topic(estimator):
    unsure = usage(5, {SLOPE: 0.5, LENDER: 0.5})
    assert lead(estimator, unsure, usage(5000, {MONEY: 1})) > 0.5
    assert lead(estimator, unsure, usage(5000, {RODENT: 1})) < -0.5


def test_uncounted_senses_gain_together(estimator):
    rare = np.flatnonzero(LEXICON.sense_rank(np.arange(len(LEXICON.sense_entry))) == 1)[:300]
    gain = lead(estimator, *(usage(1, {sense: 1}) for sense in rare), of=DEVICE, over=RODENT)
    assert gain > 0.3 and lead(estimator, *(usage(1, {sense - 1: 1}) for sense in rare), of=DEVICE, over=RODENT) == 0


def test_the_words_that_moved_are_counted_and_printed(estimator, capsys):
    parts = [usage(90, {SLOPE: 0.05, LENDER: 0.95}), usage(7, {SLOPE: 0.55, LENDER: 0.45}), usage(3, {SLOPE: 1})]
    moved = estimator.estimate(parts, 2000).moved
    assert moved == [
        {"lemma": "bank", "pos": "NOUN", "uses": 100, "changed": 7, "from": "bank%1:17:01::", "to": "bank%1:14:00::"}
    ]
    _print_moves({"sampled_words": 2000, "moved": moved})
    first, second = capsys.readouterr().out.splitlines()
    assert "2,000 words" in first and second.startswith("  bank, 7 of 100: ")
    assert second.split("-> ")[1].startswith(("a financial", "banking company"))  # with NLTK's WordNet, and without
