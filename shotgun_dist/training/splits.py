"""Which documents of an annotated corpus are trained on, and which are held out."""

from collections.abc import Sequence
from typing import NamedTuple

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord

_HELD_OUT_EVERY = 20
_SPARSE = 0.2


class Split(NamedTuple):
    dense: list[GoldDocument]
    sparse: list[GoldDocument]  # with few of their words annotated, such as only the verbs
    held_out: list[GoldDocument]


def split_corpus(corpus: Sequence[GoldDocument]) -> Split:
    """SemCor's names lose their senses: it files them under `person`, `group` and `location`."""
    corpus = [
        GoldDocument(document.id, [list(map(_without_name_sense, words)) for words in document.sentences])
        for document in corpus
    ]
    dense, sparse = ([document for document in corpus if _is_dense(document) == wanted] for wanted in (True, False))
    source = dense or sparse
    held_out = source[_HELD_OUT_EVERY // 2 :: _HELD_OUT_EVERY]
    del source[_HELD_OUT_EVERY // 2 :: _HELD_OUT_EVERY]
    return Split(dense, sparse, held_out)


def _is_dense(document: GoldDocument) -> bool:
    return sum(bool(word.keys) for word in document.words) > _SPARSE * len(document.words)


def _without_name_sense(word: GoldWord) -> GoldWord:
    filed = word.lemma in ("person", "group", "location") and word.text[:1].isupper() and word.tag in ("NNP", None)
    return GoldWord(word.text, tag=word.tag) if filed else word
