"""The text that a model learns from, and the part of it that each epoch shows."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.training import corpora
from shotgun_dist.training.context.swaps import swap_annotated, swap_plain
from shotgun_dist.training.corpora import as_text, gloss_texts, is_ambiguous, senses_of
from shotgun_dist.training.inflections import all_inflections
from shotgun_dist.training.lexicon import ordered_synsets
from shotgun_dist.training.splits import split_corpus

_Document = TypeVar("_Document")
_SHARES = {"dense": 1.0, "sparse": 0.5, "examples": 0.8, "glosses": 1.0, "definitions": 0.2, "plain": 0.5}  # an epoch
_SWAPPED = {"dense": 0.1, "sparse": 0.15, "examples": 0.25, "glosses": 0.1, "definitions": 0.0, "plain": 0.3}
_DEFINING_RELATIONS = ("hypernyms", "instance_hypernyms", "part_holonyms", "derivationally_related_forms", "pertainyms")


@dataclass(frozen=True)
class Material:
    sources: dict[str, list[GoldDocument]]
    plain: list[str]  # for distilling
    held_out: list[GoldDocument]
    counts: np.ndarray  # per sense: how often running text has it

    @classmethod
    def gather(
        cls,
        corpus: list[GoldDocument],
        texts: Sequence[str],
        gloss_files: Sequence[Path],
        wordnet_share: float,
        seed: int,
    ) -> Self:
        dense, sparse, held_out = split_corpus(corpus)
        words = (word for document in (*dense, *sparse, *held_out) for word in document.words)
        senses = [sense for word in words for sense in senses_of(word)[:1]]
        counts = load_lexicon().sense_count
        counts = np.maximum(counts, np.bincount(senses, minlength=len(counts)))
        glosses = {document.id: document for document in corpora.tagged_glosses(gloss_files)}
        synsets = [
            (row, synset) for row, synset in enumerate(ordered_synsets()) if row * wordnet_share % 1 < wordnet_share
        ]
        sources = {
            "dense": dense,
            "sparse": sparse,
            "examples": corpora.wordnet_examples(synsets),
            **_definitions(synsets, glosses, random.Random(seed)),
        }
        for documents in sources.values():
            random.Random(seed).shuffle(documents)
        definitions = gloss_texts(synset for _, synset in synsets)
        plain = [*texts, *map(as_text, (*dense, *sparse)), *definitions]
        random.Random(seed).shuffle(plain)
        return cls(sources, plain, held_out, counts)

    def epoch(self, number: int, rng: random.Random) -> list[GoldDocument]:
        return [
            GoldDocument(document.id, [swap_annotated(words, _SWAPPED[name], rng) for words in document.sentences])
            for name, documents in self.sources.items()
            for document in _turn(documents, _SHARES[name], number)
        ]

    def plain_epoch(self, number: int, rng: random.Random) -> list[str]:
        """The annotated text without its senses, and the rest."""
        plain = swap_plain(_turn(self.plain, _SHARES["plain"], number), _SWAPPED["plain"], rng)
        return [*map(as_text, self.epoch(number, rng)), *plain]


def _turn(documents: list[_Document], share: float, epoch: int) -> list[_Document]:
    """A source that is shown in part is gone through in turn."""
    size = round(len(documents) * share)
    return [documents[at % len(documents)] for at in range(epoch * size, (epoch + 1) * size)]


def _definitions(
    synsets: list[tuple[int, Any]], tagged: dict[str, GoldDocument], rng: random.Random
) -> dict[str, list[GoldDocument]]:
    """`lemma: definition`. Where nobody has tagged the definition, the synset's relatives are found in it."""
    lexicon = load_lexicon()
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
