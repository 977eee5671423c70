"""Compiles NLTK's WordNet to the arrays that `Lexicon` maps."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from nltk.stem import PorterStemmer

from shotgun_dist.lexicon import ADJ, ADV, NOUN, RELATIONS, VERB
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.stored import save_columns

_LETTER_OF_KEY_TYPE = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_POS_OF_LETTER = {"n": NOUN, "v": VERB, "a": ADJ, "s": ADJ, "r": ADV}
_ILI_ORDER = (ADJ, ADV, VERB, NOUN)
_ID_LISTS = pa.list_(pa.int32())


class Synset(NamedTuple):
    id: str  # 08420278-n
    name: str
    supersense: str
    lemmas: Sequence[str]  # with their capitals
    glosses: Sequence[str]  # the definition, then the examples
    related: Mapping[str, Sequence[str]]  # synset ids, by relation


class Sense(NamedTuple):
    """Senses sort into the lexicon's order."""

    lemma: str  # in lower case
    pos: int
    number: int  # 1 for a first sense
    key: str
    synset: str  # its id
    tag_count: int


@cache
def ordered_synsets() -> list[Any]:
    """NLTK's synsets, in the lexicon's order."""
    return sorted(
        nltk_corpus("wordnet").all_synsets(),
        key=lambda synset: (_ILI_ORDER.index(_POS_OF_LETTER[synset.pos()]), synset.offset()),
    )


def build_lexicon(folder: Path) -> None:
    synsets = list(map(_from_nltk, ordered_synsets()))
    write_lexicon(folder, synsets, _read_sense_index(), set(nltk_corpus("stopwords").words("english")))


def write_lexicon(
    folder: Path, synsets: Sequence[Synset], senses: Sequence[Sense], stop_words: Collection[str]
) -> None:
    """Compile any wordnet. The synsets keep their order."""
    senses = sorted(senses)
    rows = {synset.id: row for row, synset in enumerate(synsets)}
    entry_sizes = Counter((sense.lemma, sense.pos) for sense in senses)
    supersenses = sorted({synset.supersense for synset in synsets})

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
            "synset": np.array([rows[sense.synset] for sense in senses], np.int32),
            "count": np.array([sense.tag_count for sense in senses], np.int32),
            "capitalised": np.array([each.lemma not in synsets[rows[each.synset]].lemmas for each in senses], np.uint8),
        },
    )
    save_columns(folder / "supersenses.arrow", {"name": supersenses})
    words, word_lists = _gloss_words(synsets, stop_words)
    save_columns(folder / "words.arrow", words)
    members: list[list[int]] = [[] for _ in synsets]
    for row, sense in enumerate(senses):
        members[rows[sense.synset]].append(row)
    relations = {
        name: pa.array([sorted({rows[to] for to in synset.related.get(name, ())}) for synset in synsets], _ID_LISTS)
        for name in RELATIONS
    }
    save_columns(
        folder / "synsets.arrow",
        {
            "id": [synset.id for synset in synsets],
            "name": [synset.name for synset in synsets],
            "supersense": np.array([supersenses.index(synset.supersense) for synset in synsets], np.int8),
            "senses": pa.array(members, _ID_LISTS),
            **word_lists,
            **relations,
        },
    )


def _from_nltk(synset: Any) -> Synset:
    related = {name: list(map(_id_of, targets)) for name in RELATIONS if (targets := _targets(synset, name))}
    glosses = [synset.definition(), *synset.examples()]
    return Synset(_id_of(synset), synset.name(), synset.lexname(), synset.lemma_names(), glosses, related)


def _id_of(synset: Any) -> str:
    return f"{synset.offset():08d}-{synset.pos().replace('s', 'a')}"


def _read_sense_index() -> list[Sense]:
    senses = []
    for line in nltk_corpus("wordnet").raw("index.sense").splitlines():
        key, offset, number, count = line.split()
        lemma, kind = key.split("%")
        letter = _LETTER_OF_KEY_TYPE[kind[0]]
        senses.append(Sense(lemma, _POS_OF_LETTER[letter], int(number), key, f"{offset}-{letter}", int(count)))
    return senses


def _targets(synset: Any, relation: str) -> list[Any]:
    of_synset = getattr(synset, relation)() if hasattr(synset, relation) else []
    return of_synset + [target.synset() for lemma in synset.lemmas() for target in getattr(lemma, relation)()]


def _gloss_words(synsets: Sequence[Synset], stop_words: Collection[str]) -> tuple[dict[str, Any], dict[str, pa.Array]]:
    """The vocabulary with its stems, and each synset's words as rows of it."""

    def content_words(texts: Sequence[str]) -> list[str]:
        return [word for word in re.findall("[a-z]+", " ".join(texts).lower()) if word not in stop_words]

    texts = {
        "lemma_words": [content_words(synset.lemmas) for synset in synsets],
        "gloss_words": [content_words(synset.glosses) for synset in synsets],
    }
    vocabulary = sorted({word for column in texts.values() for words in column for word in words})
    rows = {word: row for row, word in enumerate(vocabulary)}
    _, stems = np.unique(list(map(PorterStemmer().stem, vocabulary)), return_inverse=True)
    lists = {
        name: pa.array([[rows[word] for word in words] for words in column], _ID_LISTS)
        for name, column in texts.items()
    }
    return {"word": vocabulary, "stem": stems.astype(np.int32)}, lists
