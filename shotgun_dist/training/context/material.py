"""The text that a model learns from, and the part of it that each epoch shows."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.text import Reader
from shotgun_dist.training import corpora
from shotgun_dist.training.context.swaps import swap_annotated, swap_plain
from shotgun_dist.training.context.training_set import Emphasis
from shotgun_dist.training.corpora import is_ambiguous, senses_of
from shotgun_dist.training.inflections import all_inflections
from shotgun_dist.training.lexicon import ordered_synsets
from shotgun_dist.training.roughening import roughen
from shotgun_dist.training.splits import hold_out, split_corpus
from shotgun_dist.training.written import written_sentences

_DEFINING_RELATIONS = ("hypernyms", "instance_hypernyms", "part_holonyms", "derivationally_related_forms", "pertainyms")
_OWN_WORDS = 50_000  # A smaller corpus of the user's is repeated in each epoch, up to this or to _MOST_REPEATS.
_MOST_REPEATS = 8
_GROUP_SIZES = (1, 1, 1, 2, 3, 5)


class Use(NamedTuple):
    """How a source is shown."""

    teacher_share: float  # of it in an epoch of fine-tuning a teacher
    student_share: float
    swapped: float  # of its words
    roughened: float  # of its sentences
    emphasis: Emphasis


_USES = {
    "dense": Use(1.0, 0.9, 0.08, 0.2, Emphasis(senses=0.5, counted=True)),
    "sparse": Use(0.5, 0.2, 0.15, 0.2, Emphasis(senses=0.5, counted=True)),
    "examples": Use(0.8, 0.25, 0.25, 0.1, Emphasis(senses=0.5)),
    "glosses": Use(1.0, 0.2, 0.1, 0.0, Emphasis(senses=0.3)),
    "definitions": Use(0.2, 0.06, 0.0, 0.0, Emphasis(senses=0.3)),
    "written": Use(1.0, 1.0, 0.04, 0.1, Emphasis(senses=1.5, teacher=0.3, words=2.0, counted=True)),
    "masc": Use(0.5, 0.5, 0.03, 0.1, Emphasis(senses=0.7, teacher=0.6)),
    "own": Use(1.0, 1.0, 0.05, 0.1, Emphasis(senses=2.0, teacher=0.1, counted=True)),
    "plain": Use(0.0, 0.12, 0.3, 0.1, Emphasis()),
}


class Inputs(NamedTuple):
    corpus: list[GoldDocument]  # SemCor, or what takes its place
    own: list[GoldDocument]  # to be learned beside it
    masc: list[GoldDocument]
    texts: list[str]
    gloss_files: Sequence[Path]
    share: float  # of WordNet's examples and definitions, and of the written sentences


@dataclass(frozen=True)
class Material:
    reader: Reader
    sources: dict[str, list[GoldDocument]]
    plain: list[str]  # for the students alone
    held_out: dict[str, list[GoldDocument]]
    counts: np.ndarray  # per sense: how often the corpus or WordNet's concordances have it
    recent: np.ndarray  # per sense: how often the written sentences and the user's own corpus have it

    @classmethod
    def gather(cls, inputs: Inputs, reader: Reader, seed: int) -> Self:
        lexicon = reader.lexicon
        dense, sparse, held_out = split_corpus(inputs.corpus)
        counts = np.maximum(lexicon.sense_count, _count(lexicon, [*dense, *sparse, *held_out]))
        glosses = {document.id: document for document in corpora.tagged_glosses(inputs.gloss_files)}
        synsets = _share_of(list(enumerate(ordered_synsets())), inputs.share)
        sources = {
            "dense": [corpora.with_decisions(document, dense=True) for document in dense],
            "sparse": [corpora.with_decisions(document, dense=False) for document in sparse],
            "examples": corpora.wordnet_examples(synsets),
            **_definitions(lexicon, synsets, glosses, random.Random(seed)),
        }
        tests = {"corpus": [corpora.with_decisions(document, dense=bool(dense)) for document in held_out]}
        written = _share_of(written_sentences(lexicon), inputs.share)
        for name, documents in {"written": written, "masc": inputs.masc, "own": inputs.own}.items():
            sources[name], tests[name] = hold_out(documents)
        recent = _count(lexicon, [*sources["written"], *sources["own"]])
        if own_words := sum(len(document.words) for document in sources["own"]):
            sources["own"] *= min(max(1, _OWN_WORDS // own_words), _MOST_REPEATS)
        plain = list(inputs.texts)
        random.Random(seed).shuffle(plain)
        for documents in sources.values():
            random.Random(seed).shuffle(documents)
        return cls(reader, sources, plain, {name: own for name, own in tests.items() if own}, counts, recent)

    def teacher_epoch(self, number: int, rng: random.Random) -> list[tuple[Emphasis, list[GoldDocument]]]:
        return [
            (Emphasis(counted=_USES[name].emphasis.counted), self._shown(name, _USES[name].teacher_share, number, rng))
            for name in self.sources
        ]

    def student_epoch(self, number: int, rng: random.Random) -> list[tuple[Emphasis, list[GoldDocument]]]:
        shown = {name: self._shown(name, _USES[name].student_share, number, rng) for name in self.sources}
        shown["written"] = _run_together(shown["written"], rng)
        plain = _USES["plain"]
        texts = swap_plain(_turn(self.plain, plain.student_share, number), plain.swapped, rng, self.reader)
        shown["plain"] = corpora.unannotated(texts)
        return [
            (_USES[name].emphasis, [roughen(document, _USES[name].roughened, rng) for document in documents])
            for name, documents in shown.items()
        ]

    def _shown(self, name: str, share: float, epoch: int, rng: random.Random) -> list[GoldDocument]:
        return [
            GoldDocument(document.id, [swap_annotated(words, _USES[name].swapped, rng) for words in document.sentences])
            for document in _turn(self.sources[name], share, epoch)
        ]


def _count(lexicon: Lexicon, documents: Iterable[GoldDocument]) -> np.ndarray:
    """A word with several right senses counts for each in part."""
    answers = [senses_of(word) for document in documents for word in document.words if word.keys]
    senses = np.array([sense for own in answers for sense in own], np.int64)
    return np.bincount(senses, [1 / len(own) for own in answers for _ in own], len(lexicon.sense_entry))


def _run_together(documents: list[GoldDocument], rng: random.Random) -> list[GoldDocument]:
    """Short documents in random groups, so that a short passage does not itself come to mean a modern sense."""
    left, groups = rng.sample(documents, len(documents)), []
    while left:
        group = [left.pop() for _ in range(min(len(left), rng.choice(_GROUP_SIZES)))]
        groups.append(GoldDocument(group[0].id, [words for document in group for words in document.sentences]))
    return groups


def _share_of(items: list[Any], share: float) -> list[Any]:
    return [item for at, item in enumerate(items) if at * share % 1 < share]


def _turn(items: list[Any], share: float, epoch: int) -> list[Any]:
    """A source that is shown in part is gone through in turn."""
    size = -int(-len(items) * share // 1)
    return [items[at % len(items)] for at in range(epoch * size, (epoch + 1) * size)]


def _definitions(
    lexicon: Lexicon, synsets: list[tuple[int, Any]], tagged: dict[str, GoldDocument], rng: random.Random
) -> dict[str, list[GoldDocument]]:
    """`lemma: definition`. Where nobody has tagged the definition, the synset's relatives are found in it."""
    sources: dict[str, list[GoldDocument]] = {"glosses": [], "definitions": []}
    for row, synset in synsets:
        name, members = lexicon.synset_ids[row].as_py(), lexicon.synset_senses.row(row).tolist()
        ambiguous = list(filter(is_ambiguous, members))
        if name in tagged:
            words = tagged[name].words[:-1]  # less the closing semicolon
        elif ambiguous:
            relatives = [other for relation in _DEFINING_RELATIONS for other in lexicon.related[relation].row(row)]
            senses = lexicon.synset_senses.take(np.array(relatives, np.int64)).values.tolist()
            words = corpora.find_senses(synset.definition(), senses, natural=True)
        else:
            continue
        sense = rng.choice(ambiguous or members)
        lemma = all_inflections()[lexicon.sense_entry[sense]][0].spelling
        sentence = [corpora.annotated(lemma, [sense], natural=False), GoldWord(":"), *words]
        sources["glosses" if name in tagged else "definitions"].append(GoldDocument(name, [sentence]))
    return sources
