import os
import random

import pytest

from shotgun_dist import Annotator, ShotgunError, UsageError, sense
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.lexicon.nltk_data import nltk_corpus


def test_a_sense_has_the_values_of_its_row():
    rows = Annotator("first-sense").annotate("Huge interest rates quickly hurt Paris.").to_pylist()
    assert len(rows) == 5
    for row in rows:
        found = sense(row["sense_key"])
        for name in ("lemma", "pos", "synset", "synset_name", "ili", "supersense"):
            assert getattr(found, name) == row[name]


def test_senses_agree_with_nltk(nltk_data):
    wordnet, keys = nltk_corpus("wordnet"), load_lexicon().sense_keys
    for row in random.Random(0).sample(range(len(keys)), 100):
        found = sense(keys[row].as_py())
        synset = wordnet.synset_from_pos_and_offset(found.synset[-1], int(found.synset[:8]))
        assert (found.synset_name, found.examples) == (synset.name(), synset.examples())
        assert {found.lemma, *found.synonyms} == {name.lower() for name in synset.lemma_names()}
        assert found.definition[:10] == synset.definition()[:10] and found.definition in found.meaning
        assert sense(synset.name()).synset == found.synset


@pytest.mark.parametrize("left", ["wordnet.zip", "wordnet/data.noun"])
def test_what_an_interrupted_download_left_is_passed_over(nltk_data, tmp_path, monkeypatch, left):
    (file := tmp_path / "corpora" / left).parent.mkdir(parents=True)
    file.write_bytes(b"PK\x03\x04")
    quickly = sense("quickly%4:02:00::")
    expected = quickly.definition, quickly.examples
    monkeypatch.setenv("NLTK_DATA", f"{tmp_path}{os.pathsep}{nltk_data}")
    assert all(expected) and (quickly.definition, quickly.examples) == expected


def test_training_is_told_to_fetch_a_damaged_corpus_again(tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    (tmp_path / "corpora" / "names.zip").write_bytes(b"PK\x03\x04")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    with pytest.raises(ShotgunError, match=r"nltk\.downloader names"):
        nltk_corpus("names")


def test_without_wordnet_there_is_still_a_meaning(monkeypatch):
    for module in ("senses", "meanings"):
        monkeypatch.setattr(f"shotgun_dist.lexicon.{module}.find_wordnet", lambda: None)
    bank = sense("bank%1:17:01::")
    assert (bank.definition, bank.examples) == (None, [])
    assert "a kind of slope" in bank.meaning and bank.meaning in repr(bank)


def test_an_own_sense_has_no_wordnet_ids():
    own = sense("my:Cloud_computing")
    assert (own.key, own.meaning) == ("my:Cloud_computing", "your own sense: Cloud computing")
    assert (own.synset, own.synset_name, own.ili, own.definition, own.synonyms) == (None, None, None, None, [])


@pytest.mark.parametrize(
    ("key", "message"),
    [("bank%1:99:00::", "keys of bank are bank%1:17:01::"), ("bank", "keys of bank"), ("", "such as"), (3, "type int")],
)
def test_an_unknown_key_is_refused(key, message):
    with pytest.raises(UsageError, match=message):
        sense(key)
