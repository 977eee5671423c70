from itertools import pairwise

import numpy as np
import pytest

from shotgun_dist import Annotator
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.text import Reader
from shotgun_dist.text.decoding import pick_words

LEXICON = load_lexicon()
READER = Reader.load(LEXICON)
VOCABULARY = "take took it back up off the a high school interest rate New York well - known turn on of , Bill".split()


def random_texts(seed, count=60):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(VOCABULARY, rng.integers(25))).replace(" - ", "-") for _ in range(count)]


def spans(words):
    return list(zip(words.first.tolist(), words.stop.tolist(), words.last.tolist(), strict=True))


def test_joined_split_and_single_readings_are_all_proposed():
    words = READER.read_texts(["Bill turned the interest rate down."], overlapping=True)
    proposed = words.tokens.spell(words.first, words.last + 1).to_pylist()
    assert proposed == ["Bill", "turned the interest rate down", "turned", "interest rate", "interest", "rate", "down"]
    assert set(LEXICON.entry_pos[words.readings.row(len(words) - 1)]) == {0, 1, 2, 3}


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_choose_among_the_same_proposals(seed):
    texts = random_texts(seed)
    proposals, words = (READER.read_texts(texts, overlapping=overlapping) for overlapping in (True, False))
    chosen = proposals.take(pick_words(proposals, proposals.chance * (proposals.objections == 0)))
    assert spans(words) == spans(chosen) != spans(proposals)
    assert words.entry.tolist() == chosen.entry.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_picked_words_never_overlap_and_leave_out_no_likely_one_that_fits(seed):
    proposals = READER.read_texts(random_texts(seed), overlapping=True)
    chance = np.random.default_rng(seed).random(len(proposals))
    tokens = [{*range(first, stop), last} for first, stop, last in spans(proposals)]
    picked = pick_words(proposals, chance)
    taken = set().union(*(tokens[row] for row in picked))
    assert len(taken) == sum(len(tokens[row]) for row in picked)
    assert (chance[picked] > 0.5).all()
    assert all(tokens[row] & taken for row in np.flatnonzero(chance > 0.5))


def test_there_is_room_for_more_proposals_than_tokens():
    words = READER.read_texts(["take back " * 500], overlapping=True)
    assert len(words) == 1500
    assert len({tuple(sorted(words.readings.row(row))) for row in range(len(words))}) == 3


@pytest.mark.parametrize("method", ["fast", "context"])
def test_rows_are_in_order_and_do_not_depend_on_top_k(method):
    texts = random_texts(0)
    plain, ranked = (Annotator(method, top_k=top_k).annotate(texts) for top_k in (None, 30))
    assert ranked.drop_columns("alternatives").equals(plain)
    for one, other in pairwise(plain.to_pylist()):
        assert one["doc_id"] != other["doc_id"] or one["end_char"] <= other["start_char"]
    assert max(sum(other["probability"] for other in row) for row in ranked["alternatives"].to_pylist()) < 1.001


def test_slurs_and_obscene_senses_are_known():
    keys = ["john%1:18:01::", "cock%1:08:00::", "chink%1:18:00::", "cock%1:05:00::", "chink%1:11:00::", "mom%1:18:00::"]
    assert READER.offensive[LEXICON.find_senses(keys)].tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("method", ["first-sense", "shotgun1-lesk", "fast", "context"])
def test_an_offensive_sense_needs_a_chance_of_one_half_where_the_word_has_another(method):
    mixed = np.flatnonzero(np.diff(np.cumsum(READER.offensive, dtype=int)[LEXICON.entry_senses[1:] - 1], prepend=0))
    mixed = [entry for entry in mixed if not READER.offensive[LEXICON.senses_of(np.array([entry])).values].all()]
    lemmas = LEXICON.lemmas.take(mixed).to_pylist()
    texts = [frame.format(lemma.replace("_", " ")) for lemma in lemmas for frame in ("He saw a {}.", "you dirty {}")]
    rows = Annotator(method).annotate(texts).to_pylist()
    senses = LEXICON.find_senses([row["sense_key"] for row in rows])
    doubtful = [(row["confidence"] or 0) < 0.5 for row in rows]
    assert np.isin(LEXICON.sense_entry[senses], mixed).sum() > len(lemmas) > 50
    assert not (READER.offensive[senses] & np.isin(LEXICON.sense_entry[senses], mixed) & doubtful).any()
