"""The text that a model learns from, and the part of it that each epoch shows."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.text import Reader
from shotgun_dist.training.annotation import ALONE, count_annotated, known_senses, unannotated
from shotgun_dist.training.context.inputs import Inputs
from shotgun_dist.training.context.swaps import swap_annotated, swap_plain
from shotgun_dist.training.context.training_set import Emphasis, Sources
from shotgun_dist.training.glosses import wordnet_definitions, wordnet_examples
from shotgun_dist.training.lexicon import ordered_synsets
from shotgun_dist.training.roughening import roughen
from shotgun_dist.training.semcor import with_omissions_marked
from shotgun_dist.training.splits import hold_out, share_of
from shotgun_dist.training.written import written_passages, written_sentences

_Item = TypeVar("_Item")
_OWN_WORDS = 50_000  # A smaller corpus of the user's is repeated in each epoch, up to this or to _MOST_REPEATS.
_MOST_REPEATS = 8
_FEW_ANNOTATED = 2000  # With fewer, every word is needed, and a twentieth would measure nothing.
_GROUP_SIZES = (1, 1, 1, 2, 3, 5)


class Use(NamedTuple):
    """How a source is shown."""

    teacher_share: float  # of it in an epoch of fine-tuning a teacher
    student_share: float
    swapped: float  # the share of its words
    roughened: float  # of its sentences
    emphasis: Emphasis


# The written text joins words wherever WordNet's multiword fits. Annotators of corpora join fewer.
_USES = {
    "dense": Use(1.0, 0.9, 0.08, 0.2, Emphasis(senses=0.5, counted=True)),
    "sparse": Use(0.5, 0.2, 0.15, 0.2, Emphasis(senses=0.5, counted=True)),
    "examples": Use(0.8, 0.25, 0.25, 0.1, Emphasis(senses=0.5)),
    "glosses": Use(1.0, 0.2, 0.1, 0.0, Emphasis(senses=0.3)),
    "definitions": Use(0.2, 0.06, 0.0, 0.0, Emphasis(senses=0.3)),
    "written": Use(1.0, 1.0, 0.04, 0.1, Emphasis(senses=2.5, teacher=0.1, words=2.0, joins=0.6, counted=True)),
    "passages": Use(1.0, 1.3, 0.04, 0.1, Emphasis(senses=1.8, teacher=0.15, words=1.5, joins=0.3, counted=True)),
    "masc": Use(0.5, 0.5, 0.03, 0.1, Emphasis(senses=0.7, teacher=0.6)),
    "own": Use(1.0, 1.0, 0.05, 0.1, Emphasis(senses=2.0, teacher=0.1, counted=True)),
    "plain": Use(0.0, 0.08, 0.3, 0.1, Emphasis()),
}


@dataclass(frozen=True)
class Material:
    reader: Reader
    sources: dict[str, list[GoldDocument]]  # by their names in _USES
    plain: list[str]  # for the students alone
    held_out: dict[str, list[GoldDocument]]  # by the name of their source or option; none is empty
    counts: np.ndarray  # per sense: how often the corpus or WordNet's concordances have it
    recent: np.ndarray  # per sense: how often the written sentences and the user's own corpus have it

    @classmethod
    def gather(cls, inputs: Inputs, reader: Reader, seed: int) -> Self:
        lexicon, (dense, sparse, unseen) = reader.lexicon, inputs.corpus
        synsets = share_of(list(enumerate(ordered_synsets())), inputs.share)
        glosses, definitions = wordnet_definitions(lexicon, synsets, inputs.glosses, random.Random(seed))
        sources = {
            "dense": [with_omissions_marked(document, dense=True) for document in dense],
            "sparse": [with_omissions_marked(document, dense=False) for document in sparse],
            "examples": wordnet_examples(lexicon, synsets),
            "glosses": glosses,
            "definitions": definitions,
        }
        held_out = {"corpus": [with_omissions_marked(document, dense=bool(dense)) for document in unseen]}
        sources["written"], held_out["written"] = hold_out(share_of(written_sentences(lexicon), inputs.share))
        sources["passages"], held_out["passages"] = hold_out(share_of(written_passages(lexicon), inputs.share))
        sources["masc"], held_out["masc"] = hold_out(inputs.masc)
        own, held_out["own"] = _hold_out_own(inputs.own)
        sources["own"] = _repeated(own)
        held_out |= {"development": list(map(_with_ends_known, inputs.development)), "treebanks": inputs.treebanks}

        plain = list(inputs.texts)
        random.Random(seed).shuffle(plain)
        counts = np.maximum(lexicon.sense_count, _count(lexicon, [*dense, *sparse, *unseen]))
        recent = _count(lexicon, [*sources["written"], *sources["passages"], *own])
        for documents in sources.values():
            random.Random(seed).shuffle(documents)
        held_out = {name: documents for name, documents in held_out.items() if documents}
        return cls(reader, sources, plain, held_out, counts, recent)

    def teacher_epoch(self, number: int, rng: random.Random) -> Sources:
        """A teacher weighs all sources alike."""
        return [
            (Emphasis(counted=_USES[name].emphasis.counted), self._shown(name, _USES[name].teacher_share, number, rng))
            for name in self.sources
        ]

    def student_epoch(self, number: int, rng: random.Random) -> Sources:
        shown = {name: self._shown(name, _USES[name].student_share, number, rng) for name in self.sources}
        shown["written"] = _run_together(shown["written"], rng)
        plain = _USES["plain"]
        texts = swap_plain(self.reader, _turn(self.plain, plain.student_share, number), plain.swapped, rng)
        shown["plain"] = unannotated(texts)
        return [
            (_USES[name].emphasis, [roughen(document, _USES[name].roughened, rng) for document in documents])
            for name, documents in shown.items()
        ]

    def _shown(self, name: str, share: float, epoch: int, rng: random.Random) -> list[GoldDocument]:
        """An epoch's part of a source, with some words swapped."""
        lexicon, swapped = self.reader.lexicon, _USES[name].swapped
        return [
            GoldDocument(document.id, [swap_annotated(lexicon, words, swapped, rng) for words in document.sentences])
            for document in _turn(self.sources[name], share, epoch)
        ]


