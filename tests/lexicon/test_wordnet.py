import shutil

import numpy as np
import pytest

from shotgun_dist.lexicon import Lexicon, load_lexicon
from shotgun_dist.lexicon.definitions import find_wordnet, read_definitions
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.stored import PACKAGED, load_columns
from shotgun_dist.training.lexicon import build_lexicon, ordered_synsets

lexicon = load_lexicon()


def test_every_sense_key_agrees_with_nltk(nltk_data):
    wordnet = nltk_corpus("wordnet")
    keys = lexicon.sense_keys.to_pylist()
    assert len(keys) == len(set(keys)) == 206_941
    synsets = lexicon.sense_synset
    ours = zip(
        keys,
        lexicon.lemmas.take(lexicon.sense_entry).to_pylist(),
        lexicon.synset_names.take(synsets).to_pylist(),
        lexicon.synset_ids.take(synsets).to_pylist(),
        lexicon.supersenses.take(lexicon.synset_supersense[synsets]).to_pylist(),
        strict=True,
    )
    theirs = {
        (lemma.key(), lemma.name().lower(), s.name(), f"{s.offset():08d}-{s.pos().replace('s', 'a')}", s.lexname())
        for s in wordnet.all_synsets()
        for lemma in s.lemmas()
    }
    ours = set(ours)
    assert ours <= theirs
    # NLTK also makes up keys for lemmas that differ from a synonym only in case.
    assert {row[1:] for row in theirs} == {row[1:] for row in ours}


def test_senses_are_in_wordnets_order(nltk_data):
    wordnet = nltk_corpus("wordnet")
    for entry in np.random.default_rng(0).choice(np.flatnonzero(np.diff(lexicon.entry_senses) > 2), 300):
        lemma, pos = lexicon.lemmas[entry].as_py(), "nvar"[lexicon.entry_pos[entry]]
        ours = lexicon.synset_names.take(lexicon.sense_synset[lexicon.senses_of(np.array([entry])).values])
        assert ours.to_pylist() == list(dict.fromkeys(found.synset().name() for found in wordnet.lemmas(lemma, pos)))


def test_the_packaged_lexicon_is_what_the_command_builds(nltk_data, tmp_path):
    build_lexicon(tmp_path)
    assert Lexicon(tmp_path).digest == lexicon.digest
    for packaged in (PACKAGED / "lexicon").iterdir():
        built = load_columns(tmp_path / packaged.name)
        for name, column in load_columns(packaged).items():
            assert np.array_equal(column, built[name]) if isinstance(column, np.ndarray) else column.equals(built[name])


@pytest.mark.parametrize("zipped", [False, True])
def test_definitions_are_nltks(nltk_data, tmp_path, monkeypatch, zipped):
    if zipped:
        shutil.make_archive(tmp_path / "corpora" / "wordnet", "zip", nltk_data / "corpora", "wordnet")
        monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    names = ["bank.n.01", "lend.v.02", "boggy.s.01", "quickly.r.01", "mouse.n.04"]
    rows = [lexicon.synset_names.index(name).as_py() for name in names]
    ids = lexicon.synset_ids.take(rows).to_pylist()
    expected = {name: ordered_synsets()[row].definition() for name, row in zip(ids, rows, strict=True)}
    assert read_definitions(find_wordnet(), ids) == expected
