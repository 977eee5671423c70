import numpy as np
import pytest

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.lexicon.definitions import find_wordnet
from shotgun_dist.lexicon.meanings import Meanings
from shotgun_dist.lexicon.nltk_data import nltk_corpus

lexicon = load_lexicon()


@pytest.mark.parametrize("defined", [False, True])
def test_no_two_senses_of_any_word_read_alike(nltk_data, defined):
    word = lexicon.lemmas.dictionary_encode().indices.to_numpy()[lexicon.sense_entry]
    senses = np.flatnonzero(np.bincount(word)[word] > 1)
    meanings = Meanings(lexicon, find_wordnet() if defined else None).of_senses(senses.tolist())
    assert all(meanings) and len(set(zip(word[senses].tolist(), meanings, strict=True))) == len(senses) > 80_000


def test_definitions_come_from_nltks_wordnet(nltk_data):
    meanings = Meanings.installed(lexicon)
    definition = nltk_corpus("wordnet").synset("bank.n.01").definition()
    assert meanings.of_keys(["bank%1:17:01::"]) == {"bank%1:17:01::": definition}
    assert meanings.hint is None and meanings.of_keys([]) == {}


def test_without_wordnet_a_sense_is_described():
    meanings = Meanings(lexicon, None)
    assert list(meanings.of_keys(["bank%1:17:01::", "my:cloud_computing", "lend%2:40:00::"]).values()) == [
        "a kind of slope or incline; such as riverbank or waterside",
        "your own sense: cloud computing",
        "loan; a way to give; opposite of borrow",
    ]
    assert "nltk.downloader wordnet" in meanings.hint
