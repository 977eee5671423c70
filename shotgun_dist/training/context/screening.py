"""Drops the labels of MASC that come from a faulty map of its workers' senses to WordNet's."""

from collections import defaultdict
from collections.abc import Sequence

from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.evaluation.answers import answer
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord

_Group = tuple[str, object]  # a kind, and the lemma or keys that its instances share
_LEAST_INSTANCES = 8
_LEAST_AGREEMENT = {"lemma": 0.35, "keys": 0.05}


def screened(documents: Sequence[GoldDocument], pipeline: Pipeline) -> list[GoldDocument]:
    """Without the labels of lemmas, and the sets of keys, with which a good model nearly always disagrees."""
    answers = answer(pipeline, documents).keys
    agreed: dict[_Group, list[bool]] = defaultdict(list)
    for word in (word for document in documents for word in document.words if word.keys and word.id in answers):
        for group in _groups(word):
            agreed[group].append(answers[word.id or ""][0] in word.keys)
    faulty = {
        (kind, value)
        for (kind, value), instances in agreed.items()
        if len(instances) >= _LEAST_INSTANCES and sum(instances) < _LEAST_AGREEMENT[kind] * len(instances)
    }

    def kept(word: GoldWord) -> GoldWord:
        return word if faulty.isdisjoint(_groups(word)) else GoldWord(word.text)

    return [GoldDocument(document.id, [list(map(kept, own)) for own in document.sentences]) for document in documents]


def _groups(word: GoldWord) -> tuple[_Group, _Group]:
    return ("lemma", (word.lemma, word.pos)), ("keys", word.keys)
