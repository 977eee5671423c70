"""Compiles NLTK's WordNet to the arrays that `Lexicon` maps."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from nltk.stem import PorterStemmer

from shotgun_dist.lexicon import ADJ, ADV, NOUN, RELATIONS, VERB
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.stored import save_columns

_POS_OF_KEY_TYPE = {"1": NOUN, "2": VERB, "3": ADJ, "4": ADV, "5": ADJ}
_POS_OF_LETTER = {"n": NOUN, "v": VERB, "a": ADJ, "s": ADJ, "r": ADV}
_ILI_ORDER = (ADJ, ADV, VERB, NOUN)
_ID_LISTS = pa.list_(pa.int32())


class _Sense(NamedTuple):
    lemma: str
    pos: int
    number: int
    key: str
    offset: int
    tag_count: int


@cache
def ordered_synsets() -> list[Any]:
    """NLTK's synsets, in the lexicon's order."""
    return sorted(
        nltk_corpus("wordnet").all_synsets(),
        key=lambda synset: (_ILI_ORDER.index(_POS_OF_LETTER[synset.pos()]), synset.offset()),
    )


def build_lexicon(folder: Path) -> None:
    synsets = ordered_synsets()
    rows = {_address(synset): row for row, synset in enumerate(synsets)}
    senses = _read_sense_index()
    entry_sizes = Counter((sense.lemma, sense.pos) for sense in senses)
    spellings = {(name, *_address(synset)) for synset in synsets for name in synset.lemma_names()}
    supersenses = sorted({synset.lexname() for synset in synsets})

    save_columns(
        folder / "entries.arrow",
        {
            "lemma": [lemma for lemma, _ in entry_sizes],
            "pos": np.array([pos for _, pos in entry_sizes], np.int8),
            "senses": np.array(list(entry_sizes.values()), np.int8),
        },
    )
    save_columns(
        folder / "senses.arrow",
        {
            "key": [sense.key for sense in senses],
            "entry": np.repeat(np.arange(len(entry_sizes), dtype=np.int32), list(entry_sizes.values())),
            "synset": np.array([rows[sense.pos, sense.offset] for sense in senses], np.int32),
            "count": np.array([sense.tag_count for sense in senses], np.int32),
            "capitalised": np.array(
                [(sense.lemma, sense.pos, sense.offset) not in spellings for sense in senses], np.uint8
            ),
        },
    )
    save_columns(folder / "supersenses.arrow", {"name": supersenses})
    words, word_lists = _gloss_words(synsets)
    save_columns(folder / "words.arrow", words)
    members: list[list[int]] = [[] for _ in synsets]
    for row, sense in enumerate(senses):
        members[rows[sense.pos, sense.offset]].append(row)
    relations = {
        name: pa.array([sorted({rows[_address(to)] for to in _targets(synset, name)}) for synset in synsets], _ID_LISTS)
        for name in RELATIONS
    }
    save_columns(
        folder / "synsets.arrow",
        {
            "id": [f"{synset.offset():08d}-{synset.pos().replace('s', 'a')}" for synset in synsets],
            "name": [synset.name() for synset in synsets],
            "supersense": np.array([supersenses.index(synset.lexname()) for synset in synsets], np.int8),
            "senses": pa.array(members, _ID_LISTS),
            **word_lists,
            **relations,
        },
    )


def _address(synset: Any) -> tuple[int, int]:
    return _POS_OF_LETTER[synset.pos()], synset.offset()


def _read_sense_index() -> list[_Sense]:
    senses = []
    for line in nltk_corpus("wordnet").raw("index.sense").splitlines():
        key, offset, number, count = line.split()
        lemma, kind = key.split("%")
        senses.append(_Sense(lemma, _POS_OF_KEY_TYPE[kind[0]], int(number), key, int(offset), int(count)))
    return sorted(senses)


def _targets(synset: Any, relation: str) -> list[Any]:
    of_synset = getattr(synset, relation)() if hasattr(synset, relation) else []
    return of_synset + [target.synset() for lemma in synset.lemmas() for target in getattr(lemma, relation)()]


def _gloss_words(synsets: list[Any]) -> tuple[dict[str, Any], dict[str, pa.Array]]:
    """The vocabulary with its stems, and each synset's words as rows of it."""
    stop_words = set(nltk_corpus("stopwords").words("english"))

    def content_words(texts: list[str]) -> list[str]:
        return [word for word in re.findall("[a-z]+", " ".join(texts).lower()) if word not in stop_words]

    texts = {
        "lemma_words": [content_words(synset.lemma_names()) for synset in synsets],
        "gloss_words": [content_words([synset.definition(), *synset.examples()]) for synset in synsets],
    }
    vocabulary = sorted({word for column in texts.values() for words in column for word in words})
    rows = {word: row for row, word in enumerate(vocabulary)}
    _, stems = np.unique(list(map(PorterStemmer().stem, vocabulary)), return_inverse=True)
    lists = {
        name: pa.array([[rows[word] for word in words] for words in column], _ID_LISTS)
        for name, column in texts.items()
    }
    return {"word": vocabulary, "stem": stems.astype(np.int32)}, lists
