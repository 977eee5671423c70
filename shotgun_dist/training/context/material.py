"""The annotated text that a model learns from, and the part of it that each epoch shows."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.training import corpora
from shotgun_dist.training.inflections import all_inflections
from shotgun_dist.training.lexicon import ordered_synsets
from shotgun_dist.training.splits import split_corpus

_SHARES = {"dense": 1.0, "sparse": 0.5, "examples": 0.8, "glosses": 1.0, "definitions": 0.2}  # shown per epoch
_SWAPPED = {"dense": 0.1, "sparse": 0.15, "examples": 0.25, "glosses": 0.1, "definitions": 0.0}
_CLOSE_RELATIONS = ("hypernyms", "hyponyms", "similar_tos", "verb_groups")
_DEFINING_RELATIONS = ("hypernyms", "instance_hypernyms", "part_holonyms", "derivationally_related_forms", "pertainyms")


@dataclass(frozen=True)
class Material:
    sources: dict[str, list[GoldDocument]]
    held_out: list[GoldDocument]
    counts: np.ndarray  # per sense: how often running text has it

    @classmethod
    def gather(cls, corpus: list[GoldDocument], gloss_files: Sequence[Path], wordnet_share: float, seed: int) -> Self:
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
        return cls(sources, held_out, counts)

    def epoch(self, number: int, rng: random.Random) -> list[GoldDocument]:
        """A source that is shown in part is gone through in turn."""
        shown = []
        for name, documents in self.sources.items():
            size = round(len(documents) * _SHARES[name])
            turn = (documents[at % len(documents)] for at in range(number * size, (number + 1) * size))
            shown += [
                GoldDocument(document.id, [self._swap(words, _SWAPPED[name], rng) for words in document.sentences])
                for document in turn
            ]
        return shown

    def _swap(self, sentence: list[GoldWord], share: float, rng: random.Random) -> list[GoldWord]:
        """Put synonyms and close relatives in the place of some words, which gives rare senses contexts."""
        sentence = list(sentence)
        for at, word in enumerate(sentence):
            if word.keys and rng.random() < share and (other := self._stand_in(word, rng)):
                sentence[at] = other
                if at and sentence[at - 1].text.lower() in ("a", "an"):
                    sentence[at - 1] = GoldWord("an" if other.text[0] in "aeiou" else "a")
        return sentence

    def _stand_in(self, word: GoldWord, rng: random.Random) -> GoldWord | None:
        lexicon, inflections = load_lexicon(), all_inflections()
        if not (senses := senses_of(word)) or self.counts[senses[0]] > 1000:  # `be` and `have` have no true synonyms
            return None
        entry, synset = lexicon.sense_entry[senses[0]], lexicon.sense_synset[senses[0]]
        endings = [form.ending for form in inflections[entry] if form.spelling == word.text.lower()]
        relatives = [other for name in _CLOSE_RELATIONS for other in lexicon.related[name].row(synset)[:20]]
        if relatives and rng.random() < 0.3:
            synset = rng.choice(relatives)
        others = [
            other
            for other in lexicon.synset_senses.row(synset).tolist()
            if lexicon.sense_entry[other] != entry and is_ambiguous(other)
        ]
        if not others or not endings:
            return None
        [other] = rng.choices(others, 1 / np.sqrt(1 + self.counts[others]))
        forms = [form for form in inflections[lexicon.sense_entry[other]] if form.ending == endings[0] and form.usual]
        if not forms or (" " in forms[0].spelling and word.pos != "VERB"):  # A compound rarely fits its place.
            return None
        return corpora.annotated(forms[0].spelling, [other], natural=False)


def senses_of(word: GoldWord) -> list[int]:
    rows = corpora.sense_rows()
    return [rows[key] for key in word.keys if key in rows]


def is_ambiguous(sense: int) -> bool:
    lexicon = load_lexicon()
    entry = lexicon.sense_entry[sense]
    return lexicon.entry_senses[entry + 1] - lexicon.entry_senses[entry] > 1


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
