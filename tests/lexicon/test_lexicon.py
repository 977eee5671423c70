"""Looking things up, and digests, on the miniature wordnet."""

import json
import pickle

import numpy as np
import pytest
from miniature import MONEY_BANK, RIVER_BANK, SYNSETS, build

from shotgun_dist import ShotgunError
from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, load_lexicon
from shotgun_dist.lexicon.cards import read_card, write_card


def keys_of(lexicon, lemma, name=False):
    senses = lexicon.senses_of(np.array([lexicon.find_entry(lemma, NOUN)]), np.array([name]))
    return lexicon.sense_keys.take(senses.values).tolist()


@pytest.mark.parametrize(("lemma", "pos"), [("bank", NOUN), ("bank", VERB), ("Interest Rate", NOUN), ("wet", ADJ)])
def test_find_entry(mini, lemma, pos):
    entry = mini.find_entry(lemma, pos)
    assert (mini.lemmas[entry].as_py(), mini.entry_pos[entry]) == (lemma.lower().replace(" ", "_"), pos)


def test_what_the_lexicon_lacks_is_not_found(mini):
    assert [mini.find_entry("bank", ADV), mini.find_entry("zebra", NOUN), mini.find_entry("", NOUN)] == [-1] * 3
    assert mini.find_senses(["bank%1:14:00::", RIVER_BANK]).tolist() == [-1, 0]


def test_senses_come_in_order_and_a_name_has_only_the_capitalised(mini):
    assert keys_of(mini, "bank") == [RIVER_BANK, MONEY_BANK]
    assert mini.sense_rank(mini.find_senses([MONEY_BANK, RIVER_BANK])).tolist() == [1, 0]
    assert keys_of(mini, "turkey", name=True) == keys_of(mini, "turkey")[1:] == ["turkey%1:00:02::"]


def moved_last(name):
    return {other: synset for other, synset in SYNSETS.items() if other != name} | {name: SYNSETS[name]}


@pytest.mark.parametrize(
    ("synsets", "same_rows", "same_content"),
    [
        (SYNSETS, True, True),
        (SYNSETS | {"wet.a": ("wet", "soaked", {})}, True, False),
        (SYNSETS | {"wet.a": ("wet damp", *SYNSETS["wet.a"][1:])}, False, False),
        (moved_last("violin.n"), False, False),
        (moved_last("shore.n"), False, False),
    ],
    ids=["built again", "another gloss", "a sense added", "a synset moved", "senses swapped"],
)
def test_a_model_loads_only_on_a_lexicon_with_its_row_numbers(mini, tmp_path, synsets, same_rows, same_content):
    other = build(tmp_path / "other", synsets)
    assert (other.digest == mini.digest, other.content_digest == mini.content_digest) == (same_rows, same_content)
    write_card(tmp_path, {"kind": "ims"}, mini)
    if same_rows:
        assert read_card(tmp_path, other)["kind"] == "ims"
    else:
        with pytest.raises(ShotgunError, match="built on another lexicon"):
            read_card(tmp_path, other)


def test_a_card_without_a_digest_means_the_lexicon_of_the_first_release(mini, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"kind": "ims"}))
    assert read_card(tmp_path, load_lexicon()) == {"kind": "ims"}
    with pytest.raises(ShotgunError, match="built on another lexicon"):
        read_card(tmp_path, mini)


def test_a_lexicon_pickles_without_its_arrays(mini):
    pickled = pickle.dumps([mini, load_lexicon()])
    assert len(pickled) < 500
    own, packaged = pickle.loads(pickled)
    assert own.digest == mini.digest and packaged is load_lexicon()
