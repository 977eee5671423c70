"""Which documents of an annotated corpus are trained on, and which are held out."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.training.annotation import count_annotated
from shotgun_dist.training.semcor import without_name_sense

_Item = TypeVar("_Item")
_HELD_OUT_EVERY = 20
_SPARSE = 0.2  # A dense document has more than this share of its words annotated.


class Split(NamedTuple):
    dense: list[GoldDocument]
    sparse: list[GoldDocument]  # with few of their words annotated, such as only the verbs
    held_out: list[GoldDocument]


def split_corpus(corpus: Sequence[GoldDocument]) -> Split:
    """Only dense documents are held out, if there are any."""
    corpus = [
        GoldDocument(document.id, [list(map(without_name_sense, words)) for words in document.sentences])
        for document in corpus
    ]
    dense = [document for document in corpus if _is_dense(document)]
    sparse = [document for document in corpus if not _is_dense(document)]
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


def share_of(items: Sequence[_Item], share: float) -> list[_Item]:
    """Evenly spread, from the first on."""
    return [item for at, item in enumerate(items) if (at * share) % 1 < share]


def _is_dense(document: GoldDocument) -> bool:
    return count_annotated([document]) > _SPARSE * len(document.words)