def _with_ends_known(document: GoldDocument) -> GoldDocument:
    """An instance of the unified format is no part of a longer multiword, unless its own sense is that one's."""

    def marked(word: GoldWord) -> GoldWord:
        is_whole = word.keys and word.keys[0].count("_", 0, word.keys[0].find("%")) <= word.text.count(" ")
        return word._replace(tag=ALONE) if is_whole else word

    return GoldDocument(document.id, [list(map(marked, words)) for words in document.sentences])


def _hold_out_own(documents: list[GoldDocument]) -> tuple[list[GoldDocument], list[GoldDocument]]:
    kept, held_out = hold_out(documents)
    return (kept, held_out) if count_annotated(kept) >= _FEW_ANNOTATED else (documents, [])


def _repeated(documents: list[GoldDocument]) -> list[GoldDocument]:
    words = sum(len(document.words) for document in documents)
    return documents * min(max(1, _OWN_WORDS // words), _MOST_REPEATS) if words else []


def _count(lexicon: Lexicon, documents: Iterable[GoldDocument]) -> np.ndarray:
    """Per sense. A word with several right senses counts for each in part."""
    answers = [known_senses(lexicon, word.keys) for document in documents for word in document.words if word.keys]
    senses = np.array([sense for answer in answers for sense in answer], np.int64)
    parts = [1 / len(answer) for answer in answers for _ in answer]
    return np.bincount(senses, parts, len(lexicon.sense_entry))


def _run_together(documents: list[GoldDocument], rng: random.Random) -> list[GoldDocument]:
    """Short documents in random groups, so that a short passage does not itself come to mean a modern sense."""
    left, groups = rng.sample(documents, len(documents)), []
    while left:
        group = [left.pop() for _ in range(min(len(left), rng.choice(_GROUP_SIZES)))]
        groups.append(GoldDocument(group[0].id, [words for document in group for words in document.sentences]))
    return groups


def _turn(items: Sequence[_Item], share: float, epoch: int) -> list[_Item]:
    """A source that is shown in part is gone through in turn."""
    size = math.ceil(len(items) * share)
    return [items[at % len(items)] for at in range(epoch * size, (epoch + 1) * size)]
