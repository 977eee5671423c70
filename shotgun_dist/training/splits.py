"""Which documents of an annotated corpus are trained on, and which are held out."""

from collections.abc import Sequence
from typing import NamedTuple

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.training.corpora import without_name_sense

_HELD_OUT_EVERY = 20
_SPARSE = 0.2


class Split(NamedTuple):
    dense: list[GoldDocument]
    sparse: list[GoldDocument]  # with few of their words annotated, such as only the verbs
    held_out: list[GoldDocument]


def split_corpus(corpus: Sequence[GoldDocument]) -> Split:
    corpus = [
        GoldDocument(document.id, [list(map(without_name_sense, words)) for words in document.sentences])
        for document in corpus
    ]
    dense, sparse = ([document for document in corpus if _is_dense(document) == wanted] for wanted in (True, False))
    if dense:
        dense, held_out = hold_out(dense)
    else:
        sparse, held_out = hold_out(sparse)
    return Split(dense, sparse, held_out)


def hold_out(documents: Sequence[GoldDocument]) -> tuple[list[GoldDocument], list[GoldDocument]]:
    """Those to learn from, and those to measure on."""
    kept, held_out = list(documents), slice(_HELD_OUT_EVERY // 2, None, _HELD_OUT_EVERY)
    del kept[held_out]
    return kept, list(documents[held_out])


def _is_dense(document: GoldDocument) -> bool:
    return sum(bool(word.keys) for word in document.words) > _SPARSE * len(document.words)
