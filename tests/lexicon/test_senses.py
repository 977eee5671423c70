import random
import zipfile

import pytest

from shotgun_dist import Annotator, UsageError, sense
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


def test_a_zipped_wordnet_serves_too(nltk_data, tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "wordnet.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(nltk_data / "corpora" / "wordnet" / "data.adv", "wordnet/data.adv")
    quickly = sense("quickly%4:02:00::")
    expected = quickly.definition, quickly.examples
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert all(expected) and (quickly.definition, quickly.examples) == expected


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
